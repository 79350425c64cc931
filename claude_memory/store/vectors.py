"""The embedding vectors of messages, all from one model, and the checkpoint of making them."""

from collections.abc import Sequence
from typing import NamedTuple

from claude_memory.records.projects import View
from claude_memory.store import state
from claude_memory.store.connection import Db, as_json

_MODEL = "vectors.model"
_DONE = "vectors.done"
"""Every message up to this `seq` has its vector, if it is to have one."""
_WAITING = """FROM messages m WHERE seq > ? AND role != 'tool'
              AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.seq = m.seq)"""


class Packed(NamedTuple):
    """An embedding as it is stored: its sign bits, for a quick first pass, and the vector."""

    signs: bytes
    vector: bytes


def model(db: Db) -> str | None:
    name: str | None = state.get(db, _MODEL)
    return name


def use_model(db: Db, name: str) -> None:
    """Switch to a model and drop the vectors, since those of two models cannot be compared."""
    if model(db) != name:
        db.execute("DELETE FROM vectors")
        state.put(db, _MODEL, name)
        state.remove(db, _DONE)


def waiting(db: Db, limit: int, chars: int) -> dict[int, str]:
    """The start of each of the next messages that need a vector, by `seq`."""
    rows = db.execute(
        f"SELECT seq, substr(text, 1, ?) {_WAITING} ORDER BY seq LIMIT ?",
        [chars, state.get(db, _DONE, 0), limit],
    )
    return dict(map(tuple, rows))


def progress(db: Db, name: str) -> tuple[int, int]:
    """How many messages have a vector from this model, and how many wait for one."""
    talk = db.execute("SELECT count(*) FROM messages WHERE role != 'tool'").fetchone()[0]
    made = db.execute("SELECT count(*) FROM vectors").fetchone()[0] if model(db) == name else 0
    return made, talk - made


def add(db: Db, made: dict[int, Packed]) -> None:
    """Store the vectors of a batch from `waiting`, but for messages that have gone since."""
    db.executemany(
        """INSERT OR REPLACE INTO vectors (seq, project_id, signs, vector)
           SELECT seq, project_id, ?, ? FROM messages WHERE seq = ?""",
        [(*packed, seq) for seq, packed in made.items()],
    )
    skipped = db.execute(
        f"SELECT min(seq) {_WAITING} AND seq < ?", [state.get(db, _DONE, 0), max(made)]
    ).fetchone()[0]
    state.put(db, _DONE, skipped - 1 if skipped else max(made))


def remove(db: Db, seqs: Sequence[int]) -> None:
    """Delete vectors and move the checkpoint back, since a moved message keeps its `seq`."""
    gone = db.execute(
        "DELETE FROM vectors WHERE seq IN (SELECT value FROM json_each(?))", [as_json(seqs)]
    )
    if gone.rowcount:
        state.put(db, _DONE, min(state.get(db, _DONE, 0), min(seqs) - 1))


def all_signs(db: Db, view: View, like: Packed) -> tuple[str, bytes]:
    """The `seq`s, parted by commas, and their signs end to end. Only those of its width."""
    in_view = "true" if view.everything else "project_id = :project"
    seqs, signs = db.execute(
        f"""SELECT group_concat(seq), group_concat(hex(signs), '') FROM vectors
            INDEXED BY vector_signs WHERE {in_view} AND length(signs) = :width""",
        {"project": view.project_id, "width": len(like.signs)},
    ).fetchone()
    return seqs or "", bytes.fromhex(signs or "")


def of_messages(db: Db, seqs: Sequence[int], like: Packed) -> dict[int, bytes]:
    rows = db.execute(
        """SELECT seq, vector FROM vectors
           WHERE seq IN (SELECT value FROM json_each(?)) AND length(vector) = ?""",
        [as_json(seqs), len(like.vector)],
    )
    return dict(map(tuple, rows))
