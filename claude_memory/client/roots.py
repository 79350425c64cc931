"""Finds the project of an editor that starts `serve-mcp` in some other folder, by its MCP roots."""

import os
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

EDITORS = frozenset({"antigravity", "cline", "copilot_chat", "kiro"})
"""They may start a server from the user's settings in the home folder, or in their own."""
ANSWER_SECONDS = 2

_REQUEST = {"jsonrpc": "2.0", "id": "claude-memory-roots", "method": "roots/list"}
_OCCASIONS = ("notifications/initialized", "notifications/roots/list_changed")


class ProjectFolder:
    """The folder that the bridge started in or, if that lies in none of the roots, the first root.

    `send` writes a request to the client. Without it, the client is never asked.
    """

    def __init__(self, start: str, send: Callable[[dict[str, Any]], None] | None) -> None:
        self._start = self._folder = start
        self._send = send
        self._has_roots = False
        self._settled = threading.Event()
        self._settled.set()

    def current(self) -> str:
        """Waits briefly if the client has been asked, and has not answered yet."""
        self._settled.wait(ANSWER_SECONDS)
        self._settled.set()
        return self._folder

    def observe(self, message: dict[str, Any]) -> None:
        """Call it with each message from the client, in order."""
        match message:
            case {"method": "initialize", "params": {"capabilities": {"roots": dict()}}}:
                self._has_roots = True
            case {"method": method} if method in _OCCASIONS and self._has_roots and self._send:
                self._settled.clear()
                self._send(_REQUEST)
            case {"id": id, "result": {"roots": list(roots)}} if id == _REQUEST["id"]:
                self._folder = self._choose([path for path in map(_path_of, roots) if path])
                self._settled.set()
            case {"id": id, "error": _} if id == _REQUEST["id"]:
                self._settled.set()

    def _choose(self, roots: list[str]) -> str:
        is_inside = any(os.path.commonpath((root, self._start)) == root for root in roots)
        return self._start if is_inside or not roots else roots[0]


def _path_of(root: object) -> str | None:
    match root:
        case {"uri": str(uri)} if uri.startswith("file:///"):
            return os.path.normpath(unquote(urlsplit(uri).path))
    return None
