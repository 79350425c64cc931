"""Delivery of memory to agents: the brief at session start, and the hooks."""
