"""The result and the handle for code outlines."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import Noted


class MentionJson(TypedDict):
    """A fact or a commit that names a symbol."""

    id: str
    text: str


class SymbolJson(TypedDict):
    """A definition in a source file, with the memory that names it."""

    path: str
    name: str
    kind: str
    line: int
    end_line: int
    tokens: int
    text: NotRequired[str]
    facts: NotRequired[list[MentionJson]]
    commits: NotRequired[list[MentionJson]]


class OutlineResult(Noted):
    """The symbols of a file, or those that a search found."""

    symbols: list[SymbolJson]


OUTLINE = Operation[OutlineResult]("outline.outline")
