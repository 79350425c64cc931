"""Results and handles for the service's lifetime. Clients of older versions call them by name."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import Empty


class GiveWayResult(TypedDict):
    """Whether the running service is ending, its process id and, after 0.1.0, its version."""

    gives_way: bool
    pid: int
    version: NotRequired[str]


ATTEND = Operation[Empty]("service.attend")
GIVE_WAY = Operation[GiveWayResult]("service.give_way")
