"""Results and handles for maintaining the store."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class DatabaseInfo(TypedDict):
    """The database's path and format number."""

    database: str
    format: int


class SweepResult(TypedDict):
    """What a sweep removed, and whether it finished within its budget."""

    facts_expired: int
    messages_removed: int
    finished: bool
    seconds: float


class RebuildResult(TypedDict):
    """The number of sessions distilled again, and of facts active afterwards."""

    sessions: int
    facts: int


class RedactedMessage(TypedDict):
    """A message that held a secret, and the redacted words that lead up to it."""

    id: str
    text: str


class RedactResult(TypedDict):
    """What redacting the store changed, or in a dry run would change."""

    redacted: dict[str, int]
    examples: list[RedactedMessage]
    backups_deleted: int
    out_of_reach: list[str]
    problems: list[str]


class RedactionCheck(TypedDict):
    """Whether a stored secret was found, and whether the whole store was checked."""

    found: bool
    finished: bool


class IntegrityCheck(TypedDict):
    """Whether the database is intact. `problem` is None if it is."""

    ok: bool
    problem: str | None


INIT_DATABASE = Operation[DatabaseInfo]("maintenance.init_database")
SWEEP = Operation[SweepResult]("maintenance.sweep")
REBUILD = Operation[RebuildResult]("maintenance.rebuild")
REDACT = Operation[RedactResult]("maintenance.redact")
CHECK_REDACTION = Operation[RedactionCheck]("maintenance.check_redaction")
CHECK_INTEGRITY = Operation[IntegrityCheck]("maintenance.check")
