"""The service's loopback HTTP ports, and the token that guards them."""

import errno
import json
import math
import os
import re
import secrets
import socket
import time
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from claude_memory.errors import UserError
from claude_memory.files.disk import read_if_present, replace_file
from claude_memory.paths import open_private
from claude_memory.records.text import decode_saved

LOOPBACK = "127.0.0.1"
TOKEN_FILE = "http-token"
PROMISES_FILE = "http-ports.json"
VISITORS = "visitors"
"""The holder of a port that stays open for as long as it is used."""
UNUSED_SECONDS = 3600
SAVED_TO_SECONDS = 60

_TOKEN = re.compile(r"[\w.~-]{32,512}", re.ASCII)


@dataclass(eq=False)
class Port:
    """A listening socket, which is wanted until its last hold lapses."""

    socket: socket.socket
    number: int
    asked_as: int
    """0 if any free port would do."""
    holds: dict[str, float] = field(default_factory=dict)
    unwanted: anyio.Event = field(default_factory=anyio.Event)
    closed: anyio.Event = field(default_factory=anyio.Event)

    def hold(self, holder: str, seconds: float) -> None:
        self.holds[holder] = time.monotonic() + seconds

    def note_use(self) -> None:
        if VISITORS in self.holds:
            self.hold(VISITORS, UNUSED_SECONDS)


class Ports:
    """Operations and the settings hold ports here, and the web listener serves them."""

    def __init__(self) -> None:
        self.token = ""
        self.open: list[Port] = []
        self.changed = anyio.Event()
        self._saved: dict[str, int] = {}

    def save_promises(self, data: Path) -> None:
        """Record until when each port is kept for its visitors, so that a restart keeps it too."""
        to_wall_clock = time.time() - time.monotonic()
        promises = {
            str(port.number): math.ceil((until + to_wall_clock) / SAVED_TO_SECONDS)
            for port in self.open
            if (until := port.holds.get(VISITORS))
        }
        if promises != self._saved:
            self._saved = promises
            try:
                replace_file(data / PROMISES_FILE, json.dumps(promises).encode(), 0o600)
            except OSError as error:
                raise UserError(f"cannot write {error.filename}: {error.strerror}") from error

    def keep_promises(self, data: Path) -> None:
        """Open the ports that an earlier service had promised for longer than it ran."""
        path = data / PROMISES_FILE
        try:
            for number, until in json.loads(read_if_present(str(path)) or b"{}").items():
                if (seconds := until * SAVED_TO_SECONDS - time.time()) > 0:
                    self.hold(data, int(number), VISITORS, min(seconds, UNUSED_SECONDS))
        except (OSError, ValueError, TypeError, AttributeError, OverflowError) as error:
            raise UserError(f"cannot use {path}: delete it, and run `claude-memory ui`") from error

    def hold(self, data: Path, number: int, holder: str, seconds: float) -> Port:
        self.token = _load_token(data / TOKEN_FILE)
        port = next((p for p in self.open if number in (p.number, p.asked_as)), None)
        if port is None:
            listening = _listen(number)
            self.open.append(port := Port(listening, listening.getsockname()[1], number))
            self.changed.set()
            self.changed = anyio.Event()
        port.hold(holder, seconds)
        return port

    def release(self, holder: str) -> list[Port]:
        for port in self.open:
            port.holds.pop(holder, None)
        return self.drop_lapsed()

    def drop_lapsed(self) -> list[Port]:
        """Returns the ports that nobody holds any more."""
        lapsed = [p for p in self.open if max(p.holds.values(), default=0) <= time.monotonic()]
        for port in lapsed:
            self.open.remove(port)
            port.unwanted.set()
        return lapsed


def _listen(number: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, number))
    except OSError as error:
        code = error.errno or 0
        cause = (
            "is in use" if code == errno.EADDRINUSE else f"is closed to us ({os.strerror(code)})"
        )
        raise UserError(
            f"port {number} {cause}: choose another with `ui --port`, or http.port in config.toml"
        ) from error


def _load_token(path: Path) -> str:
    """Makes a token if there is none, so deleting the file revokes the old one."""
    try:
        token = decode_saved(path.read_bytes()).strip() if path.exists() else ""
        if not token:
            token = secrets.token_urlsafe(32)
            with open(path, "w", opener=open_private) as file:
                file.write(token)
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)
    except OSError as error:
        raise UserError(f"cannot use {path}: {error.strerror}") from error
    if not _TOKEN.fullmatch(token):
        raise UserError(f"{path} must hold 32 to 512 letters and digits: delete it for a new token")
    return token
