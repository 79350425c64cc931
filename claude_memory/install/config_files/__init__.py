"""Editors for JSON and TOML settings files that change one value and preserve the rest."""
