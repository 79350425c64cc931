"""Starts a registered MCP server as an agent would, and lists its tools."""

import json
import os
import subprocess
import threading
from typing import IO

from claude_memory import __version__
from claude_memory.errors import UserError
from claude_memory.records.text import Json

TIMEOUT_SECONDS = 30

_INHERITED = ("HOME", "PATH", "LANG", "USER")
"""As little as Codex passes on, so that a registration that needs more is found out."""
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "doctor", "version": __version__},
}


def count_tools(command: list[str], env: dict[str, str], folder: str) -> int:
    """Raises UserError if the server cannot be started, or does not answer as it should."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    try:
        server = subprocess.Popen(
            command,
            bufsize=0,
            env=inherited | env,
            cwd=folder,
            stdin=pipe,
            stdout=pipe,
            stderr=quiet,
        )
    except OSError as error:
        raise UserError(f"{command[0]} cannot be run: {error.strerror}") from error
    watchdog = threading.Timer(TIMEOUT_SECONDS, server.kill)
    watchdog.start()
    with server:
        assert server.stdin
        assert server.stdout
        try:
            _send(server.stdin, id=1, method="initialize", params=_HELLO)
            _result(server.stdout)
            _send(server.stdin, method="notifications/initialized")
            _send(server.stdin, id=2, method="tools/list")
            return len(_result(server.stdout)["tools"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(f"{command[0]} does not answer as an MCP server") from error
        finally:
            watchdog.cancel()
            server.kill()


def _send(stream: IO[bytes], **message: object) -> None:
    stream.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def _result(stream: IO[bytes]) -> Json:
    reply = json.loads(stream.readline())
    if "error" in reply:
        raise UserError(f"the handshake failed: {reply['error']['message']}")
    return dict(reply["result"])
