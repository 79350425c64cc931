"""The local distiller: pure rules that turn typed turns, commands and manifests into statements."""
