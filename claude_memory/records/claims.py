"""Claims: statements and corrections with their evidence. They are appended, never edited."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from claude_memory.records.times import Millis

WHOLE_PROJECT = "project"
"""The subject of a statement that names no part or environment."""


class Polarity(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"


class Scope(StrEnum):
    PROJECT = "project"
    GLOBAL = "global"


class By(StrEnum):
    USER = "user"
    AGENT = "agent"
    OBSERVED = "observed"
    IMPORT = "import"


class Trust(IntEnum):
    """A weaker claim never displaces a stronger one."""

    PROSE = 0
    AGENT = 1
    TYPED = 2
    COMMAND = 3


class Origin(StrEnum):
    """What made a claim. A rebuild replaces the `LOCAL` ones and keeps the rest."""

    LOCAL = "local"
    MODEL = "model"
    TOOL = "tool"
    COMMAND = "command"
    MANIFEST = "manifest"
    IMPORT = "import"


class Act(StrEnum):
    STATE = "state"
    FORGET = "forget"
    APPROVE = "approve"
    PROMOTE = "promote"
    SETTLE = "settle"
    UNDO = "undo"


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """One thing that was said to hold. Every distiller returns these."""

    predicate: str
    object: str
    """A canonical name ("PostgreSQL 16"), or a rule without its always, never or reason."""
    text: str
    """One readable sentence, with its reason if one was given."""
    quote: str
    subject: str = WHOLE_PROJECT
    polarity: Polarity = Polarity.POSITIVE
    scope: Scope = Scope.PROJECT
    proposed: bool = False
    """Likely, not plain: it waits for review, and neither replaces nor disputes anything."""
    confidence: float = 0.9
    supersedes: bool = False
    """It was said as a change, so it replaces what it contradicts."""
    replaces: str = ""
    """The old value, where the words name it."""
    time_hint: str = ""
    passage: str = ""
    """A fingerprint of a long passage around the quote. One that recurs is boilerplate."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """A statement with its evidence, or a correction of one.

    A correction carries the statement and message that it corrects, never a fact's id, so it still
    applies after a backfill or a rebuild.
    """

    id: str
    project_id: int
    statement: Statement
    by: By
    trust: Trust
    origin: Origin
    said_at: Millis
    learned_at: Millis
    act: Act = Act.STATE
    message_id: str | None = None
    session_id: str | None = None
    branch: str | None = None
    action: str = ""
    """Shared by the claims that one request wrote. An `UNDO` cancels those with its action."""
    waiting: bool = False
    """An agent's correction, which does nothing unless a person approves it."""
