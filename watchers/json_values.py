"""Typed accessors for untrusted JSON. A value of the wrong type reads as empty."""

from contextlib import suppress
from typing import TypeVar

from claude_memory.records.text import Json, storable
from claude_memory.records.times import LATEST, Millis, from_iso
from claude_memory.watchers.bounded_json import decode_json

_Value = TypeVar("_Value")

_LAST_SECOND = 10**11
"""A larger number is no time in seconds: it would lie after the year 5000."""
_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text", None)


def string(value: object) -> str:
    if type(value) is not str:
        return ""
    return value if value.isascii() and "\0" not in value else storable(value)


def first_string(record: Json, keys: tuple[str, ...]) -> str:
    """The text under the first of these keys that has any."""
    for key in keys:
        if key in record and (value := string(record[key])):
            return value
    return ""


def table(value: object) -> Json:
    return value if type(value) is dict else {}


def items(value: object) -> list[object]:
    return value if type(value) is list else []


def tables(value: object) -> list[Json]:
    return [item for item in items(value) if type(item) is dict]


def whole(value: object) -> int | None:
    return value if type(value) is int and abs(value) <= LATEST else None


def embedded(value: object) -> Json:
    """An object, given as such or as a string of JSON."""
    if type(value) is str:
        with suppress(ValueError):
            value = decode_json(storable(value).encode())
    return table(value)


def texts(content: object) -> list[str]:
    """The text in a message's content: a string, or blocks, less thinking and images."""
    found = []
    for block in content if type(content) is list else [content]:
        if type(block) is dict and block.get("type") in _TEXT_BLOCKS and not block.get("thought"):
            block = block.get("text")
        if text := string(block):
            found.append(text)
    return found


def prose(content: object) -> str:
    return "\n".join(texts(content))


def timestamp(value: object) -> Millis | None:
    """A time in ISO 8601, or in seconds, milliseconds or finer since the epoch."""
    if type(value) is str:
        try:
            if len(value) > 19 or not value.replace(".", "", 1).isdecimal():
                return from_iso(value)
            value = float(value)
        except (ValueError, OverflowError):
            return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 10**20:
        return None
    millis = value * 1000
    while millis >= _LAST_SECOND * 1000:
        millis /= 1000
    return round(millis)


def remember(recent: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    """Add to a bounded mapping, which forgets its oldest key."""
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
