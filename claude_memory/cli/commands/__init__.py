"""One module for each group of commands. Each has `commands`, a Typer, and imports lightly."""
