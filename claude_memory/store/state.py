"""A key-value table for small state, such as the checkpoints of background work."""

from typing import Any

import orjson

from claude_memory.store.connection import Db, as_json

SNAPSHOTS = "snapshots"
"""Which snapshots this profile has published."""
PUBLISHED_LINES = "published lines"
"""A digest of each fact that it has put in one."""
POSTPONED_FOLDS = "postponed folds"
"""The folds whose facts lag behind their claims."""
FACTS_REVISION = "facts revision"
"""A number that rises whenever a fold's facts change."""
JOINS_OUTDATED = "joins outdated"
"""Set to true when a project, clue or link has changed since the projects were last grouped."""
LAST_ASK = "last ask"
"""The last questions and answers of `ask`, for a follow-up. Any erasure drops them."""
UNSCRUBBED = "unscrubbed"
"""Set to true along with a purge, so that one that was cut short is finished later. The scrub
keeps its stage in it."""


def get(db: Db, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM marks WHERE name = ?", [name]).fetchone()
    return orjson.loads(row[0]) if row else default


def put(db: Db, name: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO marks (name, value) VALUES (?, ?)", [name, as_json(value)])


def remove(db: Db, name: str) -> None:
    db.execute("DELETE FROM marks WHERE name = ?", [name])
