"""What the audit asks of the store."""

from claude_memory.store.connection import Db


def folders_of(db: Db, project_id: int) -> list[str]:
    """The folders that were seen to belong to a project, and the roots of those merged into it."""
    rows = db.execute(
        """SELECT path FROM folders WHERE project_id = ?1
           UNION SELECT root FROM projects WHERE ?1 IN (id, merged_into)""",
        [project_id],
    )
    return [row[0] for row in rows]
