"""The claims table. Claims are appended, and never edited."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson

from claude_memory.records.claims import (
    Act,
    By,
    Claim,
    Origin,
    Polarity,
    Scope,
    Statement,
    Trust,
    When,
)
from claude_memory.records.predicates import Family, family_of
from claude_memory.records.times import Millis
from claude_memory.store.connection import Db, as_json, into
from claude_memory.store.messages import REWOUND

COLUMNS = """c.id, c.project_id, c.action, c.act, c.by, c.trust, c.origin, c.said_at, c.learned_at,
    c.message_id, c.session_id, c.branch, c.waiting, c.target, c.statement"""
"""What `from_row` reads, of claims `c`."""
NOT_UNDONE = "c.action NOT IN (SELECT action FROM claims WHERE act = 'undo')"
IS_OWN = "coalesce(json_extract({}statement, '$.author'), '') = ''"
"""Whether a claim or a fact is in no teammate's words. It takes the table's prefix."""
_NOT_REWOUND = f"""NOT (c.session_id IN (SELECT session_id FROM rewinds) AND EXISTS (
    SELECT 1 FROM messages m JOIN sessions s ON s.key = m.session
    WHERE m.id = c.message_id AND {REWOUND}))"""
BY_RULES_ALONE = """c.origin = 'local' AND c.action = '' AND NOT EXISTS (
    SELECT 1 FROM claims other WHERE other.message_id = c.message_id
    AND other.act != 'state' AND other.origin != 'model'
    AND json_extract(other.statement, '$.quote') = json_extract(c.statement, '$.quote'))"""
"""Claims `c` that the rules made and nobody has corrected, which a model's reading replaces."""
_REPLACED = f"""EXISTS (SELECT 1 FROM model_turns t
                        WHERE t.message_id = c.message_id AND t.replaces_rules)
                AND {BY_RULES_ALONE}"""
_STANDING = f"""NOT ({_REPLACED})
    AND ((act != 'state' AND origin != 'model') OR {_NOT_REWOUND} IS NOT 0)"""
_LISTED = "IN (SELECT value FROM json_each(?))"


class Fold(NamedTuple):
    """The key of the claims that are resolved together: one project, one family of predicates."""

    project_id: int
    family: Family


def fold_of(claim: Claim) -> Fold:
    return Fold(claim.project_id, family_of(claim.statement.predicate))


def statement_from_json(text: str) -> Statement:
    fields = orjson.loads(text)
    fields["polarity"], fields["scope"] = Polarity(fields["polarity"]), Scope(fields["scope"])
    fields["when"] = When(**{name: tuple(some) for name, some in fields.get("when", {}).items()})
    return Statement(**fields)


def from_row(row: sqlite3.Row) -> Claim:
    return Claim(
        id=row["id"],
        project_id=row["project_id"],
        statement=statement_from_json(row["statement"]),
        by=By(row["by"]),
        trust=Trust(row["trust"]),
        origin=Origin(row["origin"]),
        said_at=row["said_at"],
        learned_at=row["learned_at"],
        act=Act(row["act"]),
        message_id=row["message_id"],
        session_id=row["session_id"],
        branch=row["branch"],
        action=row["action"],
        waiting=bool(row["waiting"]),
        target=row["target"],
    )


def _to_row(claim: Claim) -> dict[str, object]:
    return {
        "id": claim.id,
        "project_id": claim.project_id,
        "action": claim.action,
        "family": fold_of(claim).family,
        "act": claim.act,
        "by": claim.by,
        "trust": claim.trust,
        "origin": claim.origin,
        "said_at": claim.said_at,
        "learned_at": claim.learned_at,
        "message_id": claim.message_id,
        "session_id": claim.session_id,
        "branch": claim.branch,
        "waiting": claim.waiting,
        "target": claim.target,
        "statement": as_json(claim.statement),
    }


def select(db: Db, condition: str, values: Sequence[object] = ()) -> list[Claim]:
    rows = db.execute(f"SELECT {COLUMNS} FROM claims c WHERE {condition}", values)
    return [from_row(row) for row in rows]


def add(db: Db, claims: Iterable[Claim]) -> list[Claim]:
    """Store the claims that are new, and return them."""
    added = []
    for claim in claims:
        row = _to_row(claim)
        if db.execute(f"INSERT OR IGNORE {into('claims', row)}", row).rowcount:
            added.append(claim)
    return added


def remove(db: Db, claims: Sequence[Claim]) -> set[Fold]:
    db.executemany(
        "DELETE FROM claims WHERE id = ? AND project_id = ? AND action = ?",
        [(claim.id, claim.project_id, claim.action) for claim in claims],
    )
    return set(map(fold_of, claims))


def of_fold(db: Db, fold: Fold) -> list[Claim]:
    """What the resolver needs: the fold's claims, and every undo.

    Left out are what was distilled from a rewound turn, and what a model's reading has replaced.
    """
    standing = select(db, f"project_id = ? AND family = ? AND {_STANDING}", fold)
    return standing + select(db, "act = 'undo'")


def brought_by(db: Db, fold: Fold, added: Sequence[Claim]) -> list[Claim]:
    """The part of `of_fold` that storing these claims can have added, and the undos for it.

    Correcting a claim brings it back if a model's reading had replaced it.
    """
    corrected = [claim.message_id for claim in added if claim.act is not Act.STATE]
    found = select(
        db,
        f"""(id {_LISTED} OR message_id {_LISTED})
            AND +project_id = ? AND family = ? AND {_STANDING}""",
        [as_json([claim.id for claim in added]), as_json(corrected), *fold],
    )
    actions = as_json([claim.action for claim in found])
    return found + select(db, f"act = 'undo' AND action {_LISTED}", [actions])


def all_folds(db: Db, project_id: int | None = None) -> set[Fold]:
    chosen = "true" if project_id is None else "project_id = :project"
    rows = db.execute(
        f"""SELECT project_id, family FROM claims WHERE {chosen}
            UNION SELECT project_id, family FROM facts WHERE {chosen}""",
        {"project": project_id},
    )
    return {Fold(*row) for row in rows}


def by_ids(db: Db, ids: Iterable[str]) -> list[Claim]:
    return select(db, f"id {_LISTED} AND {NOT_UNDONE}", [as_json(list(ids))])


def stating(db: Db, ids: Iterable[str]) -> dict[int, set[str]]:
    """By project, the ids of the statements among `by_ids`. It loads no claim."""
    rows = db.execute(
        f"""SELECT project_id, json_group_array(c.id)
            FROM json_each(?) listed CROSS JOIN claims c ON c.id = listed.value
            WHERE act = 'state' AND {NOT_UNDONE} GROUP BY project_id""",
        [as_json(sorted(ids))],
    )
    return {project_id: set(orjson.loads(found)) for project_id, found in rows}


def of_messages(db: Db, message_ids: Iterable[str]) -> list[Claim]:
    return select(db, f"message_id {_LISTED}", [as_json(list(message_ids))])


def of_sessions(db: Db, session_ids: Iterable[str]) -> list[Claim]:
    return select(db, f"session_id {_LISTED}", [as_json(list(session_ids))])


def with_ids(db: Db, ids: Iterable[str]) -> list[Claim]:
    """The claims with these ids. Unlike `by_ids`, it includes those that were undone."""
    return select(db, f"id {_LISTED}", [as_json(list(ids))])


def targeting(db: Db, ids: Iterable[str]) -> list[Claim]:
    """The claims that repeat, edit or retire one of these receipts."""
    return select(db, f"target != '' AND target {_LISTED}", [as_json(list(ids))])


def built_on(db: Db, sources: Sequence[Claim]) -> list[Claim]:
    """A model's claims that name one of these or repeat its text, with the rest of their changes.

    A new fact that replaced one of these is not built on it.
    """
    ours = "action != '' AND origin = 'model' AND project_id IN (SELECT value FROM json_each(?1))"
    names_one = """(target IN (SELECT value FROM json_each(?2))
        OR json_extract(statement, '$.text') IN (SELECT value FROM json_each(?3)))"""
    columns = zip(*((c.project_id, c.id, c.statement.text) for c in sources), strict=True)
    return select(
        db,
        f"""{ours} AND ({names_one} OR (target != '' AND action IN (
                SELECT action FROM claims WHERE {ours} AND {names_one})))""",
        [as_json(column) for column in columns],
    )


def edits_since(db: Db, since: Millis) -> list[Claim]:
    return select(db, f"action != '' AND act = 'edit' AND said_at >= ? AND {NOT_UNDONE}", [since])


def quoting(db: Db, quotes: Iterable[str]) -> list[Claim]:
    return select(db, f"json_extract(statement, '$.quote') {_LISTED}", [as_json(list(quotes))])


def of_project(db: Db, project_id: int) -> list[Claim]:
    return select(db, "project_id = ?", [project_id])


def of_action(db: Db, action: str) -> list[Claim]:
    return select(db, "action = ? AND action != ''", [action])


def of_origin(db: Db, project_id: int, origin: Origin) -> list[Claim]:
    return select(db, f"project_id = ? AND origin = ? AND {NOT_UNDONE}", [project_id, origin])


def waiting(db: Db) -> list[Claim]:
    return select(db, f"action != '' AND waiting AND {NOT_UNDONE} ORDER BY said_at")


def promotions_after(db: Db, at: Millis) -> set[str]:
    """The action ids of the promotions that were made after `at`."""
    return {c.action for c in select(db, "action != '' AND act = 'promote' AND said_at > ?", [at])}
