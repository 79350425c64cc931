"""Facts: the current and past beliefs that the resolver derives from the claims."""

from dataclasses import dataclass
from enum import StrEnum

from claude_memory.records.claims import Statement, Trust
from claude_memory.records.text import one_line
from claude_memory.records.times import Millis


class Status(StrEnum):
    """Where a fact is in its life. Only an active fact is taken to be true."""

    ACTIVE = "active"
    PROPOSED = "proposed"
    DISPUTED = "disputed"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    FORGOTTEN = "forgotten"


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """A statement with its status, the period in which it held, and the claims behind it."""

    id: str
    project_id: int
    statement: Statement
    status: Status
    trust: Trust
    valid_from: Millis
    valid_to: Millis | None = None
    active_from: Millis | None = None
    """When it began to hold. None for one that was only ever proposed or disputed."""
    last_said: Millis
    expires_at: Millis | None = None
    superseded_by: str | None = None
    disputes: str | None = None
    """The active fact that this one contradicts: the two are an open conflict."""
    slot: str
    """Shared by facts on the same matter: a project's overrides a global one in the same slot."""
    claim_ids: tuple[str, ...]
    """Its statements and the corrections made to it, oldest first."""
    sessions: int = 1
    """How many sessions said it. All that was said outside any session counts as one."""
    private: bool = False
    """The user has marked it, so it is never given to other people."""
    outdated: str = ""
    """Why it may be outdated. The sweep finds that in the repository; no claim says it."""


def with_author(text: str, author: str) -> str:
    """A fact's text, after the name of the teammate who shared it, if one did."""
    return f"From teammate {author}: {text}" if author else text


def with_caveat(text: str, outdated: str) -> str:
    """A fact's text, followed by why it may be outdated, if it may."""
    return f"{text} (may be outdated: {outdated})" if outdated else text


def fact_line(fact: Fact, limit: int | None = None) -> str:
    """A fact on one line for an agent: its author, its text cut to `limit`, and its caveat."""
    said = fact.statement
    return with_caveat(with_author(one_line(said.text, limit), said.author), fact.outdated)
