"""Options that many commands share."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and stop.")]
ProjectFolder = Annotated[
    str | None,
    typer.Option("--project", metavar="DIR", help="This project, not the current folder's."),
]
OnlyProject = Annotated[
    str | None, typer.Option("--project", metavar="DIR", help="This project, not all of them.")
]
AllProjects = Annotated[bool, typer.Option("--all-projects", help="Take in every project.")]
AllAsUsual = Annotated[bool, typer.Option("--all-projects", help="Every project: the default.")]
FactId = Annotated[str, typer.Argument(metavar="ID", help="A fact's id, or the start of it.")]


def examples(*lines: str) -> str:
    """An epilog for `--help`. Each line is what follows the program's name."""
    return "\b\nExamples:\n" + "\n".join(f"  claude-memory {line}" for line in lines)
