"""The result and handle for reading transcripts on request."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class IngestResult(TypedDict):
    """What was read. `facts` counts all active facts, not only the new ones."""

    files: int
    files_read: int
    bytes: int
    messages: int
    facts: int
    problems: list[str]


INGEST = Operation[IngestResult]("capture.ingest")
