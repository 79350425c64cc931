"""The agents whose formats are built in, and the folder that each calls its own."""

import os
from pathlib import Path
from typing import NamedTuple

from claude_memory.watchers.database import DatabaseSource
from claude_memory.watchers.formats import claude_code, codex, copilot, cursor, gemini, opencode, pi
from claude_memory.watchers.parser import Format
from claude_memory.watchers.source import Source


class _Agent(NamedTuple):
    format: Format
    variable: str
    """The environment variable that takes the place of `default`."""
    default: str
    below: str = ""


_AGENTS = (
    _Agent(claude_code.FORMAT, "CLAUDE_CONFIG_DIR", "~/.claude"),
    _Agent(codex.FORMAT, "CODEX_HOME", "~/.codex"),
    _Agent(gemini.FORMAT, "GEMINI_CLI_HOME", "~", ".gemini"),
    _Agent(copilot.FORMAT, "COPILOT_HOME", "~/.copilot"),
    _Agent(pi.FORMAT, "PI_CODING_AGENT_DIR", "~/.pi/agent"),
    _Agent(cursor.FORMAT, "", "~/.cursor"),
    _Agent(opencode.FORMAT, "XDG_DATA_HOME", "~/.local/share", "opencode"),
)
FORMATS = {agent.format.agent: agent.format for agent in _AGENTS}


def built_in_sources() -> list[Source]:
    return [source_at(agent.format, agent.format.agent, _home(agent)) for agent in _AGENTS]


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


def _home(agent: _Agent) -> Path:
    base = os.path.expanduser(os.environ.get(agent.variable) or agent.default)
    return Path(os.path.abspath(base), agent.below)
