"""Projects, and the folders that have been seen to belong to each."""

from collections.abc import Iterable
from dataclasses import astuple

from claude_memory.records.projects import Project, RepoLocation
from claude_memory.store.connection import Db, as_json, into


def load(db: Db) -> dict[int, Project]:
    """Every project by id, those that were merged into another too."""
    rows = db.execute("SELECT id, root, git_dir, origin, first_commit, merged_into FROM projects")
    return {row[0]: Project(row[0], RepoLocation(*row[1:5]), row[5]) for row in rows}


def roots(db: Db) -> dict[int, str]:
    return dict(map(tuple, db.execute("SELECT id, root FROM projects")))


def merged(db: Db) -> dict[int, int]:
    rows = db.execute("SELECT id, merged_into FROM projects WHERE merged_into IS NOT NULL")
    return dict(map(tuple, rows))


def of_folder(db: Db, folder: str) -> int | None:
    row = db.execute("SELECT project_id FROM folders WHERE path = ?", [folder]).fetchone()
    return int(row[0]) if row else None


def add(db: Db, place: RepoLocation) -> Project:
    row = db.execute(
        """INSERT INTO projects (root, git_dir, origin, first_commit)
           VALUES (?, ?, ?, ?) RETURNING id""",
        astuple(place),
    ).fetchone()
    return Project(row[0], place)


def move(db: Db, project_id: int, place: RepoLocation) -> None:
    db.execute(
        "UPDATE projects SET root = ?, git_dir = ?, origin = ?, first_commit = ? WHERE id = ?",
        [*astuple(place), project_id],
    )


def remember_folder(db: Db, folder: str, project_id: int) -> None:
    db.execute(
        "INSERT OR REPLACE INTO folders (path, project_id) VALUES (?, ?)", [folder, project_id]
    )


def mark_merged(db: Db, source: int, target: int) -> None:
    """Point a project and its folders at another. Its row stays, so that it is still recognised."""
    names = {"source": source, "target": target}
    db.execute("UPDATE folders SET project_id = :target WHERE project_id = :source", names)
    db.execute("DELETE FROM facts WHERE project_id = :source", names)
    db.execute(
        "UPDATE projects SET merged_into = :target WHERE :source IN (id, merged_into)", names
    )


def folders_of(db: Db, project_id: int) -> list[str]:
    """The folders that were seen to belong to a project, and the roots of those merged into it."""
    rows = db.execute(
        """SELECT path FROM folders WHERE project_id = ?1
           UNION SELECT root FROM projects WHERE ?1 IN (id, merged_into)""",
        [project_id],
    )
    return [row[0] for row in rows]


def remove_projects(db: Db, ids: Iterable[int]) -> None:
    """Delete projects, which must hold nothing."""
    listed = [as_json(list(ids))]
    db.execute("DELETE FROM folders WHERE project_id IN (SELECT value FROM json_each(?))", listed)
    db.execute("DELETE FROM projects WHERE id IN (SELECT value FROM json_each(?))", listed)


def copy_all(db: Db, target: Db) -> None:
    """Copy the projects and their folders into an empty store."""
    for table, columns in (
        ("projects", ("id", "root", "git_dir", "origin", "first_commit", "merged_into")),
        ("folders", ("path", "project_id")),
    ):
        rows = db.execute(f"SELECT {', '.join(columns)} FROM {table}")
        target.executemany(f"INSERT {into(table, columns)}", map(dict, rows))
