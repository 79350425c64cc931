"""The service's lifetime: its count of clients, and the signal that ends it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

LINGER_SECONDS = 10


class Lifetime:
    """Counts the connected clients, and signals when the service should end or restart."""

    def __init__(self) -> None:
        self.on_demand = False
        self.ending = anyio.Event()
        self.start_again = False
        self._clients = 0
        self._last_client = time.monotonic()

    @contextmanager
    def serving(self) -> Iterator[None]:
        self._clients += 1
        try:
            yield
        finally:
            self._clients -= 1
            self._last_client = time.monotonic()

    @property
    def unneeded(self) -> bool:
        idle = time.monotonic() - self._last_client
        return self.on_demand and not self._clients and idle > LINGER_SECONDS

    def end(self, *, start_again: bool = False) -> None:
        self.start_again = start_again
        self.ending.set()
