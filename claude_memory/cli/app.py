"""The CLI's entry point: assembles the commands, and turns errors into exit statuses."""

import importlib
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command_name

from claude_memory import __version__
from claude_memory.cli.options import examples
from claude_memory.cli.output import say, warn
from claude_memory.cli.streams import discard_output, prepare_streams
from claude_memory.errors import UsageError, UserError

SECTIONS = {
    "Set up": ("demo", "setup", "config"),
    "Ask": ("recall", "ask", "outline", "facts", "web"),
    "Correct": ("corrections",),
    "Instruction files": ("publish", "audit"),
    "Team": ("team",),
    "Capture": ("capture", "projects", "distill"),
    "Service": ("service", "notify"),
    "Maintenance": ("maintenance", "transfer", "sync"),
}
"""The headings of `--help`, each with its modules of `commands`."""
MOST_USED = ("init", "recall", "remember", "forget", "ui", "status")
"""These lead `--help`, under a heading of their own."""
MODULES = tuple(module for modules in SECTIONS.values() for module in modules)


class _Sectioned(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        sections = {"Most used": list(MOST_USED)}
        for title, modules in SECTIONS.items():
            found = (name for module in modules for name in _names_in(module))
            sections[title] = [name for name in found if name not in MOST_USED]
        for title, names in sections.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )


def build_app(modules: Iterable[str] = MODULES) -> typer.Typer:
    app = typer.Typer(
        cls=_Sectioned,
        help="Long-term memory for coding agents, distilled from their transcripts.",
        epilog=examples("demo", "init", 'recall "which database do we use?"'),
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback()(_options)
    for module in modules:
        app.add_typer(_commands(module))
    return app


def run_cli() -> None:
    prepare_streams()
    arguments = sys.argv[1:]
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    try:
        modules = _modules_for(arguments[0] if arguments else "")
        build_app(modules)(arguments, prog_name="claude-memory")
    except UserError as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        from claude_memory.log import describe_error

        warn(describe_error(error))
        discard_output()  # If it was the output that failed, it would fail again at exit.
        sys.exit(1)


def _modules_for(command: str) -> Iterable[str]:
    """The one with this command, or else all. Building the others would slow every command."""
    # The service comes first, or it would hold the others in memory all day.
    having = (module for module in ("service", *MODULES) if command in _names_in(module))
    return next(([module] for module in having), MODULES)


def _names_in(module: str) -> list[str]:
    commands = _commands(module)
    plain = [
        info.name or get_command_name(info.callback.__name__)
        for info in commands.registered_commands
        if info.callback
    ]
    return plain + [str(group.name) for group in commands.registered_groups]


def _commands(module: str) -> typer.Typer:
    commands: typer.Typer = importlib.import_module(f"claude_memory.cli.commands.{module}").commands
    return commands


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
