"""Starts a service for clients that find none."""

import os
import sys


def start_service() -> int:
    """Returns its process id. If another is starting too, the lock leaves only one of them."""
    # -P keeps the working folder, which is the user's project, off the import path.
    command = [sys.executable, "-P", "-m", "claude_memory", "serve", "--on-demand"]
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setsid=True)
