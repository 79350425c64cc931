"""Claims: statements and corrections with their evidence. They are appended, never edited."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

from claude_memory.records.times import Millis

WHOLE_PROJECT = "project"
"""The subject of a statement that names no part or environment."""

DEFAULT_WEIGHT = 2
"""A weight of 1 seldom matters, 2 matters in one area, and 3 in most sessions."""


class Polarity(StrEnum):
    """Whether a statement affirms its object or denies it."""

    POSITIVE = "positive"
    NEGATIVE = "negative"


class Scope(StrEnum):
    """Whether a statement holds in one project or in all."""

    PROJECT = "project"
    GLOBAL = "global"


class By(StrEnum):
    """Who made a claim."""

    USER = "user"
    AGENT = "agent"
    OBSERVED = "observed"
    IMPORT = "import"
    TEAM = "team"


class Trust(IntEnum):
    """How strong a claim's evidence is. A weaker claim never displaces a stronger one."""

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
    NOTE = "note"
    """A note that an agent wrote for itself. Its quote starts with `note_prefix`."""
    TEAM = "team"
    """A copy of what a teammate shares. It is removed when they take that back."""


class Act(StrEnum):
    """What a claim does: it makes a statement, or corrects a fact in one of several ways."""

    STATE = "state"
    FORGET = "forget"
    APPROVE = "approve"
    PROMOTE = "promote"
    SETTLE = "settle"
    EDIT = "edit"
    """Gives a fact the text, reason, weight and `when` of this claim's statement."""
    RETIRE = "retire"
    """Ends a fact that no person has vouched for. The statement's `reason` says why."""
    PRIVATE = "private"
    """Keeps a fact from being given to other people."""
    SHARE = "share"
    UNSHARE = "unshare"
    """Keeps a fact from the team, also under a project's rule, until a later `SHARE`."""
    UNDO = "undo"


MARKS = (Act.PRIVATE, Act.SHARE, Act.UNSHARE)
"""The corrections that say who is given a fact, and leave its status alone."""


@dataclass(frozen=True, slots=True)
class When:
    """The occasions on which a fact applies. An empty one names none."""

    errors: tuple[str, ...] = ()
    """Literal text of an error."""
    paths: tuple[str, ...] = ()
    """Globs."""
    commands: tuple[str, ...] = ()
    """Prefixes of commands."""

    def __bool__(self) -> bool:
        return bool(self.errors or self.paths or self.commands)

    def map(self, change: Callable[[str], str]) -> "When":
        """Apply `change` to each literal, and drop those that come out empty or repeated."""
        lists = (self.errors, self.paths, self.commands)
        return When(*(tuple(dict.fromkeys(filter(None, map(change, one)))) for one in lists))


@dataclass(frozen=True, slots=True)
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
    weight: int = DEFAULT_WEIGHT
    reason: str = ""
    """Why it holds, where that was given apart from `text`."""
    when: When = When()
    author: str = ""
    """The teammate whose words these are. A claim with one is neither exported nor synced."""

    def worded_as(self, other: "Statement") -> "Statement":
        """This statement with the parts that an edit sets taken from `other`."""
        return replace(
            self, text=other.text, reason=other.reason, weight=other.weight, when=other.when
        )


@dataclass(frozen=True, slots=True)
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
    target: str = ""
    """The id of a receipt of the fact that this claim repeats, edits or retires.

    With none, or if that receipt is gone, the fact is found by the statement and the message.
    """


def note_prefix(agent: str) -> str:
    """What the quote of an agent's own note starts with."""
    return f"{agent} noted: "


def author_of_note(said: Statement) -> str | None:
    """The agent from whose own notes a statement comes, if it does."""
    agent = said.quote.partition(" ")[0]
    return agent if said.quote.startswith(note_prefix(agent)) else None
