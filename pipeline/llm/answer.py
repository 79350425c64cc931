"""A model's answer as typed records. Its shape is checked here, and its content in `changes`."""

import re
from typing import Annotated, Literal, get_args

import orjson
from msgspec import Meta, Struct

from claude_memory.errors import UsageError
from claude_memory.records.claims import DEFAULT_WEIGHT
from claude_memory.records.validation import validate

MAX_ITEMS = 200
MAX_TEXT = 2000

Backing = Literal["stated", "corrected", "accepted", "asked", "confirmed", "none"]
BACKINGS: tuple[Backing, ...] = get_args(Backing)
OBSERVATION_TYPES = ("bugfix", "feature", "refactor", "decision", "discovery")
SUMMARY_PARTS = {
    "request": "Request",
    "learned": "Learned",
    "done": "Done",
    "next_steps": "Next steps",
}

_Text = Annotated[str, Meta(max_length=MAX_TEXT)]
_Words = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT, pattern=r"\S")]
_Weight = Annotated[int, Meta(ge=1, le=3)]
_LIMITED = Meta(max_length=MAX_ITEMS)
_Texts = Annotated[tuple[_Text, ...], _LIMITED]
_FENCED = re.compile(r"^```(?:json)?[ \t\r]*\n(.*)\n```", re.DOTALL | re.MULTILINE | re.IGNORECASE)


class _Closed(Struct, frozen=True, forbid_unknown_fields=True):
    """An object in which a misspelt field is an error, since ignoring it would lose a change."""


class Citation(_Closed, frozen=True):
    """A few words of the message with this number."""

    message: int
    quote: _Text


Evidence = Annotated[tuple[Citation, ...], _LIMITED]


class Occasions(_Closed, frozen=True):
    """The `when` of a fact, before its literals are checked."""

    errors: _Texts = ()
    paths: _Texts = ()
    commands: _Texts = ()


class Add(_Closed, frozen=True):
    """A new fact."""

    evidence: Evidence
    kind: _Words
    text: _Words
    backing: Backing
    reason: _Text = ""
    weight: _Weight = DEFAULT_WEIGHT
    when: Occasions = Occasions()
    replaces: _Texts = ()
    everywhere: bool = False


class Again(_Closed, frozen=True):
    """More receipts for a listed fact."""

    id: _Text
    evidence: Evidence


class Edit(_Closed, frozen=True):
    """A new text or weight for a listed fact. A consolidation may also merge others into it."""

    id: _Text
    text: _Text = ""
    weight: _Weight | None = None
    evidence: Evidence = ()
    merges: _Texts = ()


class Retire(_Closed, frozen=True):
    """The end of a listed fact."""

    id: _Text
    why: _Text
    evidence: Evidence = ()


class Observation(_Closed, frozen=True):
    """A notable outcome of a session."""

    type: _Text
    text: _Text


class Summary(_Closed, frozen=True):
    """What happened in the session with this number."""

    session: int
    request: _Text = ""
    learned: _Text = ""
    done: _Text = ""
    next_steps: _Text = ""
    observations: Annotated[tuple[Observation, ...], _LIMITED] = ()


class Answer(_Closed, frozen=True):
    """The changes that a model asks for."""

    request: _Text = ""
    add: Annotated[tuple[Add, ...], _LIMITED] = ()
    again: Annotated[tuple[Again, ...], _LIMITED] = ()
    edit: Annotated[tuple[Edit, ...], _LIMITED] = ()
    retire: Annotated[tuple[Retire, ...], _LIMITED] = ()
    summaries: Annotated[tuple[Summary, ...], _LIMITED] = ()


def parse_answer(text: str) -> Answer:
    """Raises a UsageError that names the wrong field."""
    return validate(_without_nulls(document_in(text)), Answer)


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


def _without_nulls(value: object, depth: int = 5) -> object:
    """Models write null for a field that they leave out."""
    if depth and isinstance(value, dict):
        return {k: _without_nulls(v, depth - 1) for k, v in value.items() if v is not None}
    if depth and isinstance(value, list):
        return [_without_nulls(item, depth - 1) for item in value]
    return value
