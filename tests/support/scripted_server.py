"""An HTTP server on loopback that answers each POST as its subclass says."""

import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    """A response as it stands. With status 0 the connection is dropped instead."""

    status: int
    body: object = ""
    headers: tuple = ()


class Received(NamedTuple):
    path: str
    headers: dict
    data: bytes
    at: float

    @property
    def body(self):
        return json.loads(self.data)

    @property
    def talk(self):
        return self.body["messages"][-1]["content"]

    @property
    def text(self):
        """Every string in the body, joined by line ends."""
        return "\n".join(_strings(self.body))


class ScriptedServer:
    """A subclass has `answer(request)`, which takes a Received and returns a Raw."""

    def __init__(self, listener=None):
        listener = listener or socket.create_server(("127.0.0.1", 0))
        self.origin = "http://{}:{}".format(*listener.getsockname())
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, False)
        self._server.socket.close()
        self._server.socket = listener
        self._server.script = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.script.answer(Received(self.path, headers, data, time.time()))
        if not response.status:
            return
        body = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        for name, value in (*response.headers, ("Content-Length", len(body.encode()))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
