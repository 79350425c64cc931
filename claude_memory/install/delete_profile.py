"""Deletes a profile's data and settings."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from fnmatch import fnmatch
from pathlib import Path

from claude_memory.client.operations import call_service
from claude_memory.client.wire import NoServiceError
from claude_memory.contracts.service import GIVE_WAY
from claude_memory.errors import UserError
from claude_memory.paths import HOME_VARIABLE
from claude_memory.store.lock import LockedError, writer_lock

LOCK_TIMEOUT_SECONDS = 30
LOCK_RETRY_SECONDS = 0.05

_PROFILE_FILES = (
    "memory.db",
    "memory.db-*",
    "restored.db",
    "restoring",
    "audit-backups",
    "pauses.json*",
    "paused-sessions/*.json",
    "config.toml",
    "mentioned-*",
    "channels.json",
    "http-token",
    "http-ports.json",
    "api-keys.*",
    "notified.json",
    "config-draft-*.toml",
    "service.sock",
    "writer.lock",
    "sync.json",
    ".sync.json.*.tmp",
    "team.json",
    ".team.json.*.tmp",
    "backups/backup-*Z.db",
    "backups/before-migration-*",
    "backups/before-restore-*",
    "backups/.*.partial*",
    "logs/service.jsonl*",
    "setup/installed.json",
    "setup/backups/*.bak",
    f"conversations/{'[0-9a-f]' * 16}.json",
)
_SHARED_FOLDERS = ("backups", "logs", "setup", "setup/backups", "conversations", "paused-sessions")


def delete_profile(data: Path, config_file: Path) -> list[str]:
    """Delete the profile's files, and return the names of those that were left.

    A data folder that the user chose may hold their own files too, so only ours are deleted there.
    """
    left: list[str] = []
    if data.is_dir():
        with _acquire_writer_lock(data):
            left += _delete(data, data, _PROFILE_FILES if os.environ.get(HOME_VARIABLE) else ("*",))
    config_file.unlink(missing_ok=True)
    for folder in {data, config_file.parent}:
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
    return left


def _delete(folder: Path, data: Path, patterns: Sequence[str]) -> Iterator[str]:
    """Delete what matches `patterns` in the folder, and yield the names of what is left."""
    for path in sorted(folder.iterdir()):
        name, is_folder = str(path.relative_to(data)), path.is_dir() and not path.is_symlink()
        if any(fnmatch(name, pattern) for pattern in patterns):
            (shutil.rmtree if is_folder else os.unlink)(path)
        elif is_folder and name in _SHARED_FOLDERS:
            yield from _delete(path, data, patterns)
            if not any(path.iterdir()):
                path.rmdir()
        else:
            yield name


def _acquire_writer_lock(data: Path) -> ExitStack:
    """Take the writer lock, asking an on-demand service to exit.

    Raises UserError if the lock is held by a service that the user started.
    """
    held, deadline = ExitStack(), time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            held.enter_context(writer_lock(data))
            return held
        except LockedError:
            if time.monotonic() > deadline:
                raise
        with suppress(NoServiceError):
            if not (holder := call_service(GIVE_WAY))["gives_way"]:
                running = f"`claude-memory serve` is running (pid {holder['pid']})"
                raise UserError(f"the data was kept, because {running}: stop it first")
        time.sleep(LOCK_RETRY_SECONDS)
