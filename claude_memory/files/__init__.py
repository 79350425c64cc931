"""Helpers for the files that people edit: disk access, encodings, git, globs and Markdown."""
