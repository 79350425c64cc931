"""Changes who a stored message is credited to."""

from collections.abc import Iterable

from claude_memory.records.messages import Message
from claude_memory.store.connection import Db


def overwrite(db: Db, corrected: Iterable[Message]) -> None:
    """Store each message's `role` and `via`. The search index holds neither."""
    db.executemany(
        "UPDATE messages SET role = ?, via = ? WHERE id = ?",
        [(str(message.role), str(message.via), message.id) for message in corrected],
    )
