"""Connecting agents to the memory, installing the service, and checking both."""
