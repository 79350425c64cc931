"""Handling of standard streams that are closed, piped or in another encoding."""

import io
import os
import sys
from typing import IO

import typer

_readerless = False


def prepare_streams() -> None:
    """A closed input reads as empty, and a character that the locale lacks is no crash."""
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors == "strict":
            stream.reconfigure(errors="replace")


def write(line: str) -> None:
    """When a reader such as `head` leaves, the command still ends its work and gives its status."""
    try:
        typer.echo(line)
    except BrokenPipeError:
        discard_output()


def discard_output() -> None:
    global _readerless
    _readerless = True
    if sys.stdout:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def is_read() -> bool:
    return not _readerless


def columns(stream: IO[str] | None) -> int | None:
    """The width of the terminal, if the stream is one."""
    try:
        return (stream and os.get_terminal_size(stream.fileno()).columns) or None
    except OSError:
        return None
