"""The pauses table, and a copy of it in a file that outlasts damage to the database."""

from pathlib import Path

import orjson

from claude_memory.paths import open_private
from claude_memory.records.tombstones import Pause
from claude_memory.store.connection import Db, StoreError

_NAME = "pauses.json"


def save_copy(db: Db, data: Path) -> None:
    draft = data / f"{_NAME}.partial"
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(orjson.dumps(all_pauses(db)))
        draft.replace(data / _NAME)
    except OSError as error:
        raise StoreError(f"cannot write in {data}: {error.strerror}") from error


def load_copy(data: Path) -> list[Pause]:
    try:
        return [Pause(**fields) for fields in orjson.loads((data / _NAME).read_bytes())]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, TypeError) as error:
        raise StoreError(f"{data / _NAME} cannot be read: delete it, and try again") from error


def all_pauses(db: Db) -> list[Pause]:
    return [Pause(*row) for row in db.execute("SELECT start, end FROM pauses ORDER BY start")]


def open_pause(db: Db) -> Pause | None:
    return next((pause for pause in all_pauses(db) if pause.end is None), None)


def put_pause(db: Db, pause: Pause) -> None:
    db.execute("INSERT OR REPLACE INTO pauses (start, end) VALUES (?, ?)", [pause.start, pause.end])
