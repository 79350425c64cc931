"""Queries for retention, vacuuming, checkpoints and the integrity check."""

from collections.abc import Iterable
from pathlib import Path

from claude_memory.records.times import Millis
from claude_memory.store import change_log
from claude_memory.store.connection import DamagedStoreError, Db, as_json

PAGES_AT_ONCE = 500


def aged(
    db: Db, seqs: range, routine_before: Millis, history_before: Millis, project_id: int | None
) -> list[str]:
    """Old messages that no claim needs, as its receipt or as the proposal that it accepted."""
    rows = db.execute(
        """SELECT id FROM messages m WHERE seq >= ?1 AND seq < ?2
           AND (?5 IS NULL OR project_id = ?5)
           AND (at < ?4 OR at < ?3 AND tool_kind IN ('read', 'search') AND NOT tool_failed)
           AND NOT EXISTS (SELECT 1 FROM claims WHERE message_id = m.id)
           AND NOT (role = 'assistant' AND EXISTS (SELECT 1 FROM claims WHERE message_id = (
               SELECT id FROM messages WHERE session = m.session AND role != 'tool'
               AND via != 'work' AND (at, seq) > (m.at, m.seq) ORDER BY at, seq LIMIT 1)))""",
        [seqs.start, seqs.stop, routine_before, history_before, project_id],
    )
    return [row[0] for row in rows]


def folders_of(db: Db, project_ids: Iterable[int]) -> dict[str, int]:
    """The roots of these projects and the folders that they were worked on in, with their ids."""
    rows = db.execute(
        """SELECT root, id FROM projects WHERE id IN (SELECT value FROM json_each(?1))
           UNION SELECT path, coalesce(merged_into, id)
           FROM folders JOIN projects ON id = project_id
           WHERE coalesce(merged_into, id) IN (SELECT value FROM json_each(?1))""",
        [as_json(list(project_ids))],
    )
    return dict(map(tuple, rows))


def incremental_vacuum(db: Db) -> bool:
    """Free some pages, and return whether there are more. Call it outside a transaction."""
    before = db.execute("PRAGMA freelist_count").fetchone()[0]
    db.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
    return bool(0 < db.execute("PRAGMA freelist_count").fetchone()[0] < before)


def checkpoint_wal(db: Db, timeout: Millis) -> bool:
    """Checkpoint the write-ahead log. Call it outside a transaction.

    It fails if a reader holds an old snapshot for longer than `timeout`.
    """
    usual = db.execute("PRAGMA busy_timeout").fetchone()[0]
    db.execute(f"PRAGMA busy_timeout = {int(timeout)}")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual}")


def vacuum(db: Db) -> None:
    """Rewrite the whole file. Call it outside a transaction.

    Moving rows can leave copies in a page, which deleting never zeroes.
    """
    db.execute("PRAGMA temp_store = FILE")
    try:
        db.execute("VACUUM")
    finally:
        db.execute("PRAGMA temp_store = MEMORY")
        change_log.attach(db)  # A change of `temp_store` drops its triggers.


def require_intact(db: Db, path: Path) -> None:
    """Check the database's integrity, which reads all of it."""
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise DamagedStoreError(path)
