"""A row of a team's table of facts."""

from typing import NamedTuple

from claude_memory.records.times import Millis


class Row(NamedTuple):
    """One member's shared fact in one project. The server vouches for `author` and `shared_at`."""

    author: str
    id: str
    device: str
    """The author's machine that wrote it last."""
    shared_at: Millis
    fact: str
    """JSON, which any member may have written by hand."""
