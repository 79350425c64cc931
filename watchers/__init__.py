"""Finds, tails and parses agents' transcripts. `format.py` says how to add a format."""
