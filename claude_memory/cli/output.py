"""Terminal output and prompts. Control characters in stored text are replaced before printing."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence

import typer

from claude_memory.cli.streams import columns, write
from claude_memory.cli.word_wrap import width_of, wrapped
from claude_memory.contracts.operation import Result
from claude_memory.errors import UserError
from claude_memory.records.ids import SHORT_ID

BELOW_ID = SHORT_ID + 1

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


def say(*pieces: object, indent: int = 0, hang: int = 0) -> None:
    """One line of results, its pieces parted by spaces. A terminal gets it wrapped."""
    text, width = " ".join(plain(piece) for piece in pieces if piece != ""), columns(sys.stdout)
    write("\n".join(wrapped(" " * indent + row, width, indent + hang) for row in text.split("\n")))


def say_unbroken(text: str) -> None:
    """For what is meant to be copied."""
    write(plain(text))


def warn(message: str) -> None:
    typer.echo(_for_stderr(f"claude-memory: {message}"), err=True)


def fail_if_any(problems: Sequence[str]) -> None:
    for problem in problems:
        warn(problem)
    if problems:
        raise typer.Exit(1)


def aside(message: str) -> None:
    """For a person who watches, and for no script."""
    if sys.stderr and sys.stderr.isatty():
        typer.echo(_for_stderr(message), err=True)


def _for_stderr(text: str) -> str:
    return "\n".join(wrapped(row, columns(sys.stderr)) for row in plain(text).split("\n"))


def heading(text: str) -> None:
    say(styled(text, bold=True))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """On a terminal too narrow for it, each row becomes a paragraph."""
    cells = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    if (room := columns(sys.stdout)) and sum(widths) + 2 * (len(widths) - 1) > room:
        for row in cells[1:]:
            pairs = (
                f"{name.lower()}: {cell.strip()}" for name, cell in zip(header, row, strict=True)
            )
            say(" · ".join(pairs), hang=2)
        return
    for number, row in enumerate(cells):
        padded = (c + " " * (width - width_of(c)) for c, width in zip(row, widths, strict=True))
        line = "  ".join(padded).rstrip()
        say(line if number else dim(line))


def emit(result: Result, as_json: bool, show: Callable[[Result], None]) -> None:
    """Print a result as JSON, or for a person with `show`."""
    if as_json:
        import json

        indent = 2 if sys.stdout.isatty() else None
        write(json.dumps(result, indent=indent))
    else:
        show(result)


def ask(question: str) -> str | None:
    """None if the input has ended."""
    answer = ""
    try:
        typer.echo(f"{_for_stderr(question)} ", nl=False, err=True)
        answer = sys.stdin.readline()
    finally:
        if not (answer.endswith("\n") and sys.stdin.isatty()):
            typer.echo(err=True)
    return answer.strip() if answer else None


def confirm(question: str, yes: bool) -> None:
    """Go on only if the person agrees."""
    if yes:
        return
    answer = ask(f"{question} [y/N]")
    if answer is None:
        raise UserError("nothing was changed: pass --yes to go ahead without being asked")
    if answer.lower() not in ("y", "yes"):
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


def roughly(count: int, noun: str) -> str:
    """An estimate, to two digits."""
    return f"about {plural(round(count, 2 - len(str(count))), noun)}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 1000 or unit == "GB":
            break
        count /= 1000
    return f"{count:.{0 if unit == 'B' else 1}f} {unit}"
