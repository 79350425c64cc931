"""Sync's checkpoint, and its queries. A restore winds the checkpoint back with the change log."""

import os
from collections.abc import Iterable

import msgspec

from claude_memory.store import state
from claude_memory.store.connection import Db, as_json

_NAME = "sync"


def new_device_id() -> str:
    return os.urandom(8).hex()


class Peer(msgspec.Struct):
    """Another device, and how far its segments have been read."""

    name: str = ""
    at: int = 0
    cursor: int = 0
    latest: int = 0


class Checkpoint(msgspec.Struct):
    """What this device has sent to one remote, and received from it."""

    setup_id: str = ""
    device: str = msgspec.field(default_factory=new_device_id)
    number: int = 0
    """That of the last segment sent."""
    sent_seq: int = 0
    backlog_seq: int = 0
    """Imported records up to here are sent too, since they did not come from this remote."""
    sending: tuple[str, int] | None = None
    """The digest and last change of a segment that may or may not have reached the remote."""
    sent_at: int = 0
    peers: dict[str, Peer] = {}
    copies_read: set[str] = set()
    selection: str = ""
    """The settings that chose what to send and receive."""
    scrubbed: str = ""
    """The purges that the remote's segments are known to be free of."""
    problems: list[str] = []


def load(db: Db) -> Checkpoint:
    return msgspec.convert(state.get(db, _NAME, {}), Checkpoint)


def save(db: Db, checkpoint: Checkpoint) -> None:
    state.put(db, _NAME, msgspec.to_builtins(checkpoint))


def unsent(db: Db, checkpoint: Checkpoint) -> int:
    query = "SELECT count(*) FROM changes WHERE seq > ? AND (NOT imported OR seq <= ?)"
    return int(db.execute(query, [checkpoint.sent_seq, checkpoint.backlog_seq]).fetchone()[0])


def purge_stamp(db: Db) -> str:
    """A text that changes with every purge, and is empty before the first."""
    query = "SELECT count(*), total(at) FROM tombstones WHERE kind != 'aged'"
    count, times = db.execute(query).fetchone()
    return f"{count} {times}" if count else ""


def sessions_in(db: Db, project_ids: Iterable[int]) -> set[str]:
    query = "SELECT id FROM sessions WHERE project_id IN (SELECT value FROM json_each(?))"
    return {row[0] for row in db.execute(query, [as_json(list(project_ids))])}
