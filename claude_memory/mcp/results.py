"""Serializes a tool's result as one compact JSON object of bounded length."""

import json
from typing import Any

from claude_memory.records.text import Json, storable

MAX_RESULT = 40_000
"""Claude Code puts a result of 50,000 characters in a file, and shows the model only its start."""
MAX_ECHO_CHARS = 2_000


def bounded(result: Json, for_more: str) -> str:
    """Halves the longest list until it fits, and says what that left out."""
    omitted: dict[str, int] = {}
    if len(_compact(result)) > MAX_RESULT:  # An echoed argument must not crowd out the lists.
        result = {k: shortened(v) if isinstance(v, str) else v for k, v in result.items()}
    while len(text := _compact(result)) > MAX_RESULT:
        lists = _lists_in(result)
        if not lists:
            return _compact(_with_short_texts(result, MAX_ECHO_CHARS))
        name, items = max(lists, key=lambda named: len(_compact(named[1])))
        omitted[name] = omitted.get(name, 0) + len(items) - len(items) // 2
        del items[len(items) // 2 :]
        counts = ", ".join(f"{count} {name}" for name, count in omitted.items())
        result["omitted"] = f"{counts} left out for length: {for_more}"
    return text


def shortened(text: str, limit: int = MAX_ECHO_CHARS) -> str:
    """Cuts the middle, where an error quotes its argument. The ends give the cause and the fix."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}[{len(text) - 2 * half:,} characters left out]{text[-half:]}"


def _with_short_texts(value: Any, limit: int) -> Any:
    if isinstance(value, dict):
        return {name: _with_short_texts(item, limit) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_short_texts(item, limit) for item in value]
    return shortened(value, limit) if isinstance(value, str) else value


def _lists_in(value: Json) -> list[tuple[str, list[object]]]:
    found = [(name, item) for name, item in value.items() if isinstance(item, list) and item]
    return found + [named for v in value.values() if isinstance(v, dict) for named in _lists_in(v)]


def _compact(value: object) -> str:
    return storable(json.dumps(value, separators=(",", ":"), ensure_ascii=False))
