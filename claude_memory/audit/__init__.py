"""Finds what is wasted or wrong in the instructions that Claude Code loads."""
