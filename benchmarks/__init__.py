"""Measurements. docs/figures.md has their results."""
