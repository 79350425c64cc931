"""The word index over messages."""

from collections.abc import Sequence

from claude_memory.records.evidence import Message
from claude_memory.store.connection import Db, as_json

SEQ_BITS = 36


def add(db: Db, messages: Sequence[tuple[int, Message]]) -> None:
    """Index these messages, each given with its `seq`."""
    db.execute(
        "INSERT INTO message_words (rowid, words) SELECT value ->> 0, value ->> 1 FROM json_each(?)",
        [_rows(messages)],
    )


def remove(db: Db, messages: Sequence[tuple[int, Message]]) -> None:
    """Take these messages, exactly as they were added, out of every index."""
    db.execute(
        """INSERT INTO message_words (message_words, rowid, words)
           SELECT 'delete', value ->> 0, value ->> 1 FROM json_each(?)""",
        [_rows(messages)],
    )


def merge_step(db: Db) -> bool:
    """Do a few milliseconds of index merging, and say whether there is more to do."""
    before = db.total_changes
    db.execute("INSERT INTO message_words (message_words, rank) VALUES ('merge', 200)")
    return db.total_changes - before > 1


def erase_removed(db: Db) -> None:
    """Rewrite every index, so that no word of a removed message or fact stays in it."""
    db.execute("INSERT INTO message_words (message_words) VALUES ('optimize')")


def _rows(messages: Sequence[tuple[int, Message]]) -> str:
    return as_json(sorted((m.project_id << SEQ_BITS | seq, m.text) for seq, m in messages))
