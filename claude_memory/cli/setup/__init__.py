"""The conversations that `init` and `uninstall` hold with a person."""
