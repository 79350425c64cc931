"""Agents' instruction files, such as CLAUDE.md: which ones load, and writing snapshots to them."""
