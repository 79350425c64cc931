"""The word index over messages.

A rowid holds, from its high bits down: the project, so that one project is one range; the message's
`seq`; whether it is routine; and its size. A first ranking then needs nothing but the rowids.
"""

from collections.abc import Sequence

from claude_memory.records.messages import Message
from claude_memory.records.projects import View
from claude_memory.store import vectors
from claude_memory.store.connection import Db, as_json
from claude_memory.store.tokenize import NO_WORDS, Words, indexed

SIZE_MASK = 0b011111
"""Twice the base-2 logarithm of the text's length."""
ROUTINE_BIT = 0b100000
SEQ_SHIFT = 6
SEQ_MASK = 2**36 - 1
PROJECT_SHIFT = 42

MATCHING_SEQS = f"""SELECT rowid >> {SEQ_SHIFT} & {SEQ_MASK} FROM message_words
                    WHERE message_words MATCH :match AND rowid BETWEEN :first AND :last"""
"""A subquery that takes the values of `matching`."""


def add(db: Db, messages: Sequence[tuple[int, Message]], words: Words = NO_WORDS) -> None:
    """Index these messages, each given with its `seq`."""
    db.execute(
        """INSERT INTO message_words (rowid, words)
           SELECT CAST(key AS INTEGER), value FROM json_each(?)""",
        [_rows(messages, words)],
    )
    _count(db, messages, +1)


def remove(db: Db, messages: Sequence[tuple[int, Message]]) -> None:
    """Take these messages, exactly as they were added, out of every index."""
    db.execute(
        """INSERT INTO message_words (message_words, rowid, words)
           SELECT 'delete', CAST(key AS INTEGER), value FROM json_each(?)""",
        [_rows(messages, NO_WORDS)],
    )
    _count(db, messages, -1)
    vectors.remove(db, [seq for seq, _ in messages])


def merge_step(db: Db) -> bool:
    """Do a few milliseconds of index merging, and say whether there is more to do."""
    before = db.total_changes
    db.execute("INSERT INTO message_words (message_words, rank) VALUES ('merge', 200)")
    return db.total_changes - before > 1


def erase_removed(db: Db) -> None:
    """Rewrite the index, so that no word of a removed message stays in it. Facts have no index."""
    db.execute("INSERT INTO message_words (message_words) VALUES ('optimize')")


def is_routine(message: Message) -> bool:
    return message.tool is not None and not message.tool.failed


def matching(view: View, expression: str) -> dict[str, object]:
    first = 0 if view.everything else view.project_id << PROJECT_SHIFT
    last = 2**63 - 1 if view.everything else first + (1 << PROJECT_SHIFT) - 1
    return {"match": expression, "first": first, "last": last}


def postings(db: Db, view: View, expression: str, limit: int = -1) -> str:
    """The rowids that match, less their project, parted by commas: far quicker than a row each.

    With a `limit`, the last so many, from the end.
    """
    in_view = "" if view.everything else "AND rowid BETWEEN :first AND :last"
    found = f"SELECT rowid FROM message_words WHERE message_words MATCH :match {in_view}"
    last = "ORDER BY rowid DESC LIMIT :limit" if limit >= 0 else ""
    row = db.execute(
        f"SELECT group_concat(rowid & {2**PROJECT_SHIFT - 1}) FROM ({found} {last})",
        matching(view, expression) | {"limit": limit},
    ).fetchone()
    return row[0] or ""


def oldest(db: Db, view: View, expression: str) -> int:
    """The `seq` of the first message that matches."""
    query = f"{MATCHING_SEQS} ORDER BY rowid LIMIT 1"
    return int(db.execute(query, matching(view, expression)).fetchone()[0])


def totals(db: Db, view: View) -> tuple[int, int]:
    """The number of messages that are not routine, and of their characters."""
    messages, chars = db.execute(
        "SELECT total(messages), total(chars) FROM search_totals WHERE ? OR project_id = ?",
        [view.everything, view.project_id],
    ).fetchone()
    return int(messages), int(chars)


def size_class(text: str) -> int:
    return min((len(text) ** 2).bit_length(), SIZE_MASK)


def _rows(messages: Sequence[tuple[int, Message]], words: Words) -> str:
    # In rising order, or SQLite starts a new segment at each step down.
    rows = sorted((_rowid(seq, m), m.text) for seq, m in messages)
    return as_json({str(rowid): words.get(text) or indexed(text) for rowid, text in rows})


def _rowid(seq: int, message: Message) -> int:
    routine = ROUTINE_BIT if is_routine(message) else 0
    return (
        message.project_id << PROJECT_SHIFT | seq << SEQ_SHIFT | routine | size_class(message.text)
    )


def _count(db: Db, messages: Sequence[tuple[int, Message]], sign: int) -> None:
    sizes = [(m.project_id, len(m.text)) for _, m in messages if not is_routine(m)]
    db.execute(
        """INSERT INTO search_totals (project_id, messages, chars)
           SELECT json_extract(value, '$[0]'), ?1 * count(*), ?1 * sum(json_extract(value, '$[1]'))
           FROM json_each(?2) GROUP BY 1
           ON CONFLICT DO UPDATE SET messages = messages + excluded.messages,
                                     chars = chars + excluded.chars""",
        [sign, as_json(sizes)],
    )
