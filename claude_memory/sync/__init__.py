"""Keeps one person's machines in step through encrypted segments on a remote."""
