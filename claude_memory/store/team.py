"""Queries on the local store for a team: teammates' claims, and what the person has shared."""

from collections.abc import Iterable

from claude_memory.records.claims import Claim
from claude_memory.records.times import Millis
from claude_memory.store import claims
from claude_memory.store.connection import Db, as_json

# Spelled as in the index claims_of_team, or SQLite does not use it.
_OF_TEAM = "claims INDEXED BY claims_of_team WHERE (origin = 'team' OR act = 'share')"


def received(db: Db) -> set[tuple[int, str, bool]]:
    """The project and id of each teammate's claim, and whether it is held for review."""
    query = f"""SELECT project_id, id, json_extract(statement, '$.proposed')
                FROM {_OF_TEAM} AND origin = 'team'"""
    return {(project, id, bool(held)) for project, id, held in db.execute(query)}


def share_marks(db: Db, project_id: int) -> list[str]:
    """The ids of the project's `SHARE` claims."""
    query = f"SELECT id FROM {_OF_TEAM} AND act = 'share' AND project_id = ?"
    return [id for (id,) in db.execute(query, [project_id])]


def requests_about(db: Db, stated: Iterable[Claim]) -> list[Claim]:
    """Agents' requests that repeat these claims, whether or not they still wait."""
    quotes = {claim.statement.quote for claim in stated}
    return [c for c in claims.select(db, "action != '' AND waiting") if c.statement.quote in quotes]


def purged_at(db: Db, ids: Iterable[str]) -> dict[str, Millis]:
    """When each of these claims or messages was purged, if it was."""
    query = """SELECT id, at FROM tombstones
               WHERE id IN (SELECT value FROM json_each(?)) AND kind IN ('claim', 'message')"""
    return dict(map(tuple, db.execute(query, [as_json(list(ids))])))
