"""Starts an on-demand service when a client finds none running."""

import fcntl
import os
import sys
from contextlib import ExitStack

from claude_memory.paths import data_folder

COMMAND = (sys.executable, "-P", "-m", "claude_memory")
"""-P keeps the working folder, which is the user's project, off the import path."""


def start_service() -> int:
    """Start a service and return its process id. If two start at once, the lock leaves one."""
    command = [*COMMAND, "serve", "--on-demand"]
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet)


def run_service_once() -> bool:
    """Start one and wait for its end, unless another client has. Returns whether all went well.

    Each start costs a second of CPU, and all open conversations miss the service at the same time.
    """
    with ExitStack() as turn:
        try:
            turn.callback(os.close, folder := os.open(data_folder(), os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError:
            pass  # The service makes the folder, or says what is wrong with it.
        try:
            return os.waitstatus_to_exitcode(os.waitpid(start_service(), 0)[1]) <= 0
        except OSError:  # Such as when this Python has been uninstalled.
            return False
