"""The whole store, streamed in an order that does not depend on how it was filled.

Each query takes the project to keep to, or None for all. What is global is part of any project.
"""

from collections.abc import Iterator

from claude_memory.records.claims import Claim
from claude_memory.records.clues import ProjectClue
from claude_memory.records.facts import Fact
from claude_memory.records.messages import Message, Rewind, Title
from claude_memory.records.projects import Link
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store import claims, clues, facts, links, messages
from claude_memory.store.connection import Db

FACTS_AT_ONCE = 200

_WANTED = "(?1 IS NULL OR project_id IN (0, ?1))"
_PLACE = "p.root, p.origin, p.git_dir, p.first_commit"


def projects_in_use(db: Db, project_id: int | None = None) -> list[int]:
    """Those that hold something, or take part in a join or a split."""
    rows = db.execute(
        f"""SELECT id FROM projects p WHERE (?1 IS NULL OR ?1 IN (id, merged_into)) AND (
                merged_into IS NOT NULL
                OR id IN (SELECT merged_into FROM projects)
                OR EXISTS (SELECT 1 FROM links WHERE p.id IN (source, target))
                OR EXISTS (SELECT 1 FROM claims WHERE project_id = p.id)
                OR EXISTS (SELECT 1 FROM sessions WHERE project_id = p.id)
                OR id IN (SELECT project_id FROM messages))
            ORDER BY {_PLACE}""",
        [project_id],
    )
    return [row[0] for row in rows]


def all_links(db: Db, project_id: int | None) -> list[Link]:
    order = {id: number for number, id in enumerate(projects_in_use(db, project_id))}
    wanted = (link for link in links.load(db) if link.source in order and link.target in order)
    return sorted(wanted, key=lambda link: (order[link.source], order[link.target]))


def all_clues(db: Db, project_id: int | None) -> Iterator[ProjectClue]:
    return clues.of_projects(db, projects_in_use(db, project_id))


def all_tombstones(db: Db) -> Iterator[Tombstone]:
    rows = db.execute("SELECT kind, id, at FROM tombstones ORDER BY id, kind")
    return (Tombstone(TombstoneKind(kind), id, at) for kind, id, at in rows)


def all_messages(db: Db, project_id: int | None) -> Iterator[Message]:
    for (key,) in db.execute("SELECT key FROM sessions ORDER BY started_at, id, source"):
        yield from messages.select(
            db,
            """m.session = ?2 AND (?1 IS NULL OR m.project_id = ?1)
               ORDER BY m.at, m.position, m.seq""",
            [project_id, key],
        )


def all_titles(db: Db, project_id: int | None) -> Iterator[Title]:
    rows = db.execute(
        f"""SELECT id, max(title) FROM sessions WHERE title IS NOT NULL AND {_WANTED}
            GROUP BY id ORDER BY id""",
        [project_id],
    )
    return (Title(*row) for row in rows)


def all_rewinds(db: Db, project_id: int | None) -> Iterator[Rewind]:
    rows = db.execute(
        """SELECT session_id, position, at FROM rewinds
           WHERE ?1 IS NULL OR session_id IN (SELECT id FROM sessions WHERE project_id = ?1)
           ORDER BY session_id, position, at""",
        [project_id],
    )
    return (Rewind(*row) for row in rows)


def all_claims(db: Db, project_id: int | None) -> Iterator[Claim]:
    rows = db.execute(
        f"""SELECT {claims.COLUMNS} FROM claims c LEFT JOIN projects p ON p.id = project_id
            WHERE {_WANTED} AND {claims.IS_OWN.format("c.")} ORDER BY c.id, c.action, {_PLACE}""",
        [project_id],
    )
    return map(claims.from_row, rows)


def all_facts(db: Db, project_id: int | None) -> Iterator[list[Fact]]:
    rows = db.execute(
        f"""SELECT {facts.COLUMNS} FROM facts f LEFT JOIN projects p ON p.id = project_id
            WHERE {_WANTED} ORDER BY f.id, {_PLACE}""",
        [project_id],
    )
    while some := rows.fetchmany(FACTS_AT_ONCE):
        yield [facts.from_row(row) for row in some]
