"""Printing. Stored text is always shown as text: it cannot send the terminal a command."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import typer

from claude_memory.errors import UserError

Json = dict[str, Any]

SHORT_ID = 8

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Styled(str):
    """Text that is safe to print as it is."""


def plain(text: object) -> str:
    return (
        text if isinstance(text, Styled) else _CONTROLS.sub("\ufffd", str(text).replace("\r", ""))
    )


def styled(text: object, color: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    if os.environ.get("NO_COLOR"):
        return plain(text)
    return Styled(typer.style(plain(text), fg=color, bold=bold or None, dim=dim or None))


def dim(text: object) -> str:
    return styled(text, dim=True)


def say(*pieces: object, indent: int = 0) -> None:
    """One line of results, its pieces parted by spaces."""
    line = " ".join(plain(piece) for piece in pieces if piece != "")
    typer.echo(" " * indent + line.replace("\n", "\n" + " " * indent))


def warn(message: str) -> None:
    typer.echo(f"claude-memory: {plain(message)}", err=True)


def heading(text: str) -> None:
    say(styled(text, bold=True))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    for number, row in enumerate(cells):
        line = "  ".join(
            cell.ljust(width) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        say(line if number else dim(line))


def emit(result: Json, as_json: bool, show: Callable[[Json], None]) -> None:
    if as_json:
        import json

        indent = 2 if sys.stdout.isatty() else None
        typer.echo(json.dumps(result, indent=indent))
    else:
        show(result)


def confirm(question: str, yes: bool) -> None:
    """Go on only if the person agrees."""
    if yes:
        return
    typer.echo(f"{plain(question)} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not answer:
        typer.echo(err=True)
        raise UserError("nothing was changed: pass --yes to go ahead without being asked")
    if answer.strip().lower() not in ("y", "yes"):
        raise UserError("nothing was changed")


def short_id(id: str) -> str:
    return styled(id[:SHORT_ID], "cyan")


def day(iso: str | None) -> str:
    return (iso or "")[:10]


def minute(iso: str | None) -> str:
    return (iso or "")[:16].replace("T", " ")


def tilde(path: str | None) -> str:
    home = os.path.expanduser("~")
    if path is None:
        return "all projects"
    return "~" + path[len(home) :] if f"{path}/".startswith(f"{home}/") else path


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 1000 or unit == "GB":
            break
        count /= 1000
    return f"{count:.{0 if unit == 'B' else 1}f} {unit}"
