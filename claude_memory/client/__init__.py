"""Clients of the service's socket. They start often, so they use the standard library alone."""
