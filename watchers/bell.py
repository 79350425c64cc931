"""`Bell`, which ends an idle watcher's pause as soon as an active folder is written to.

watchfiles can only be polled, and polling often enough for a conversation would be most of what an
idle service costs. The bell says nothing of what changed, so a missed ring only loses time.
"""

import os
import select
import sys
import time

_IN_MODIFY, _IN_MOVED_TO = 0x2, 0x80
_MAX_EVENT_BYTES = 1 << 16


class Bell:
    """Rings through inotify. Without that, or past its limits, `wait` only sleeps."""

    def __init__(self) -> None:
        import ctypes

        self._libc = ctypes.CDLL(None)
        self._inotify = self._libc.inotify_init1(os.O_CLOEXEC) if sys.platform == "linux" else -1
        self._poll = select.poll()
        if self._inotify >= 0:
            self._poll.register(self._inotify, select.POLLIN)

    def listen_to(self, folder: str) -> None:
        if self._inotify >= 0:
            mask = _IN_MODIFY | _IN_MOVED_TO
            self._libc.inotify_add_watch(self._inotify, os.fsencode(folder), mask)

    def wait(self, seconds: float) -> bool:
        """Whether it has rung since the last wait, or rings within this time."""
        if self._inotify < 0:
            time.sleep(seconds)
            return False
        return bool(self._poll.poll(1000 * seconds) and os.read(self._inotify, _MAX_EVENT_BYTES))

    def close(self) -> None:
        if self._inotify >= 0:
            os.close(self._inotify)
