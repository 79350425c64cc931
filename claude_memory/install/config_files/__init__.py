"""Editors for JSON, TOML and YAML settings files that change one value and preserve the rest."""
