"""The `demo` command, which runs on an invented history."""

from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute
from claude_memory.cli.options import examples
from claude_memory.cli.output import say, say_unbroken
from claude_memory.errors import UserError

commands = typer.Typer()


@commands.command(epilog=examples("demo", "demo --keep /tmp/memory-demo"))
def demo(
    keep: Annotated[
        str | None, typer.Option(metavar="DIR", help="Leave the demo in this new folder.")
    ] = None,
) -> None:
    """See it work on a small invented history. Nothing of yours is read or changed."""
    import shlex
    import tempfile
    from pathlib import Path

    from claude_memory.cli.demo.tour import give_tour, profile_of

    if keep is None:
        with tempfile.TemporaryDirectory(prefix="claude-memory-demo-") as folder:
            give_tour(Path(folder))
        say("`claude-memory init` does this for your own history.")
        return
    home = Path(absolute(keep))
    if home.exists() and any(home.iterdir()):
        raise UserError(f"{home} is not empty: name a new folder")
    give_tour(home)
    variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in profile_of(home).items())
    say_unbroken(f"To look around: {variables} claude-memory ui")
