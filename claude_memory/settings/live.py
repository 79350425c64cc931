"""Follows changes to config.toml while the service runs."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from claude_memory import paths
from claude_memory.errors import UserError
from claude_memory.settings.loading import load_settings
from claude_memory.settings.tables import Settings

SAVING_SECONDS = 1


class _Stamp(NamedTuple):
    inode: int
    size: int
    changed_ns: int


class LiveSettings:
    """The current settings: a call returns them, reloading config.toml if it has changed.

    So an exclusion holds from the moment it is saved. While the file is invalid, the last good
    settings stay in use, and `error` says why.
    """

    def __init__(self) -> None:
        self._stamp = _stamp_of(paths.config_file())
        self._settings = load_settings()
        self._blank_since: float | None = None
        self.error: str | None = None
        """Why the file as it now stands is not in use."""

    def __call__(self) -> Settings:
        stamp = _stamp_of(self._settings.config_file)
        if stamp != self._stamp and not self._is_being_saved(stamp):
            self._stamp = stamp
            try:
                self._settings, self.error = load_settings(), None
            except UserError as error:
                self.error = str(error)
        return self._settings

    def _is_being_saved(self, stamp: _Stamp | None) -> bool:
        """Editors leave the file missing or empty for a moment, which must lift no exclusion."""
        if stamp and stamp.size:
            self._blank_since = None
            return False
        self._blank_since = self._blank_since or time.monotonic()
        return time.monotonic() - self._blank_since < SAVING_SECONDS


def _stamp_of(path: str | Path) -> _Stamp | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return _Stamp(found.st_ino, found.st_size, found.st_ctime_ns)
