"""The operations, written once, and the work that the running service does in the background."""
