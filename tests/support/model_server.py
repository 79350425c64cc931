"""A scripted model on loopback, for the `openai` and `anthropic` back ends."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TOKENS_A_CALL = 1000


class Raw(NamedTuple):
    """A response as it stands. With status 0 the connection is dropped instead."""

    status: int
    body: object = ""
    headers: tuple = ()


class CutOff(NamedTuple):
    text: str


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


def extraction(quote, object="Integer cents", predicate="convention", **fields):
    return {"facts": [{"predicate": predicate, "object": object, "quote": quote, **fields}]}


class ModelServer:
    """Plays `script`, and then repeats `otherwise`.

    A step is the model's text, an object for it to write as JSON, a CutOff, a Raw, or a function
    from the request to one of those.
    """

    def __init__(self):
        self.requests = []
        self.script = []
        self.otherwise = {"facts": []}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def config(self, **settings):
        """The `[model]` table for this server."""
        table = {"backend": "openai", "base_url": self.url, "name": "scripted", **settings}
        return "[model]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items())

    def answer(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if self.script else self.otherwise
        step = step(request) if callable(step) else step
        return step if isinstance(step, Raw) else Raw(200, _completion(step, request.path))


def _completion(step, path):
    cut = isinstance(step, CutOff)
    text = step.text if cut else step if isinstance(step, str) else json.dumps(step)
    if path.endswith("/messages"):
        return {
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
            "stop_reason": "max_tokens" if cut else "end_turn",
            "usage": {"input_tokens": TOKENS_A_CALL - 100, "output_tokens": 100},
        }
    return {
        "choices": [{"message": {"content": text}, "finish_reason": "length" if cut else "stop"}],
        "usage": {"prompt_tokens": TOKENS_A_CALL - 100, "completion_tokens": 100},
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.model.answer(Received(self.path, headers, data, time.time()))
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
