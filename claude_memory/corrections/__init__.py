"""Corrections to the memory: forgetting, promoting, resolving, undoing and purging."""
