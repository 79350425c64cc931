"""Results and handles for the service's lifetime. Clients of older versions call them by name."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import Empty


class GiveWayResult(TypedDict):
    """Whether the running service is ending, and its process id."""

    gives_way: bool
    pid: int


ATTEND = Operation[Empty]("service.attend")
GIVE_WAY = Operation[GiveWayResult]("service.give_way")
