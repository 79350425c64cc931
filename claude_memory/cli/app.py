"""Puts the commands together, and turns failures into one line and an exit status."""

import importlib
import os
import sys
from typing import Annotated

import typer

from claude_memory import __version__
from claude_memory.cli.options import examples
from claude_memory.cli.output import say, warn
from claude_memory.errors import UsageError, UserError

GROUPS = (
    "demo",
    "setup",
    "recall",
    "facts",
    "corrections",
    "publish",
    "audit",
    "capture",
    "distill",
    "web",
    "service",
    "upkeep",
    "transfer",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Long-term memory for coding agents, distilled from their transcripts.",
        epilog=examples("demo", "init", 'recall "which database do we use?"'),
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback()(_options)
    for group in GROUPS:
        app.add_typer(importlib.import_module(f"claude_memory.cli.commands.{group}").commands)
    return app


def run_cli() -> None:
    try:
        build_app()(prog_name="claude-memory")
    except UserError as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"claude-memory {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
