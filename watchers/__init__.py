"""Finds, tails and parses agents' transcripts. `parser.py` says how to add a format."""
