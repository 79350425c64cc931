"""Taking memory out, and bringing it in."""

import sys

import typer

from claude_memory.cli.calling import everywhere
from claude_memory.cli.options import OnlyProject, examples

commands = typer.Typer()


@commands.command(epilog=examples("export > memory.jsonl", "export --project . > shop.jsonl"))
def export(project: OnlyProject = None) -> None:
    """Print all that is stored, as JSON Lines."""
    from claude_memory.service import exporting
    from claude_memory.service.memory import Caller

    exporting.export(Caller(**everywhere(project)), sys.stdout.buffer)
