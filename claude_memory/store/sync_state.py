"""Sync's checkpoint, and its queries. A restore winds the checkpoint back with the change log."""

import os
from collections.abc import Iterable

import msgspec

from claude_memory.store import state
from claude_memory.store.connection import Db, as_json

_NAME = "sync"
_FAILURE = "sync failure"


def new_device_id() -> str:
    return os.urandom(8).hex()


class Peer(msgspec.Struct):
    """Another device, and how far its segments have been read."""

    name: str = ""
    at: int = 0
    cursor: int = 0
    latest: int = 0

    @property
    def lag(self) -> int:
        return max(self.latest - self.cursor, 0)


class Checkpoint(msgspec.Struct):
    """What this device has sent to one remote, and received from it."""

    setup_id: str = ""
    device: str = msgspec.field(default_factory=new_device_id)
    number: int = 0
    """That of the last segment sent."""
    sent_seq: int = 0
    backlog_seq: int = 0
    """Imported records up to here are sent too, since they did not come from this remote."""
    sending: tuple[int, int] | None = None
    """The time and last change of a segment that may or may not have reached the remote."""
    sent_at: int = 0
    """The time in the last segment sent, by which this device knows it for its own."""
    peers: dict[str, Peer] = {}
    copies_read: set[str] = set()
    facts_only: bool = False
    excluded: set[str] = set()
    """With `facts_only`, the settings that chose what to send and receive."""
    purges: str = ""
    scrubbed: set[str] = set()
    """The segments that are known to be free of those `purges`."""
    problems: list[str] = []


def load(db: Db) -> Checkpoint:
    return msgspec.convert(state.get(db, _NAME, {}), Checkpoint)


def save(db: Db, checkpoint: Checkpoint) -> None:
    state.put(db, _NAME, msgspec.to_builtins(checkpoint))


def failure(db: Db, setup_id: str) -> str | None:
    """Why the last exchange with this remote failed, if it did."""
    why: str | None = state.get(db, _FAILURE, {}).get(setup_id)
    return why


def set_failure(db: Db, setup_id: str, why: str | None) -> None:
    state.put(db, _FAILURE, {setup_id: why})


def text_lengths(db: Db, message_ids: Iterable[object]) -> dict[object, int]:
    query = "SELECT id, length(text) FROM messages WHERE id IN (SELECT value FROM json_each(?))"
    return dict(map(tuple, db.execute(query, [as_json(list(message_ids))])))


def turns_read(db: Db, message_ids: Iterable[str | None]) -> list[str]:
    """Those whose reading by a model has replaced the rules' claims."""
    query = """SELECT message_id FROM model_turns
               WHERE replaces_rules AND message_id IN (SELECT value FROM json_each(?))"""
    return [row[0] for row in db.execute(query, [as_json(list(message_ids))])]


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
