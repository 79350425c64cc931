"""The table of built-in transcript formats, and each agent's default folder."""

import os
from pathlib import Path

from claude_memory import agents
from claude_memory.watchers.formats import claude_code, codex, copilot, cursor, gemini, opencode, pi
from claude_memory.watchers.formats.opencode_db import DatabaseSource
from claude_memory.watchers.parser import Format
from claude_memory.watchers.source import Source

_AGENTS = (
    (claude_code.FORMAT, agents.claude_code),
    (codex.FORMAT, agents.codex),
    (gemini.FORMAT, agents.gemini),
    (copilot.FORMAT, agents.copilot),
    (pi.FORMAT, agents.pi),
    (cursor.FORMAT, agents.cursor),
    (opencode.FORMAT, agents.opencode_data),
)
FORMATS = {form.agent: form for form, _ in _AGENTS}


def built_in_sources() -> list[Source]:
    return [source_at(form, form.agent, Path(folder())) for form, folder in _AGENTS]


def source_at(
    form: Format, name: str, home: Path, paths: tuple[tuple[str, str], ...] = ()
) -> Source:
    """`home` is the agent's own folder, or the one in it that holds the transcripts."""
    inside = home.name == form.subfolder and not os.path.isdir(home / form.subfolder)
    return source_of(form, name, home if inside else home / form.subfolder, form.patterns, paths)


def source_of(
    form: Format,
    name: str,
    root: Path,
    patterns: tuple[str, ...],
    paths: tuple[tuple[str, str], ...],
) -> Source:
    kind = DatabaseSource if form is opencode.FORMAT else Source
    return kind(name, root, form, patterns, paths)
