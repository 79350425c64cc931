"""A scripted model that speaks the Anthropic Messages, OpenAI Responses and Gemini protocols."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4

DEFAULT_REPLY = "Understood."


class Call(NamedTuple):
    """A tool call. Text as `arguments` makes it one of Codex's free-form calls."""

    tool: str
    arguments: dict | str


class Request(NamedTuple):
    path: str
    body: dict

    @property
    def text(self):
        """Every string in the body, joined by line ends."""
        return "\n".join(_strings(self.body))


class ScriptedModel:
    """Records each request, and answers "Understood." unless `on` has said otherwise."""

    def __init__(self, listener):
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.requests = []
        self._scripts = {}
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, False)
        self._server.socket.close()
        self._server.socket = listener
        self._server.model = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def on(self, cue, *steps):
        """Answer successive requests that hold `cue` and offer tools with these texts or Calls."""
        self._scripts[cue] = list(steps)

    def turns(self, cue):
        """The requests that hold `cue` and offer tools. Clients' side requests offer none."""
        return [request for request in self.requests if _is_turn(request, cue)]

    def answer(self, request):
        self.requests.append(request)
        for cue, steps in self._scripts.items():
            if steps and _is_turn(request, cue):
                return steps.pop(0)
        return DEFAULT_REPLY


def _is_turn(request, cue):
    carried = any(item.get("tools") for item in request.body.get("input", []))
    return bool(request.body.get("tools") or carried) and cue in request.text


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _new_id(kind):
    return f"{kind}_{uuid4().hex[:24]}"


def _anthropic_message(step, body):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": step.tool}
        block["input"] = step.arguments
    else:
        block = {"type": "text", "text": step}
    return {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [block],
        "stop_reason": "tool_use" if isinstance(step, Call) else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _anthropic_events(step, body):
    message = _anthropic_message(step, body)
    if isinstance(step, Call):
        empty = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        empty, delta = {"text": ""}, {"type": "text_delta", "text": step}
    ending = {"stop_reason": message["stop_reason"]}
    return [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": message["content"][0] | empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": message["usage"]},
        {"type": "message_stop"},
    ]


def _openai_events(step):
    if isinstance(step, Call):
        item = {"call_id": _new_id("call"), "name": step.tool}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    response = {"id": _new_id("resp"), "usage": usage}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _gemini_reply(step):
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    else:
        part = {"text": step}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        route = self.path.partition("?")[0]
        if not route.endswith(("/messages", "/responses", "enerateContent")):
            return self.send_error(404)
        step = self.server.model.answer(Request(route, body))
        if route.endswith("/responses"):
            return self._stream(_openai_events(step))
        if route.endswith(":streamGenerateContent"):
            return self._stream([_gemini_reply(step)])
        if body.get("stream"):
            return self._stream(_anthropic_events(step, body))
        whole = _anthropic_message(step, body) if "messages" in body else _gemini_reply(step)
        return self._send("application/json", json.dumps(whole))

    def _stream(self, events):
        lines = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
            for event in events
        ]
        self._send("text/event-stream", "\n\n".join(lines) + "\n\n")

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
