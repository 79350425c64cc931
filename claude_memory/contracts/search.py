"""Results and handles for search and recall."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import ConflictJson, FactJson, Noted, ShownMessage


class CommitMessageJson(TypedDict):
    """A commit with the start of its message."""

    hash: str | None
    message: str


class FileEditJson(TypedDict):
    """A session's last edit of a file, with its commits, its task and the closing answer."""

    id: str
    session_id: str
    project: str | None
    at: str
    branch: str | None
    commits: list[CommitMessageJson]
    request: str | None
    said: str | None


class FileHistory(TypedDict):
    """The latest sessions that changed a file which the query names."""

    path: str
    total: int
    sessions: list[FileEditJson]


class SearchResult(Noted):
    """A page of matching messages, the best first."""

    results: list[ShownMessage]
    file_history: NotRequired[FileHistory]
    next_offset: NotRequired[int]


class PublishedFact(TypedDict):
    """A line that somebody else wrote into a snapshot, with the file's path in the checkout."""

    text: str
    path: str


class RecallResult(Noted):
    """The facts that answer a query, their conflicts, and the best messages."""

    facts: list[FactJson]
    conflicts: list[ConflictJson]
    published: NotRequired[list[PublishedFact]]
    messages: list[ShownMessage]
    file_history: NotRequired[FileHistory]


SEARCH = Operation[SearchResult]("search.search")
RECALL = Operation[RecallResult]("search.recall")
