"""Reads the service's log, across rotations."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from claude_memory.cli.output import dim, say, styled
from claude_memory.records.text import Json

POLL_SECONDS = 0.2

_LEVEL_COLORS = {"warning": "yellow", "error": "red"}


def latest_events(path: Path, count: int) -> list[Json]:
    lines = [line for file in (Path(f"{path}.1"), path) for line in _from(file, 0).splitlines()]
    return [_event(line) for line in lines[max(len(lines) - count, 0) :]]


def new_events(path: Path) -> Iterator[Json]:
    """Those written from now on, without end."""

    def since(offset: int) -> Iterator[Json]:
        while True:
            if _size(path) < offset:
                yield from map(_event, _from(Path(f"{path}.1"), offset).splitlines())
                offset = 0
            whole_lines = b"".join(_from(path, offset).rpartition(b"\n")[:2])
            offset += len(whole_lines)
            yield from map(_event, whole_lines.splitlines())
            time.sleep(POLL_SECONDS)

    return since(_size(path))


def show_event(event: Json) -> None:
    fields = (f"{k}={v}" for k, v in event.items() if k not in ("timestamp", "level", "event"))
    name = styled(event["event"], _LEVEL_COLORS.get(event.get("level", "")), bold=True)
    say(dim(event.get("timestamp", "")[:19].replace("T", " ")), name, *fields)


def _event(line: bytes) -> Json:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return {"event": "(a damaged line)"}


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _from(path: Path, offset: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read()
    except FileNotFoundError:
        return b""
