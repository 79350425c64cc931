"""Lookup of a record by a prefix of its id."""

from collections.abc import Sequence

from claude_memory.errors import UserError

SHOWN = 5


def id_range(prefix: str) -> tuple[str, str]:
    """Bounds for `id >= ? AND id < ?`."""
    start = prefix.strip()
    if not start:
        raise UserError("an id is needed")
    return start, start + "\U0010ffff"


def only_one(prefix: str, ids: Sequence[str], kind: str) -> str | None:
    distinct = list(dict.fromkeys(ids))
    if prefix in distinct:
        return prefix
    if len(distinct) > 1:
        shown = ", ".join(distinct[:SHOWN])
        raise UserError(f"{prefix!r} is ambiguous: more than one {kind} starts so ({shown})")
    return distinct[0] if distinct else None
