"""Tells systemd that the service is ready and alive. Under anything else it does nothing."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

EXTEND_EVERY_SECONDS = 30.0
EXTENSION_MICROSECONDS = 300_000_000


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


@contextmanager
def extending_timeouts() -> Iterator[None]:
    """Keep systemd waiting. A migration that it killed for being slow would only begin again."""
    finished = threading.Event()

    def extend() -> None:
        while not finished.wait(EXTEND_EVERY_SECONDS):
            notify(f"EXTEND_TIMEOUT_USEC={EXTENSION_MICROSECONDS}\nWATCHDOG=1")

    threading.Thread(target=extend, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


async def report_health() -> None:
    notify("READY=1")
    period = os.environ.get("WATCHDOG_USEC", "")
    while period.isdecimal() and int(period):
        notify("WATCHDOG=1")
        await anyio.sleep(int(period) / 1e6 / 3)
