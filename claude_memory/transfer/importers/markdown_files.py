"""Finds Markdown memory on disk, and the folder that Claude Code's auto-memory is about."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from claude_memory.instructions.claude_settings import MAX_SLUG, slug_of
from claude_memory.watchers.formats.find_cwd import folders_named_in

INDEX_NAMES = ("memory.md", "user.md")
TRANSCRIPTS_CONSULTED = 5

_MEMORY_FOLDERS = (".", "*", "*/memory", "projects/*/memory", ".claude/projects/*/memory")


def memory_files_under(folder: Path) -> list[Path]:
    """All Markdown in a memory folder; anywhere else only what is named as memory."""
    found = [path for path in folder.iterdir() if path.name.lower() in INDEX_NAMES]
    for pattern in _MEMORY_FOLDERS:
        for candidate in [folder] if pattern == "." else folder.glob(pattern):
            if candidate.name.lower() in ("memory", "memories"):
                found += candidate.rglob("*.[mM][dD]")
    return sorted(set(found))


def auto_memory_of(path: Path) -> Path | None:
    """The `projects/<slug>` folder whose `memory` holds this file."""
    owners = (parent.parent for parent in path.parents if parent.name == "memory")
    return next((o for o in owners if re.match(r"(?:[A-Za-z]-)?-", o.name)), None)


def folders_behind(owner: Path, known: Iterable[str]) -> list[str]:
    """What a slug may stand for. It is lossy, so its own transcripts are believed first."""
    slug = owner.name[:MAX_SLUG]

    def fitting(folders: Iterable[str]) -> list[str]:
        return [folder for folder in folders if slug_of(folder)[:MAX_SLUG] == slug]

    for transcript in sorted(owner.glob("*.jsonl"))[:TRANSCRIPTS_CONSULTED]:
        if named := fitting(folders_named_in(transcript)):
            return named[:1]
    return fitting(known) or list(_on_disk("/", slug))


def _on_disk(folder: str, slug: str) -> Iterator[str]:
    if not os.access(folder, os.R_OK):
        return
    for path in (os.path.join(folder, name) for name in os.listdir(folder)):
        if f"{slug}-".startswith(f"{slug_of(path)}-") and os.path.isdir(path):
            yield from [path] if slug_of(path) == slug else _on_disk(path, slug)
