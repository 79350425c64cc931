"""The audit: finds repeated, misplaced and outdated text in Claude Code's instruction files."""
