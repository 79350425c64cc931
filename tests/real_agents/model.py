"""A scripted model that speaks Anthropic's, Gemini's and both of OpenAI's protocols."""

import json
from typing import NamedTuple
from uuid import uuid4

from tests.support.scripted_server import Raw, ScriptedServer

DEFAULT_REPLY = "Understood."


class Call(NamedTuple):
    """A tool call. Text as `arguments` makes it one of Codex's free-form calls."""

    tool: str
    arguments: dict | str


class ScriptedModel(ScriptedServer):
    """Records each request, and answers "Understood." unless `on` has said otherwise."""

    def __init__(self, listener):
        super().__init__(listener)
        self.requests = []
        self._scripts = {}
        self._failure = None

    def fail_with(self, status):
        """From here on, every request gets this HTTP status."""
        self._failure = Raw(status)

    def on(self, cue, *steps):
        """Answer successive requests that hold `cue` and offer tools with these texts or Calls.

        A step may also be a function from the request to one of those.
        """
        self._scripts[cue] = list(steps)

    def turns(self, cue):
        """The requests that hold `cue` and offer tools. Clients' side requests offer none."""
        return [request for request in self.requests if _is_turn(request, cue)]

    def answer(self, request):
        route = request.path.partition("?")[0]
        if not route.endswith(("/messages", "/responses", "/chat/completions", "enerateContent")):
            return Raw(404)
        self.requests.append(request)
        return self._failure or _response(self._next_step(request), route, request.body)

    def _next_step(self, request):
        for cue, steps in self._scripts.items():
            if steps and _is_turn(request, cue):
                step = steps.pop(0)
                return step(request) if callable(step) else step
        return DEFAULT_REPLY


def _is_turn(request, cue):
    carried = any(item.get("tools") for item in request.body.get("input", []))
    return bool(request.body.get("tools") or carried) and cue in request.text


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


def _chat_chunks(step, body):
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        delta, ending = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, ending = {"content": step}, "stop"
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "model": body["model"]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": ending}], "usage": usage},
    ]


def _gemini_reply(step):
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    else:
        part = {"text": step}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def _response(step, route, body):
    if route.endswith("/responses"):
        return _stream(_openai_events(step))
    if route.endswith("/chat/completions"):
        return _stream(_chat_chunks(step, body), last="data: [DONE]\n\n")
    if route.endswith(":streamGenerateContent"):
        return _stream([_gemini_reply(step)])
    if body.get("stream"):
        return _stream(_anthropic_events(step, body))
    whole = _anthropic_message(step, body) if "messages" in body else _gemini_reply(step)
    return Raw(200, whole, (("Content-Type", "application/json"),))


def _stream(events, last=""):
    lines = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
        for event in events
    ]
    return Raw(200, "\n\n".join(lines) + "\n\n" + last, (("Content-Type", "text/event-stream"),))
