"""The facts table: the resolver's output, which can always be rebuilt from the claims."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import orjson

from claude_memory.records.claims import Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.projects import View
from claude_memory.records.times import Millis
from claude_memory.store import lookup
from claude_memory.store.claims import Fold, statement_from_json
from claude_memory.store.connection import Db, as_json, into, qualified


class _Row(NamedTuple):
    """A fact as its table holds it. Parts of the statement are repeated, for the indexes."""

    id: str
    project_id: int
    family: str
    status: str
    trust: int
    valid_from: Millis
    valid_to: Millis | None
    active_from: Millis | None
    last_said: Millis
    expires_at: Millis | None
    superseded_by: str | None
    disputes: str | None
    slot: str
    subject: str
    predicate: str
    object: str
    text: str
    replaces: str
    statement: str
    claim_ids: str
    sessions: int
    private: bool


_FOLDED = qualified("f", _Row._fields)
COLUMNS = f"{_FOLDED}, f.outdated"
"""What `from_row` reads, of facts `f`."""

# The one statement of the rule that a project's fact hides a global one: it does so if it fills
# the same slot, or says that it replaces the global fact's object. A teammate's hides none.
_IN_VIEW = """f.project_id IN (0, :project) AND NOT (
    f.project_id = 0 AND :project != 0 AND f.status IN ('active', 'disputed') AND (
    EXISTS (SELECT 1 FROM {by_slot}
            WHERE own.slot = f.slot AND own.project_id = :project AND own.status = 'active'
            AND coalesce(json_extract(own.statement, '$.author'), '') = '')
    OR EXISTS (SELECT 1 FROM {that_replace}
               WHERE own.project_id = :project AND own.status = 'active' AND own.replaces != ''
               AND json_extract(f.statement, '$.polarity') = 'positive'
               AND instr(' ' || lower(f.object) || ' ', ' ' || lower(own.replaces) || ' '))))"""


def in_view(view: View) -> str:
    """A condition on facts `f`, given `:project`. A project's own fact hides a global rival."""
    if view.everything:
        return "true"
    return _IN_VIEW.format(
        by_slot="facts own INDEXED BY facts_by_slot",
        that_replace="facts own INDEXED BY facts_that_replace",
    )


def visible_among(db: Db, view: View, given: Sequence[Fact]) -> list[Fact]:
    """Those that the view would show if these were the stored facts, as for a past time."""
    if view.everything:
        return list(given)
    rows = db.execute(
        f"""WITH given AS MATERIALIZED (
                SELECT key AS position,
                       json_extract(value, '$.project_id') AS project_id,
                       json_extract(value, '$.status') AS status,
                       json_extract(value, '$.slot') AS slot,
                       json_extract(value, '$.statement') AS statement,
                       json_extract(value, '$.statement.object') AS object,
                       json_extract(value, '$.statement.replaces') AS replaces
                FROM json_each(:facts))
            SELECT position FROM given f
            WHERE {_IN_VIEW.format(by_slot="given own", that_replace="given own")}
            ORDER BY position""",
        {"project": view.project_id, "facts": as_json(given)},
    )
    return [given[position] for (position,) in rows]


def from_row(row: sqlite3.Row) -> Fact:
    return Fact(
        id=row["id"],
        project_id=row["project_id"],
        statement=statement_from_json(row["statement"]),
        status=Status(row["status"]),
        trust=Trust(row["trust"]),
        valid_from=row["valid_from"],
        valid_to=row["valid_to"],
        active_from=row["active_from"],
        last_said=row["last_said"],
        expires_at=row["expires_at"],
        superseded_by=row["superseded_by"],
        disputes=row["disputes"],
        slot=row["slot"],
        claim_ids=tuple(orjson.loads(row["claim_ids"])),
        sessions=row["sessions"],
        private=bool(row["private"]),
        outdated=row["outdated"],
    )


def select(db: Db, condition: str, values: Sequence[object] | Mapping[str, object]) -> list[Fact]:
    rows = db.execute(f"SELECT {COLUMNS} FROM facts f WHERE {condition}", values)
    return [from_row(row) for row in rows]


def visible(
    db: Db, view: View, statuses: Iterable[Status], limit: int = -1, offset: int = 0
) -> list[Fact]:
    """The view's facts with these statuses, most recently said first."""
    return select(
        db,
        f"""{in_view(view)} AND status IN (SELECT value FROM json_each(:statuses))
            ORDER BY last_said DESC, id LIMIT :limit OFFSET :offset""",
        {
            "project": view.project_id,
            "statuses": as_json(list(statuses)),
            "limit": limit,
            "offset": offset,
        },
    )


def count(db: Db, view: View) -> dict[Status, int]:
    rows = db.execute(
        f"SELECT status, count(*) FROM facts f WHERE {in_view(view)} GROUP BY status",
        {"project": view.project_id},
    )
    return dict.fromkeys(Status, 0) | {Status(status): number for status, number in rows}


def count_by_project(db: Db) -> dict[int, int]:
    """The active facts of each project that has facts of any status."""
    rows = db.execute("SELECT project_id, sum(status = 'active') FROM facts GROUP BY project_id")
    return dict(map(tuple, rows))


def changed_since(db: Db, view: View, since: Millis) -> list[Fact]:
    return select(
        db,
        f"""{in_view(view)}
            AND (valid_from >= :since OR active_from >= :since OR valid_to >= :since)""",
        {"project": view.project_id, "since": since},
    )


def with_claims(db: Db, view: View, claim_ids: Collection[str]) -> list[Fact]:
    """The facts in view that have any of these claims."""
    if not claim_ids:
        return []
    return select(
        db,
        f"""{in_view(view)} AND EXISTS (SELECT 1 FROM json_each(f.claim_ids)
                                        WHERE value IN (SELECT value FROM json_each(:ids)))""",
        {"project": view.project_id, "ids": as_json(list(claim_ids))},
    )


def by_ids(db: Db, ids: Iterable[str]) -> list[Fact]:
    return select(db, "id IN (SELECT value FROM json_each(?))", [as_json(list(ids))])


def find(db: Db, prefix: str) -> Fact | None:
    """The fact whose id, or the id of any of whose claims, starts with `prefix`."""
    start, end = lookup.id_range(prefix.lower())
    found = select(db, "id >= ? AND id < ? LIMIT 6", [start, end]) or select(
        db, "instr(claim_ids, ?) LIMIT 6", [f'"{start}']
    )
    return found[0] if lookup.only_one(prefix, [fact.id for fact in found], "fact") else None


def replaced_by(db: Db, fact_id: str) -> list[Fact]:
    return select(db, "superseded_by = ? ORDER BY valid_from", [fact_id])


def disputing(db: Db, ids: Iterable[str]) -> list[Fact]:
    return select(
        db,
        "disputes IN (SELECT value FROM json_each(?)) ORDER BY valid_from",
        [as_json(list(ids))],
    )


def of_slot(db: Db, fact: Fact) -> list[Fact]:
    return select(
        db, "slot = ? AND project_id = ? ORDER BY valid_from", [fact.slot, fact.project_id]
    )


def of_fold(db: Db, fold: Fold) -> list[Fact]:
    return select(db, "project_id = ? AND family = ?", fold)


def of_project(db: Db, project_id: int, status: Status) -> list[Fact]:
    return select(db, "project_id = ? AND status = ? ORDER BY id", [project_id, status.value])


def outdated(db: Db, view: View) -> list[Fact]:
    return select(db, f"outdated != '' AND {in_view(view)}", {"project": view.project_id})


def mark_outdated(db: Db, reasons: Iterable[tuple[Fact, str]]) -> None:
    """A fact that has changed since it was read is left alone."""
    db.executemany(
        "UPDATE facts SET outdated = ? WHERE id = ? AND project_id = ? AND claim_ids = ?",
        [
            (reason, fact.id, fact.project_id, as_json(fact.claim_ids))
            for fact, reason in reasons
            if reason != fact.outdated
        ],
    )


def folds_due(db: Db, at: Millis) -> set[Fold]:
    rows = db.execute("SELECT DISTINCT project_id, family FROM facts WHERE expires_at <= ?", [at])
    return {Fold(*row) for row in rows}


def replace_fold(
    db: Db, fold: Fold, facts: Iterable[Fact], among: Collection[str] | None = None
) -> bool:
    """Put these in the place of the fold's facts, or of those with the ids `among`.

    Only the rows that differ are written, and it returns whether any did. A changed fact is
    deleted and inserted, never updated.
    """
    listed = "true" if among is None else "id IN (SELECT value FROM json_each(:ids))"
    rows = db.execute(
        f"""SELECT {_FOLDED} FROM facts f
            WHERE {listed} AND project_id = :project_id AND family = :family""",
        fold._asdict() | {"ids": as_json(list(among or ()))},
    )
    stored = set(map(_Row._make, rows))
    wanted = [_to_row(fact, fold) for fact in facts]
    db.executemany(
        "DELETE FROM facts WHERE id = ? AND project_id = ?",
        [(row.id, row.project_id) for row in stored.difference(wanted)],
    )
    db.executemany(
        f"INSERT {into('facts', _Row._fields)}",
        [row._asdict() for row in wanted if row not in stored],
    )
    return stored != set(wanted)


def _to_row(fact: Fact, fold: Fold) -> _Row:
    said = fact.statement
    return _Row(
        id=fact.id,
        project_id=fold.project_id,
        family=fold.family,
        status=fact.status.value,
        trust=fact.trust.value,
        valid_from=fact.valid_from,
        valid_to=fact.valid_to,
        active_from=fact.active_from,
        last_said=fact.last_said,
        expires_at=fact.expires_at,
        superseded_by=fact.superseded_by,
        disputes=fact.disputes,
        slot=fact.slot,
        subject=said.subject,
        predicate=said.predicate,
        object=said.object,
        text=said.text,
        replaces=said.replaces,
        statement=as_json(said),
        claim_ids=as_json(fact.claim_ids),
        sessions=fact.sessions,
        private=fact.private,
    )
