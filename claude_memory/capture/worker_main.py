"""The program of a worker process: it applies stages for its parent, and ends when that does."""

import gc
import os
import socket
import sys
import threading

from claude_memory import __version__
from claude_memory.capture import channel


def main(parents_version: str, descriptor: str) -> None:
    if parents_version != __version__:  # Upgraded under a running service, whose records differ.
        return
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(50_000, 10, 10)
    from claude_memory.capture.stages import Stages

    gc.freeze()
    connection, stages = socket.socket(fileno=int(descriptor)), Stages()
    while True:
        channel.send(connection, stages.apply(*channel.receive(connection)))


def _end_with_parent() -> None:
    """Only the parent holds the other end of standard input, which closes however it dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
