"""A copy of the pauses outside the database, so that they outlast damage to it."""

from pathlib import Path

import orjson

from claude_memory.folders import open_private
from claude_memory.records.evidence import Pause
from claude_memory.store import tombstones
from claude_memory.store.connection import Db, StoreError

_NAME = "pauses.json"


def save(db: Db, data: Path) -> None:
    draft = data / f"{_NAME}.partial"
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(orjson.dumps(tombstones.pauses(db)))
        draft.replace(data / _NAME)
    except OSError as error:
        raise StoreError(f"cannot write in {data}: {error.strerror}") from error


def load(data: Path) -> list[Pause]:
    try:
        return [Pause(**fields) for fields in orjson.loads((data / _NAME).read_bytes())]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, TypeError) as error:
        raise StoreError(f"{data / _NAME} cannot be read: delete it, and try again") from error
