"""Terminal views: how each kind of result is printed for a person."""
