"""Results and handles for browsing sessions and messages."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import FactJson, Noted, ShownMessage


class Paging(Noted):
    """Where a page lies in a longer list. The last page has no `next_offset`."""

    offset: int
    total: int
    next_offset: NotRequired[int]


class SessionJson(TypedDict):
    """A summary of one conversation."""

    id: str
    source: str
    project: str | None
    title: str | None
    branch: str | None
    started_at: str
    ended_at: str
    messages: int
    first_request: str | None
    last_answer: str | None
    summary: str | None
    files_changed: list[str]
    files_omitted: NotRequired[int]


class SessionList(Paging):
    """A page of sessions, the latest first."""

    sessions: list[SessionJson]


class CommitJson(TypedDict):
    """A commit. `hash` is null where the transcript does not show it."""

    hash: str | None
    subject: str


class PullRequestJson(TypedDict):
    """A pull request. `url` is null where the transcript does not show it."""

    url: str | None
    title: str


class RecapJson(TypedDict):
    """What one session was asked, did and left open. `omitted` counts what each list lacks."""

    id: str
    source: str
    project: str | None
    title: str | None
    branch: str | None
    started_at: str
    ended_at: str
    requests: list[str]
    commits: list[CommitJson]
    pull_requests: list[PullRequestJson]
    files_changed: list[str]
    open: list[str]
    last_request: str | None
    """The request that `last_answer` belongs to."""
    last_answer: str | None
    last_answer_id: str | None
    omitted: NotRequired[dict[str, int]]


class RecapResult(Paging):
    """A page of recaps, the latest first."""

    sessions: list[RecapJson]


class Timeline(Paging):
    """A page of a session's or a file's messages. `anchor` is the message that was asked for."""

    anchor: NotRequired[str]
    session: NotRequired[SessionJson]
    file: NotRequired[str]
    messages: list[ShownMessage]


class GetResult(Noted):
    """Whole messages and facts, and the ids that named neither."""

    messages: list[ShownMessage]
    facts: list[FactJson]
    missing: NotRequired[list[str]]


LIST_SESSIONS = Operation[SessionList]("history.sessions")
RECAP = Operation[RecapResult]("history.recap")
TIMELINE = Operation[Timeline]("history.timeline")
GET = Operation[GetResult]("history.get")
