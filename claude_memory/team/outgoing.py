"""Decides which facts the person shares, and how their rows on the server differ from that."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from claude_memory.records.claims import Act, Claim, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.projects import View
from claude_memory.records.sharing import sharing_mark, why_unshareable
from claude_memory.records.team import Row
from claude_memory.records.times import Millis
from claude_memory.settings import Settings
from claude_memory.store import claims, facts, projects, team
from claude_memory.store.connection import Db
from claude_memory.team.projects import holders_of, ruled_origins
from claude_memory.team.shared_fact import MAX_BYTES, SharedFact

MAX_SHARED = 1000
"""For one member in one project. The server holds them to it too."""


class Candidate(NamedTuple):
    """A fact with its claims, oldest first, but for the teammates'."""

    fact: Fact
    claims: list[Claim]

    @property
    def row_ids(self) -> list[str]:
        """Each receipt with its message, since a purge on another machine may name either."""
        return [f"{c.id}:{c.message_id or ''}" for c in self.claims if c.act is Act.STATE]

    @property
    def mark(self) -> Act | None:
        return sharing_mark(self.claims)

    @property
    def shared(self) -> SharedFact:
        is_edited = any(claim.act is Act.EDIT for claim in self.claims)
        return SharedFact.of(self.fact.statement, is_edited=is_edited)

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be shared, as the end of a sentence."""
        if reason := why_unshareable(self.fact):
            return reason
        if self.fact.status not in (Status.ACTIVE, Status.DISPUTED):
            return f"is {self.fact.status}"
        json = self.shared.to_json()
        if len(json.encode()) > MAX_BYTES or not SharedFact.from_json(json):
            return f"does not fit a shared fact, which has at most {MAX_BYTES:,} bytes"
        return None

    @property
    def changed_at(self) -> Millis:
        return max([self.fact.valid_to or 0, *(claim.said_at for claim in self.claims)])

    def is_shared(self, by_rule: bool) -> bool:
        """A rule takes only what holds, and what the person has said or approved."""
        is_ruled = by_rule and self.fact.status is Status.ACTIVE and self.fact.trust >= Trust.TYPED
        return (self.mark is Act.SHARE if self.mark else is_ruled) and not self.obstacle


class Outgoing(NamedTuple):
    """What to change among the member's rows in one project."""

    put: dict[str, str]
    """The JSON of each fact, by its row's id."""
    delete: list[str]
    left_out: int
    """How many facts are over the limit."""


def candidates(db: Db, found: Sequence[Fact]) -> list[Candidate]:
    loaded = claims.by_ids(db, (id for fact in found for id in fact.claim_ids))
    own = {(c.project_id, c.id): c for c in loaded if not c.statement.author}
    return [
        Candidate(fact, [c for id in fact.claim_ids if (c := own.get((fact.project_id, id)))])
        for fact in found
    ]


def shared_in(db: Db, settings: Settings, origin: str) -> list[Candidate]:
    """What the person shares in a repository: first what they chose, and then by weight."""
    by_rule, found = origin in ruled_origins(settings), dict[str, Fact]()
    for view in _views(db, settings, origin):
        marked = facts.with_claims(db, view, team.share_marks(db, view.project_id))
        active = facts.of_project(db, view.project_id, Status.ACTIVE) if by_rule else []
        found |= {fact.id: fact for fact in marked + active if not fact.statement.author}
    shared = (c for c in candidates(db, list(found.values())) if c.row_ids and c.is_shared(by_rule))
    return sorted(shared, key=lambda c: (not c.mark, -c.fact.statement.weight, c.fact.valid_from))


def outgoing(db: Db, settings: Settings, origin: str, device: str, own: Iterable[Row]) -> Outgoing:
    """`own` has the member's rows, from all their machines.

    Another machine's row is touched only if this one knows of a later change to its fact. So a
    machine that lags, or does not sync at all, undoes nothing that the other has shared.
    """
    rows, shared = {row.id: row for row in own}, shared_in(db, settings, origin)
    wanted = {one.row_ids[0]: one.shared for one in shared}
    others = {id: row for id, row in rows.items() if row.device != device}
    differing = [r for r in others.values() if wanted.get(r.id) != SharedFact.from_json(r.fact)]
    for id in _outdated(db, _views(db, settings, origin), differing):
        del others[id]
    ours = [id for id in wanted if id not in others]
    kept = dict.fromkeys(ours[: max(MAX_SHARED - len(others), 0)])
    put = {
        id: wanted[id].to_json()
        for id in kept
        if id not in rows or SharedFact.from_json(rows[id].fact) != wanted[id]
    }
    delete = [id for id in rows if id not in kept and id not in others]
    return Outgoing(put, delete, len(ours) - len(kept))


def _views(db: Db, settings: Settings, origin: str) -> list[View]:
    known = projects.load(db)
    return [View(known[id]) for id in holders_of(db, settings, [origin])[origin]]


def _outdated(db: Db, views: Sequence[View], rows: Sequence[Row]) -> Iterator[str]:
    """The ids of the rows whose fact was purged, ended, reworded or withheld since it was sent."""
    names = [name for row in rows for name in row.id.split(":")]
    purged = team.purged_at(db, names)
    found = [fact for view in views for fact in facts.with_claims(db, view, names)]
    known: Mapping[str, Candidate] = {id: c for c in candidates(db, found) for id in c.row_ids}
    for row in rows:
        times = [purged.get(name, 0) for name in row.id.split(":")]
        if (one := known.get(row.id)) and (
            one.obstacle or one.mark is Act.UNSHARE or one.shared != SharedFact.from_json(row.fact)
        ):
            times.append(one.changed_at)
        if max(times) > row.shared_at:
            yield row.id
