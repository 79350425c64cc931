"""Turns the filter arguments that `search`, `sessions` and `recap` share into `Filters`."""

from dataclasses import dataclass
from typing import Literal

from claude_memory.agents import canonical_name
from claude_memory.recall import tool_history
from claude_memory.recall.history import require_session
from claude_memory.records.projects import View
from claude_memory.records.times import DAY, Millis, now, parse_time
from claude_memory.store.candidates import Filters
from claude_memory.store.connection import Db

RoleName = Literal["user", "assistant", "tool"]
KindName = Literal["commit", "pull_request", "plan", "todo", "summary", "report", "instruction"]


@dataclass(frozen=True, slots=True, kw_only=True)
class FilterArguments:
    """Filters as a caller writes them. An empty one counts as absent."""

    role: RoleName | None = None
    kind: KindName | None = None
    agent: str | None = None
    branch: str | None = None
    file: str | None = None
    session: str | None = None
    since: str | None = None
    until: str | None = None

    def resolved(self, db: Db, view: View) -> Filters:
        current = now()
        return Filters(
            role=self.role,
            kind=self.kind,
            agent=canonical_name(self.agent) if self.agent else None,
            branch=self.branch or None,
            sessions=self._sessions(db, view),
            since=parse_time(self.since, current) if self.since else None,
            until=_end_of(self.until, current) if self.until else None,
        )

    def _sessions(self, db: Db, view: View) -> list[str] | None:
        named = [require_session(db, self.session)] if self.session else None
        if not self.file:
            return named
        touching = tool_history.sessions_touching(db, view, self.file)
        return [id for id in touching if named is None or id in named]


def _end_of(until: str, current: Millis) -> Millis:
    """A day that is named with no time is taken in whole."""
    at = parse_time(until, current)
    return at + DAY if at % DAY == 0 and ":" not in until else at + 1
