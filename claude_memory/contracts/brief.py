"""The result and handle for the brief."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class BriefResult(TypedDict):
    """The text that an agent gets at the start of a conversation."""

    text: str
    tokens: int
    fact_ids: list[str]
    left_out: int


BRIEF = Operation[BriefResult]("brief.context")
