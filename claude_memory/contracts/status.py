"""Results and handles for the status of the memory and its sources."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.sync import SyncStatus
from claude_memory.contracts.team import TeamStatus


class SourceStatus(TypedDict):
    """A source of transcripts, and how far it has been read."""

    name: str
    root: str
    found: bool
    files: int
    sessions: int
    lag_bytes: int
    skipped_lines: int
    last_capture: str | None
    healthy: bool
    """False if any of the problems is about it."""


class SourceList(TypedDict):
    """Every configured source, and the problems with them."""

    sources: list[SourceStatus]
    problems: list[str]


class TokenCounts(TypedDict):
    """The size of the stored history and of the brief, in tokens."""

    history: int
    brief: int


class SemanticStatus(TypedDict):
    """The state of semantic search. The optional fields are there when it is enabled."""

    enabled: bool
    state: str
    model: NotRequired[str]
    vectors: NotRequired[int]
    waiting: NotRequired[int]
    problem: str | None


class ModelStatus(TypedDict):
    """The state of distilling with a model, and today's spending."""

    backend: str
    tokens_today: int
    daily_tokens: int
    waiting: int
    parked: int
    problem: str | None


class FeatureStatus(TypedDict):
    """The optional features. They are left out if the database cannot be read."""

    semantic: NotRequired[SemanticStatus]
    model: NotRequired[ModelStatus]
    sync: NotRequired[SyncStatus]
    team: NotRequired[TeamStatus]


class StoreStatus(TypedDict):
    """What the store holds, and whether capture is paused."""

    paused: bool
    messages: int
    facts: int
    proposed: int
    conflicts: int
    tokens: TokenCounts


class StatusResult(StoreStatus, FeatureStatus):
    """The state of the service, the store and the sources."""

    running: bool
    pid: int | None
    on_demand: bool
    version: str
    lag_bytes: int
    problems: list[str]
    sources: list[SourceStatus]
    database: str
    database_bytes: int


STATUS = Operation[StatusResult]("status.status")
LIST_SOURCES = Operation[SourceList]("status.sources")
