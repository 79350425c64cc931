"""The service: the operations that every adapter calls, and the background tasks."""
