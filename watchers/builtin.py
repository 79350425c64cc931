"""The table of built-in transcript formats, and each agent's default folder."""

import os
from pathlib import Path

from claude_memory.agents import AGENTS
from claude_memory.watchers.database import DatabaseFormat, DatabaseSource
from claude_memory.watchers.formats import claude_code, codex, copilot, cursor, gemini, opencode, pi
from claude_memory.watchers.parser import Format
from claude_memory.watchers.source import Source

_MODULES = (claude_code, codex, gemini, copilot, pi, cursor, opencode)
FORMATS: dict[str, Format] = {module.FORMAT.agent: module.FORMAT for module in _MODULES}


def built_in_sources() -> list[Source]:
    own = [source_at(form, name, Path(AGENTS[name].home.path())) for name, form in FORMATS.items()]
    return own + [
        source_of(source.format, name, root, source.patterns, ())
        for source in own
        for name, root in source.format.other_roots().items()
        if source.root not in (root, root.parent)
    ]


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
    if isinstance(form, DatabaseFormat):
        return DatabaseSource(name, root, form, patterns, paths)
    return Source(name, root, form, patterns, paths)
