"""Project identity: which project a folder belongs to, and which folders are excluded."""
