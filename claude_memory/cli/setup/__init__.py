"""The interactive steps of `init` and `uninstall`."""
