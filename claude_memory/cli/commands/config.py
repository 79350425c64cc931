"""The `config` commands: read and change settings without writing TOML by hand."""

from typing import Annotated

import typer

from claude_memory import paths
from claude_memory.cli.options import AsJson, examples

commands = typer.Typer()
config = typer.Typer(
    help="Show and change settings.",
    no_args_is_help=True,
    epilog=examples("config get", "config set brief.tokens 800", "config edit"),
)
commands.add_typer(config, name="config")


@config.command()
def get(
    key: Annotated[str, typer.Argument(help="Such as brief.tokens, or a table.")] = "",
    as_json: AsJson = False,
) -> None:
    """Show the settings in force, or one of them."""
    from claude_memory.cli.config import show_settings

    show_settings(key, as_json=as_json)


@config.command("set")
def set_value(
    key: Annotated[str, typer.Argument(help="Such as brief.tokens.")],
    values: Annotated[
        list[str],
        typer.Argument(metavar="VALUE...", help="Several for a list; - reads standard input."),
    ],
) -> None:
    """Check a value, and save it."""
    from claude_memory.cli.config import set_setting

    set_setting(key, values)


@config.command()
def edit() -> None:
    """Edit config.toml in $VISUAL or $EDITOR. It is saved only if it is valid."""
    from claude_memory.cli.config import edit_settings

    edit_settings()


@config.command()
def path() -> None:
    """Print where config.toml is."""
    print(paths.config_file())
