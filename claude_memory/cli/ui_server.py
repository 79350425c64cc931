"""Opens the web page's port for the `ui` command, and stops any service that it started."""

import os
import signal
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from typing import Self

from claude_memory.cli.invoke import LOCK_TIMEOUT_SECONDS, call
from claude_memory.client.on_demand import start_service
from claude_memory.client.operations import call_service
from claude_memory.client.wire import NoServiceError
from claude_memory.contracts.web import CLOSE_PORT, MENU_CHOICES, OPEN_PORT
from claude_memory.errors import UserError

RENEW_SECONDS = 2
RETRY_SECONDS = 0.05
BROWSER_SECONDS = 3
SIGNS_OF_A_SCREEN = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")


class UiServer:
    """Keeps a service and its HTTP port available for the `ui` command."""

    def __init__(self, port: int | None) -> None:
        self._port = port
        self._holder = os.urandom(8).hex()
        self._child: int | None = None
        self.must_stay = False
        """Whether the service and the port last only while this command runs."""

    def __enter__(self) -> Self:
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, signal.default_int_handler)
        return self

    def __exit__(self, kind: object, *_: object) -> bool:
        if self._is_child_running():
            assert self._child
            os.kill(self._child, signal.SIGTERM)
            os.waitpid(self._child, 0)
        with suppress(NoServiceError):
            call_service(CLOSE_PORT, {"holder": self._holder})
        return kind is KeyboardInterrupt

    def open(self) -> str:
        """Returns the page's address. Starts a service if none answers."""
        deadline, has_started = time.monotonic() + LOCK_TIMEOUT_SECONDS, self._is_child_running()
        while time.monotonic() < deadline:
            asked = {"port": self._port, "holder": self._holder, "stay": self.must_stay}
            with suppress(NoServiceError):
                opened = call_service(OPEN_PORT, asked)
                self._port, self.must_stay = opened["port"], opened["stay"]
                return opened["url"]
            if not has_started:
                self._child, has_started = start_service(), True
            elif not self._is_child_running() and not self.must_stay:
                break
            time.sleep(RETRY_SECONDS)
        call(MENU_CHOICES)  # Names the cause, if it is the database.
        raise UserError("the service did not start: `claude-memory serve` shows why")

    def stay(self) -> None:
        """Until interrupted. A service that takes over meanwhile is asked for the same port."""
        while True:
            time.sleep(RENEW_SECONDS)
            self.open()

    def _is_child_running(self) -> bool:
        if self._child and os.waitpid(self._child, os.WNOHANG)[0]:
            self._child = None
        return self._child is not None


def open_browser(address: str) -> None:
    """A browser named by BROWSER returns only when it is closed, so it is not waited for."""
    if sys.platform == "linux" and not any(map(os.environ.get, SIGNS_OF_A_SCREEN)):
        return  # `webbrowser` would start a text browser, which cannot run the page.
    opening = threading.Thread(target=webbrowser.open, args=[address], daemon=True)
    opening.start()
    opening.join(BROWSER_SECONDS)
