"""Claude Code's folders, and those of its settings that decide what it loads."""

import fnmatch
import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

import orjson

from claude_memory.agents import AGENTS, CLAUDE_CODE_STATE
from claude_memory.files.disk import read_bytes
from claude_memory.files.git import project_root
from claude_memory.records.text import Json, decode_saved

POLICY_VARIABLE = "CLAUDE_MEMORY_POLICY_DIR"
MAX_SLUG = 200
MAX_SETTINGS = 64 * 2**20

_GLOB_TOKEN = re.compile(r"\*\*/?|\{[^{}]*\}|\[[^\]/]{1,255}\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_AGENTS_MD_PLUGINS = ("agents-md@builtin", "cc-plugin-agents-md@builtin")


class InstructionFiles(StrEnum):
    """The values of Claude Code's "Project instructions" setting."""

    CLAUDE_MD = "claude-md"
    EITHER = "claude-md-or-agents-md"
    BOTH = "claude-md-and-agents-md"
    MANAGED_ONLY = "managed-only"


@dataclass(frozen=True, slots=True)
class ClaudeSettings:
    """The Claude Code settings that affect loading, merged over all their levels."""

    is_excluded: Callable[[str], object]
    auto_memory: str | None
    """The folder of the project's auto-memory, or None if that is turned off."""
    instruction_files: InstructionFiles


def policy_folder() -> str:
    """Where an organisation keeps the instructions and settings that it manages."""
    on_mac = sys.platform == "darwin"
    default = "/Library/Application Support/ClaudeCode" if on_mac else "/etc/claude-code"
    return os.environ.get(POLICY_VARIABLE) or default


def load_claude_settings(folder: str, policy: str | None) -> ClaudeSettings:
    user = _read_json(f"{AGENTS['claude_code'].home.path()}/settings.json")
    shared = _read_json(f"{folder}/.claude/settings.json")
    root = project_root(folder)
    places = dict.fromkeys((root, folder))
    local = [_read_json(f"{place}/.claude/settings.local.json") for place in places]
    managed = _read_json(f"{policy}/managed-settings.json") if policy else {}
    layers = (user, shared, *local, managed)
    lists = (layer.get("claudeMdExcludes") for layer in layers)
    globs = [g for found in lists if isinstance(found, list) for g in found if isinstance(g, str)]
    merged = {key: value for layer in layers for key, value in layer.items()}
    return ClaudeSettings(
        _matcher(globs), _auto_memory(root, merged), _instruction_files(managed, user)
    )


def allows_outside_imports(folder: str) -> bool:
    """Whether the user has let this project's files import from outside the starting folder."""
    projects = _read_json(CLAUDE_CODE_STATE.path()).get("projects")
    entry = projects.get(project_root(folder)) if isinstance(projects, dict) else None
    return isinstance(entry, dict) and entry.get("hasClaudeMdExternalIncludesApproved") is True


def slug_of(folder: str) -> str:
    """The name of the folder in which Claude Code keeps a project's transcripts and notes."""
    return re.sub("[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", folder)


def projects_folder() -> str:
    return f"{AGENTS['claude_code'].home.path()}/projects"


def memory_folder(folder: str) -> str:
    projects, slug = projects_folder(), slug_of(folder)
    if len(slug) > MAX_SLUG and os.access(projects, os.R_OK):  # It is cut, and given a hash.
        names = sorted(os.listdir(projects))
        slug = next((name for name in names if name.startswith(slug[:MAX_SLUG])), slug)
    return f"{projects}/{slug}/memory"


def _auto_memory(root: str, settings: Json) -> str | None:
    switch = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower()
    if switch in ("1", "true") or settings.get("autoMemoryEnabled") is False:
        return None
    given = settings.get("autoMemoryDirectory")
    chosen = os.path.expanduser(given) if isinstance(given, str) and "\0" not in given else ""
    return os.path.normpath(chosen) if os.path.isabs(chosen) else memory_folder(root)


def _instruction_files(*layers: Json) -> InstructionFiles:
    """The first layer's choice. Claude Code does not take this setting from a repository."""
    for layer in layers:
        for plugin in _AGENTS_MD_PLUGINS:
            value: object = layer
            for key in ("pluginConfigs", plugin, "options", "instructionFiles"):
                value = value.get(key) if isinstance(value, dict) else None
            if value in list(InstructionFiles):
                return InstructionFiles(str(value))
    return InstructionFiles.EITHER


def _read_json(path: str) -> Json:
    """A settings file's object, or {} if it cannot be read: Claude Code ignores such a file too."""
    try:
        document = orjson.loads(decode_saved(read_bytes(path, MAX_SETTINGS)))
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def _matcher(globs: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(_translate, globs))).fullmatch


def _translate(glob: str) -> str:
    pieces = []
    for token in _GLOB_TOKEN.findall(glob):
        if len(token) > 1 and token[0] == "{":
            pieces.append(f"(?:{'|'.join(map(_translate, token[1:-1].split(',')))})")
        elif len(token) > 1 and token[0] == "[":
            pieces.append(fnmatch.translate(token)[:-2])  # Less its end-of-text anchor.
        else:
            pieces.append(_WILDCARDS.get(token) or re.escape(token))
    return "".join(pieces)
