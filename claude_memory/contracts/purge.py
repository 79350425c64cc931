"""The result and handle for erasing text permanently."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation


class PurgedFact(TypedDict):
    """A fact that a purge leaves without evidence."""

    id: str
    text: str


class PurgeResult(TypedDict):
    """What a purge erased, or would erase. A dry run has no `problems`."""

    kind: str
    target: str
    messages: int
    facts: list[PurgedFact]
    backups_deleted: int
    out_of_reach: list[str]
    problems: NotRequired[list[str]]


PURGE = Operation[PurgeResult]("purge.purge")
