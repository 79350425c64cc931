"""Projects, and the folders that have been seen to belong to each."""

from collections.abc import Iterable
from dataclasses import astuple

from claude_memory.records.projects import Project, RepoLocation
from claude_memory.store import state
from claude_memory.store.connection import Db, as_json, into
from claude_memory.store.moves import Move

_COLUMNS = ("id", "root", "git_dir", "origin", "first_commit", "merged_into", "missing")


def load(db: Db) -> dict[int, Project]:
    """Every project by id, those that were merged into another too."""
    rows = db.execute(f"SELECT {', '.join(_COLUMNS)} FROM projects ORDER BY id")
    return {row[0]: Project(row[0], RepoLocation(*row[1:5]), row[5], bool(row[6])) for row in rows}


def roots(db: Db) -> dict[int, str]:
    return dict(map(tuple, db.execute("SELECT id, root FROM projects")))


def merged(db: Db) -> dict[int, int]:
    rows = db.execute("SELECT id, merged_into FROM projects WHERE merged_into IS NOT NULL")
    return dict(map(tuple, rows))


def of_folder(db: Db, folder: str) -> int | None:
    row = db.execute("SELECT project_id FROM folders WHERE path = ?", [folder]).fetchone()
    return int(row[0]) if row else None


def add(db: Db, place: RepoLocation, merged_into: int | None = None) -> Project:
    row = db.execute(
        """INSERT INTO projects (root, git_dir, origin, first_commit, merged_into)
           VALUES (?, ?, ?, ?, ?) RETURNING id""",
        [*astuple(place), merged_into],
    ).fetchone()
    state.put(db, state.JOINS_OUTDATED, True)
    return Project(row[0], place, merged_into)


def update(db: Db, project: Project) -> None:
    """Store where a project is now."""
    db.execute(
        """UPDATE projects SET root = ?, git_dir = ?, origin = ?, first_commit = ?, missing = ?
           WHERE id = ?""",
        [*astuple(project.place), project.missing, project.id],
    )
    state.put(db, state.JOINS_OUTDATED, True)


def remember_folder(db: Db, folder: str, project_id: int) -> None:
    db.execute(
        "INSERT OR REPLACE INTO folders (path, project_id) VALUES (?, ?)", [folder, project_id]
    )


def move_parts(db: Db, move: Move) -> None:
    """Point projects at their new holder."""
    db.execute(
        """UPDATE projects SET merged_into = nullif(:target, id)
           WHERE id IN (SELECT value FROM json_each(:parts))""",
        move.values,
    )


def folders_of(db: Db, project_id: int) -> list[str]:
    """The roots of a project and of those that have joined it, and the folders seen in them."""
    rows = db.execute(
        """SELECT path FROM folders JOIN projects ON id = project_id WHERE ?1 IN (id, merged_into)
           UNION SELECT root FROM projects WHERE ?1 IN (id, merged_into)""",
        [project_id],
    )
    return [row[0] for row in rows]


def remove_projects(db: Db, ids: Iterable[int]) -> None:
    """Delete projects, which must hold nothing."""
    listed = [as_json(list(ids))]
    for table, column in (("folders", "project_id"), ("clues", "project_id"), ("projects", "id")):
        db.execute(
            f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", listed
        )


def copy_all(db: Db, target: Db) -> None:
    """Copy the projects, with their folders, clues and links, into an empty store."""
    for table, columns in (
        ("projects", _COLUMNS),
        ("clues", ("project_id", "kind", "digest")),
        ("links", ("source", "target", "joined", "at")),
        ("folders", ("path", "project_id")),
    ):
        rows = db.execute(f"SELECT {', '.join(columns)} FROM {table}")
        target.executemany(f"INSERT {into(table, columns)}", map(dict, rows))
