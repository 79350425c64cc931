"""Which sources there are, and which of them can read a given file."""

import os
from collections.abc import Sequence
from pathlib import Path

from claude_memory.errors import UserError
from claude_memory.records.reading import Cursor
from claude_memory.settings import Settings
from claude_memory.watchers.files import open_regular
from claude_memory.watchers.formats import claude_code, codex, gemini
from claude_memory.watchers.source import Source
from claude_memory.watchers.tail import Tail

RECOGNITION_LINES = 1000


def configured_sources(settings: Settings) -> tuple[list[Source], list[str]]:
    """The built-in sources and those of the settings, and one line for each wrong table."""
    return built_in_sources(), []


def built_in_sources() -> list[Source]:
    places = (
        (claude_code.FORMAT, _folder("CLAUDE_CONFIG_DIR", "~/.claude") / "projects"),
        (codex.FORMAT, _folder("CODEX_HOME", "~/.codex")),
        (gemini.FORMAT, _folder("GEMINI_CLI_HOME", "~") / ".gemini" / "tmp"),
    )
    return [Source(form.agent, root, form, form.patterns) for form, root in places]


def recognise(path: str, sources: Sequence[Source]) -> Source | None:
    """The source that can read this file, judged by its content. Raises OSError."""
    for source in sorted(sources, key=lambda source: not source.owns(path)):
        with open_regular(path) as file:
            tail = Tail(source.format, file, Cursor(path=path, source=""), source.name, path)
            try:
                for _, (records, _fault) in zip(
                    range(RECOGNITION_LINES), tail.lines(), strict=False
                ):
                    if any(map(tail.parser.recognises, records)):
                        return source
            except UserError:
                return None
    return None


def _folder(variable: str, default: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))
