"""The JSON shapes that several groups share: facts, conflicts and messages.

They are public: fields may be added, never changed or removed. The types describe what a person
gets. An agent's copy leaves out empty and costly fields (see `recall.presenter.Presenter.lean`).
"""

from typing import NotRequired, TypedDict


class Noted(TypedDict):
    """A result that may carry advice for its reader, such as how to get more."""

    note: NotRequired[str]


class ReceiptJson(TypedDict):
    """Evidence for a fact: who said which words, and where."""

    message_id: str | None
    session_id: str | None
    quote: str
    by: str
    author: NotRequired[str]
    """The teammate who shared it. Their receipt has no quote."""
    branch: str | None
    at: str


class WhenJson(TypedDict):
    """The errors, paths and commands that make a fact relevant."""

    errors: list[str]
    paths: list[str]
    commands: list[str]


class FactSummary(TypedDict):
    """Enough of a fact to mention it beside another."""

    id: str
    text: str
    status: str
    valid_from: str
    author: NotRequired[str]
    """The teammate who shared it, unless the person has said it too."""


class FactJson(FactSummary):
    """A fact with its receipts."""

    subject: str
    predicate: str
    object: str
    polarity: str
    scope: str
    project: str | None
    confidence: float
    valid_to: str | None
    weight: int
    reason: str
    sessions: int
    when: WhenJson
    receipts: list[ReceiptJson]
    receipts_omitted: NotRequired[int]
    conflicts_with: NotRequired[list[FactSummary]]
    time_hint: NotRequired[str]
    private: NotRequired[bool]
    outdated: NotRequired[str]
    """Why it may be outdated."""


class ConflictJson(TypedDict):
    """Two facts that contradict each other: the active one, then the disputed one."""

    id: str
    project: str | None
    fact_ids: list[str]
    status: str
    facts: list[FactSummary]


class MessageJson(TypedDict):
    """A stored message."""

    id: str
    source: str
    source_id: str | None
    session_id: str
    project: str | None
    branch: str | None
    role: str
    at: str
    text: str
    rewound: NotRequired[bool]
    time_guessed: NotRequired[bool]


class ToolJson(TypedDict):
    """The tool call that a message records."""

    name: str
    kind: str
    failed: bool


class PassedRun(TypedDict):
    """The run in which a failed command passed again."""

    id: str
    at: str


class FixJson(TypedDict):
    """What was changed and run between a command's failure and its next success."""

    changed: list[str]
    ran: list[str]
    passed: PassedRun
    diagnosis: str | None
    cause: str | None
    said: str | None
    steps_omitted: NotRequired[int]


class ShownMessage(MessageJson):
    """A message in a result. `text` may be an excerpt; `tokens` is the cost of the whole."""

    tokens: int
    via: NotRequired[str]
    kind: NotRequired[str]
    ref: NotRequired[str]
    tool: NotRequired[ToolJson]
    highlights: NotRequired[list[list[int]]]
    fix: NotRequired[FixJson]
    next_offset: NotRequired[int]


class Empty(TypedDict):
    """The result of an operation that has nothing to report."""
