"""Checks facts against the repository: what a fact names may have left the default branch."""
