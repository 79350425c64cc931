"""Deletes a profile's data and settings."""

import os
import shutil
import time
from contextlib import ExitStack, suppress
from fnmatch import fnmatch
from pathlib import Path

from claude_memory.client.calls import call_service
from claude_memory.client.wire import NoServiceError
from claude_memory.errors import UserError
from claude_memory.folders import HOME_VARIABLE
from claude_memory.store.lock import LockedError, writer_lock

LOCK_PATIENCE_SECONDS = 30
LOCK_RETRY_SECONDS = 0.05

_OURS = (
    *("memory.db*", "backups", "audit-backups", "restoring", "restored.db", "logs", "setup"),
    "config.toml",
    *("conversations", "mentioned-*", "channels.json", "http-token", "service.sock", "writer.lock"),
)


def purge(data: Path, config_file: Path) -> list[str]:
    """Returns what it left: a folder that the person named may hold files of theirs too."""
    left = []
    if data.is_dir():
        with _as_writer(data):
            for path in sorted(data.iterdir()):
                if os.environ.get(HOME_VARIABLE) and not any(fnmatch(path.name, p) for p in _OURS):
                    left.append(path.name)
                elif path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
    config_file.unlink(missing_ok=True)
    for folder in {data, config_file.parent}:
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
    return left


def _as_writer(data: Path) -> ExitStack:
    """An on-demand service is asked to end. One that a person started is theirs to stop."""
    held, deadline = ExitStack(), time.monotonic() + LOCK_PATIENCE_SECONDS
    while True:
        try:
            held.enter_context(writer_lock(data))
            return held
        except LockedError:
            if time.monotonic() > deadline:
                raise
        with suppress(NoServiceError):
            if not (holder := call_service("service.give_way"))["gives_way"]:
                running = f"`claude-memory serve` is running (pid {holder['pid']})"
                raise UserError(f"the data was kept, because {running}: stop it first")
        time.sleep(LOCK_RETRY_SECONDS)
