"""The table of built-in transcript formats, and each agent's default folder."""

import os
from pathlib import Path

from claude_memory.agents import AGENTS
from claude_memory.watchers.database import DatabaseFormat, DatabaseSource
from claude_memory.watchers.format import Format
from claude_memory.watchers.formats import (
    antigravity,
    claude_code,
    cline,
    codex,
    copilot,
    copilot_chat,
    cursor,
    gemini,
    hermes,
    kilo,
    kiro,
    openclaw,
    opencode,
    pi,
    qwen,
    roo,
)
from claude_memory.watchers.source import Source

_FORMATS = (
    claude_code.FORMAT,
    codex.FORMAT,
    gemini.FORMAT,
    copilot.FORMAT,
    pi.FORMAT,
    cursor.FORMAT,
    opencode.FORMAT,
    antigravity.FORMAT,
    copilot_chat.FORMAT,
    cline.FORMAT,
    cline.TASKS,
    roo.FORMAT,
    kilo.FORMAT,
    kilo.TASKS,
    hermes.FORMAT,
    openclaw.FORMAT,
    openclaw.FILES,
    qwen.FORMAT,
    kiro.FORMAT,
    kiro.DATABASE,
)
FORMATS: dict[str, Format] = {form.name or form.agent: form for form in _FORMATS}


def built_in_sources() -> list[Source]:
    own = [
        source_at(form, name, Path((form.home or AGENTS[form.agent].home).path()))
        for name, form in FORMATS.items()
    ]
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
