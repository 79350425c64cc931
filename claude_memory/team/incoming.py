"""Keeps the teammates' claims in the store equal to the rows that the server has.

It compares the two and keeps no cursor, so an exchange can be cut short or repeated at any point.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import By, Claim, Origin, Trust
from claude_memory.records.ids import derive_id
from claude_memory.records.team import Row
from claude_memory.records.times import Millis, now
from claude_memory.settings import Settings
from claude_memory.store import claims, team
from claude_memory.store.connection import Db
from claude_memory.team.projects import holders_of
from claude_memory.team.shared_fact import SharedFact


class Incoming(NamedTuple):
    """What the store lacks, and what it must lose."""

    new: list[Claim]
    gone: list[Claim]
    problems: list[str]


def incoming(db: Db, settings: Settings, rows: Mapping[str, Iterable[Row]]) -> Incoming:
    """`rows` has the teammates' rows of each origin. What was purged here stays out."""
    is_held = settings.team.review
    wanted = {
        (holder, derive_id("team", origin, nth, row.author, row.id, row.fact), is_held): row
        for origin, holders in holders_of(db, settings, rows).items()
        for nth, holder in enumerate(holders)
        for row in rows[origin]
    }
    stored = team.received(db)
    missing = sorted(wanted.keys() - stored)
    purged = team.purged_at(db, (id for _, id, _ in missing))
    new, unreadable = [], set()
    for key in missing:
        (holder, id, _), row = key, wanted[key]
        if (claim := _claim(row, id, holder, is_held, now())) is None:
            unreadable.add(row.author)
        elif id not in purged:
            new.append(claim)
    problems = [f"a fact that {author} shared is not valid" for author in sorted(unreadable)]
    return Incoming(new, _stored_claims(db, stored - wanted.keys()), problems)


def receive(work: UnitOfWork, changes: Incoming) -> None:
    work.remove_claims(changes.gone)
    work.add_claims(changes.new)


def drop_received(work: UnitOfWork) -> None:
    """Remove every teammate's claim."""
    work.remove_claims(_stored_claims(work.db, team.received(work.db)))


def _stored_claims(db: Db, keys: set[tuple[int, str, bool]]) -> list[Claim]:
    if not keys:
        return []
    found = claims.with_ids(db, (id for _, id, _ in keys))
    stated = [c for c in found if (c.project_id, c.id, c.statement.proposed) in keys]
    return stated + team.requests_about(db, stated)


def _claim(row: Row, id: str, project_id: int, is_held: bool, at: Millis) -> Claim | None:
    if (fact := SharedFact.from_json(row.fact)) is None:
        return None
    # A correction finds a claim that has no message by its quote, so that must be unique.
    said = replace(fact.statement(row.author, quote=f"shared as {id}"), proposed=is_held)
    if not (said.text and said.object):
        return None
    return Claim(
        id=id,
        project_id=project_id,
        statement=said,
        by=By.TEAM,
        trust=Trust.PROSE,
        origin=Origin.TEAM,
        said_at=min(row.shared_at, at),
        learned_at=at,
    )
