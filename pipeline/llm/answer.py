"""A model's answer as typed records. Its shape is checked here, and its content in `changes`."""

import re
from typing import Annotated, Literal, get_args

import orjson

from claude_memory.errors import UsageError
from claude_memory.records.claims import DEFAULT_WEIGHT
from claude_memory.records.model_json import (
    LIMITED,
    Closed,
    Occasions,
    Text,
    Texts,
    Weight,
    Words,
    without_nulls,
)
from claude_memory.records.validation import validate

Backing = Literal["stated", "corrected", "accepted", "asked", "confirmed", "none"]
BACKINGS: tuple[Backing, ...] = get_args(Backing)
OBSERVATION_TYPES = ("bugfix", "feature", "refactor", "decision", "discovery")
SUMMARY_PARTS = {
    "request": "Request",
    "learned": "Learned",
    "done": "Done",
    "next_steps": "Next steps",
}

_FENCED = re.compile(r"^```(?:json)?[ \t\r]*\n(.*)\n```", re.DOTALL | re.MULTILINE | re.IGNORECASE)


class Citation(Closed, frozen=True):
    """A few words of the message with this number."""

    message: int
    quote: Text


Evidence = Annotated[tuple[Citation, ...], LIMITED]


class Add(Closed, frozen=True):
    """A new fact."""

    evidence: Evidence
    kind: Words
    text: Words
    backing: Backing
    reason: Text = ""
    weight: Weight = DEFAULT_WEIGHT
    when: Occasions = Occasions()
    replaces: Texts = ()
    everywhere: bool = False


class Again(Closed, frozen=True):
    """More receipts for a listed fact."""

    id: Text
    evidence: Evidence


class Edit(Closed, frozen=True):
    """A new text or weight for a listed fact. A consolidation may also merge others into it."""

    id: Text
    text: Text = ""
    weight: Weight | None = None
    evidence: Evidence = ()
    merges: Texts = ()


class Retire(Closed, frozen=True):
    """The end of a listed fact."""

    id: Text
    why: Text
    evidence: Evidence = ()


class Observation(Closed, frozen=True):
    """A notable outcome of a session."""

    type: Text
    text: Text


class Summary(Closed, frozen=True):
    """What happened in the session with this number."""

    session: int
    request: Text = ""
    learned: Text = ""
    done: Text = ""
    next_steps: Text = ""
    observations: Annotated[tuple[Observation, ...], LIMITED] = ()


class Answer(Closed, frozen=True):
    """The changes that a model asks for."""

    request: Text = ""
    add: Annotated[tuple[Add, ...], LIMITED] = ()
    again: Annotated[tuple[Again, ...], LIMITED] = ()
    edit: Annotated[tuple[Edit, ...], LIMITED] = ()
    retire: Annotated[tuple[Retire, ...], LIMITED] = ()
    summaries: Annotated[tuple[Summary, ...], LIMITED] = ()


def parse_answer(text: str) -> Answer:
    """Raises a UsageError that names the wrong field."""
    return validate(without_nulls(document_in(text)), Answer)


def document_in(text: str) -> object:
    """With no schema enforced, a model may think aloud first, or fence its answer."""
    answer = text.partition("</think>")[2]
    fenced = _FENCED.search(answer or text)
    for candidate in (text, answer, fenced[1] if fenced else ""):
        try:
            document = orjson.loads(candidate)
        except orjson.JSONDecodeError:
            continue
        if isinstance(document, dict):
            return document
    raise UsageError("the answer must be one JSON object")
