"""The pauses of single sessions, in a small file for each session.

They are kept outside the database so that a hook can write one at once, whatever state the
service and the database are in, and so that a restore leaves them alone.
"""

from pathlib import Path

import orjson

from claude_memory.errors import UserError
from claude_memory.files.disk import replace_file
from claude_memory.paths import make_private_folder
from claude_memory.records.ids import derive_id
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause


def of_session(data: Path, session_id: str) -> list[Pause]:
    path = _path(data, session_id)
    try:
        return [Pause(**fields) for fields in orjson.loads(path.read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise UserError(f"{path} is damaged: delete it, and pause the session again") from error


def is_paused(data: Path, session_id: str) -> bool:
    return any(pause.end is None for pause in of_session(data, session_id))


def start(data: Path, session_id: str, at: Millis) -> Pause:
    """Pause the session unless it is paused, and return its open pause."""
    pauses = of_session(data, session_id)
    if not pauses or pauses[-1].end is not None:
        pauses.append(Pause(at))
        _save(data, session_id, pauses)
    return pauses[-1]


def end(data: Path, session_id: str, at: Millis) -> bool:
    """End the session's pause. Returns whether it had one."""
    if was_paused := is_paused(data, session_id):
        *earlier, last = of_session(data, session_id)
        _save(data, session_id, [*earlier, Pause(last.start, max(last.start, at))])
    return was_paused


def _save(data: Path, session_id: str, pauses: list[Pause]) -> None:
    path = _path(data, session_id)
    make_private_folder(data)
    make_private_folder(path.parent)
    replace_file(path, orjson.dumps(pauses), 0o600)


def _path(data: Path, session_id: str) -> Path:
    return data / "paused-sessions" / f"{derive_id(session_id)}.json"
