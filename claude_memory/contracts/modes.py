"""The result and handle for a project's mode."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class ModeResult(TypedDict):
    """The project's mode, and every mode with its description."""

    mode: str
    modes: dict[str, str]


MODE = Operation[ModeResult]("modes.mode")
