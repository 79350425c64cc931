#!/bin/sh
# Runs claude-memory. An editor's PATH often lacks the folder that uv and pipx install into.
PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin"
exec claude-memory "$@"
