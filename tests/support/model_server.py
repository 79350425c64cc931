"""A scripted model on loopback, for the `openai` and `anthropic` back ends."""

import json
import re
from typing import NamedTuple

from tests.support.scripted_server import Raw, ScriptedServer

TOKENS_A_CALL = 1000


class CutOff(NamedTuple):
    text: str


def adding(quote, text="Integer cents", message=1, **fields):
    """An answer that adds one rule, which the person stated in the message with this number."""
    evidence = [{"message": message, "quote": quote}]
    rule = {"evidence": evidence, "kind": "rule", "text": text, "backing": "stated"}
    return {"add": [rule | fields]}


def strictly(answer, request):
    """An `adding` answer with the request's id and every field, as an enforced schema demands."""
    when = {"errors": [], "paths": [], "commands": []}
    defaults = {"reason": "", "weight": 2, "when": when, "replaces": [], "everywhere": False}
    return {
        "request": re.findall(r"request: ([0-9a-f]{8})", request.text)[-1],
        "add": [defaults | rule for rule in answer["add"]],
        **{name: [] for name in ("again", "edit", "retire")},
    }


def numbers_of(talk, quote):
    """The numbers of the messages in a request's text that hold the quote."""
    return [int(n) for n, text in re.findall(r"(?m)^(\d+) [a-z ]+: (.*)", talk) if quote in text]


def adding_wherever(quote, text="Integer cents", **fields):
    """A step that adds the rule, citing every message of the request that holds the quote."""

    def step(request):
        evidence = [{"message": n, "quote": quote} for n in numbers_of(request.talk, quote)]
        return adding(quote, text, evidence=evidence, **fields) if evidence else {}

    return step


class ModelServer(ScriptedServer):
    """Plays `script`, and then repeats `otherwise`.

    A step is the model's text, an object for it to write as JSON, a CutOff, a Raw, or a function
    from the request to one of those.
    """

    def __init__(self):
        super().__init__()
        self.requests = []
        self.script = []
        self.otherwise = {}
        self.url = f"{self.origin}/v1"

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
