"""Sharing facts with a team: what goes out, what comes in, and the membership."""
