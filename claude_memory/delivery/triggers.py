"""Matches a fact's `when` against the files, the command and the output of a hook event.

Matching is by exact keys only: matching by topic interrupts far more often than it helps.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from claude_memory.records.claims import When

MAX_COMMAND_CHARS = 4000

_STEP_END = re.compile(r"[;&|()\n]")
_LAUNCHER = re.compile(
    r"(?:\w+=\S*|sudo|time|env|npx|bunx|do|then|timeout \S+|\S+ (?:run|exec)|\S*python\S* -m) "
    r"|\S*/(?=\w)"
)


@dataclass(frozen=True, slots=True)
class Occasion:
    """What an agent has just done or been shown."""

    paths: tuple[str, ...] = ()
    """Relative to the top of the checkout."""
    command: str = ""
    output: str = ""

    def matches(self, when: When) -> bool:
        return (
            any(error in self.output for error in when.errors)
            or any(_is_under(path, glob) for glob in when.paths for path in self.paths)
            or any(_runs(self.command, prefix) for prefix in when.commands)
        )


def paths_in_checkout(files: tuple[str, ...], top: str) -> tuple[str, ...]:
    """The files that are inside `top`, relative to it. It reads the disk, to resolve links."""
    relative = (os.path.relpath(os.path.realpath(file), top) for file in files)
    return tuple(path for path in relative if not path.startswith("../"))


def _is_under(path: str, glob: str) -> bool:
    """Whether the glob names the path or a folder above it, starting at any depth."""
    glob = glob.removeprefix("./").strip("/")
    return any(fnmatchcase(f"/{path}/", f"*/{one}/*") for one in {glob, glob.replace("**/", "")})


def _runs(command: str, prefix: str) -> bool:
    """Whether a step of the command starts with the prefix, and not in the middle of a word."""
    prefix = " ".join(prefix.split())
    return any(
        step.startswith(prefix) and not step[len(prefix) - 1 : len(prefix) + 1].isalnum()
        for step in _steps(command)
    )


def _steps(command: str) -> Iterator[str]:
    """Each step of a command line, and again without each launcher such as `uv run` or `bin/`."""
    for part in _STEP_END.split(command[:MAX_COMMAND_CHARS]):
        yield (step := " ".join(part.split()) + " ")
        while launcher := _LAUNCHER.match(step):
            yield (step := step[launcher.end() :])
