"""Results and handles for pausing capture. Their names must work across versions."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class PauseResult(TypedDict):
    """When the current pause began."""

    paused: bool
    since: str


class ResumeResult(TypedDict):
    """Whether there was a pause to end."""

    paused: bool
    was_paused: bool


PAUSE = Operation[PauseResult]("pausing.pause")
RESUME = Operation[ResumeResult]("pausing.resume")
