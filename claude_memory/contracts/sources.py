"""The result and handle for trying a source on a file."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class TracedMessage(TypedDict):
    """A message as it would be stored."""

    role: str
    text: str
    at: str
    time_guessed: bool
    session_id: str
    folder: str


class TracedRecord(TypedDict):
    """What one record of a transcript gives, or why it is skipped."""

    line: int
    messages: list[TracedMessage]
    notes: list[str]
    skipped: str | None


class TraceResult(TypedDict):
    """How a source reads the start of a file."""

    source: str
    records: list[TracedRecord]
    more: bool


TRY_FILE = Operation[TraceResult]("sources.try_file")
