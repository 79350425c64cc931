"""The schema of each line of an export, version 2. docs/import.md describes the format.

Every field is spelled out, so that a change to a stored record cannot change the format unseen.
Unknown fields are ignored, and a field that is added later needs a default.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from claude_memory.records.claims import DEFAULT_WEIGHT, Act, By, Origin, Polarity, Scope, When
from claude_memory.records.clues import ClueKind
from claude_memory.records.messages import Role, ToolKind, Via
from claude_memory.records.tombstones import TombstoneKind
from claude_memory.records.work import WorkKind

_MAX_NUMBER = 2**63 - 1

Name = Annotated[str, Meta(min_length=1)]
Whole = Annotated[int, Meta(ge=-_MAX_NUMBER, le=_MAX_NUMBER, description="a 64-bit whole number")]
Spans = Annotated[tuple[tuple[int, int], ...], Meta(description="pairs of a start and an end")]


class Line(Struct):
    """Any line, of which only the type is known yet."""

    type: str


class HeaderLine(Struct):
    """The first line."""

    version: Annotated[int, Meta(ge=1)]


class EndLine(Struct):
    """The last line, which counts the records so that a loss is noticed."""

    records: Whole


class ProjectLine(Struct):
    """A project, and the key by which other lines name it."""

    key: Name
    root: Name
    git_dir: str | None
    origin: str | None
    first_commit: str | None
    merged_into: str | None


class LinkLine(Struct):
    """A merge or a split that the user asked for."""

    source: Name
    target: Name
    joined: bool
    at: str


class ClueLine(Struct):
    """A clue to a project's repository."""

    project_key: Name
    kind: ClueKind
    digest: Annotated[str, Meta(pattern="^[0-9a-f]{16}$", description="16 hexadecimal digits")]


class TombstoneLine(Struct):
    """A tombstone of something that was erased."""

    kind: TombstoneKind
    id: Name
    at: str


class PauseLine(Struct):
    """A period in which nothing was captured."""

    start: str
    end: str | None


class TitleLine(Struct):
    """A session's title."""

    session_id: str
    text: str


class RewindLine(Struct):
    """A rewind of a session to an earlier turn."""

    session_id: str
    position: Whole
    at: str


class ToolField(Struct):
    """The tool call of a message."""

    name: str
    kind: ToolKind
    target: str
    failed: bool


class WorkField(Struct):
    """The details of a message that is a work record."""

    kind: WorkKind
    ref: str
    files: tuple[str, ...]
    replaces: str


class MessageLine(Struct):
    """A message."""

    id: Name
    source: Name
    source_id: str
    session_id: str
    project_key: str | None
    role: Role
    at: str
    text: str
    branch: str | None
    via: Via
    position: Whole
    tool: ToolField | None
    pasted: Spans
    replayed: bool
    time_guessed: bool
    said_in: str | None = None
    read_by_model: bool = False
    replaces_rules: bool = False
    work: WorkField | None = None


class StatementField(Struct):
    """The statement of a claim."""

    subject: str
    predicate: str
    object: str
    text: str
    quote: str
    polarity: Polarity
    scope: Scope
    proposed: bool
    confidence: Annotated[float | int, Meta(description="a number")]
    supersedes: bool
    replaces: str
    time_hint: str
    passage: str
    weight: Annotated[int, Meta(ge=1, le=3)] = DEFAULT_WEIGHT
    reason: str = ""
    when: When = When()


class ClaimLine(Struct):
    """A claim."""

    id: Name
    project_key: str | None
    statement: StatementField
    by: By
    trust: Literal["prose", "agent", "typed", "command"]
    origin: Origin
    said_at: str
    learned_at: str
    act: Act
    message_id: str | None
    session_id: str | None
    branch: str | None
    action: str
    waiting: bool
    target: str = ""
    said_in: str | None = None
