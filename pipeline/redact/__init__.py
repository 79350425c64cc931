"""The first stage. Nothing private gets past it, to the store or to a log."""
