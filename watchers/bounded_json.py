"""Decodes untrusted JSON in bounded memory.

A limit on bytes is not enough: the three of `{},` become some ninety in Python.
"""

import orjson

MAX_VALUES = 1_000_000
"""In one document, keys included."""

_CHUNK = 1 << 20


class TooManyValuesError(ValueError):
    """A JSON document has too many values, and was refused before it was decoded."""


def decode_json(data: bytes) -> object:
    """Raises ValueError."""
    if may_have_too_many_values(data) and _count_values(data) > MAX_VALUES:
        raise TooManyValuesError(f"it holds more than {MAX_VALUES:,} values")
    return orjson.loads(data)


def may_have_too_many_values(data: bytes) -> bool:
    """A quick upper bound, which also holds for damaged JSON."""
    return len(data) > MAX_VALUES and _count_marks(data) > MAX_VALUES


def _count_values(data: bytes) -> int:
    data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    count = quotes = 0
    for start in range(0, len(data), _CHUNK):
        pieces = data[start : start + _CHUNK].split(b'"')
        count += _count_marks(b"".join(pieces[quotes % 2 :: 2]))
        quotes += len(pieces) - 1
    return count


def _count_marks(data: bytes) -> int:
    """Every value but the outermost follows one of these."""
    return sum(map(data.count, b"{[,:"))
