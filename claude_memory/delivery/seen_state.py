"""The ids of what each conversation has been shown, in a small file that needs no service.

The file is replaced atomically. If it is lost, a reminder may be given a second time.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from claude_memory.files.disk import replace_file
from claude_memory.paths import make_private_folder
from claude_memory.records.ids import derive_id

KEPT_SECONDS = 7 * 24 * 3600


@dataclass(slots=True)
class SeenState:
    """What one conversation has been shown."""

    active: set[str] | None = None
    """The facts that held when the conversation was last brought up to date."""
    shown: set[str] = field(default_factory=set)
    """The facts and messages that it has been shown, or asked about."""


def load_seen_state(data: Path, session_id: str) -> SeenState:
    try:
        active, shown = orjson.loads(_path(data, session_id).read_bytes())
        return SeenState(None if active is None else set(active), set(shown))
    except (FileNotFoundError, ValueError, TypeError):
        return SeenState()


def save_seen_state(data: Path, session_id: str, seen: SeenState) -> None:
    path = _path(data, session_id)
    if not path.exists():
        make_private_folder(data)
        make_private_folder(path.parent)
        _remove_old(path.parent)
    replace_file(path, orjson.dumps([seen.active, seen.shown], default=list), 0o600)


def _path(data: Path, session_id: str) -> Path:
    return data / "conversations" / f"{derive_id(session_id)}.json"


def _remove_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # Another hook was quicker.
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                os.unlink(path)
