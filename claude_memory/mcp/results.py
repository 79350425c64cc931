"""A tool's result: one compact JSON object of bounded length."""

import json

from claude_memory.records.text import Json, storable

LONGEST_RESULT = 40_000
"""Claude Code puts a result of 50,000 characters in a file, and shows the model only its start."""


def bounded(result: Json, for_more: str) -> str:
    """Halves the longest list until it fits, and says what that left out."""
    omitted: dict[str, int] = {}
    while len(text := _compact(result)) > LONGEST_RESULT:
        lists = _lists_in(result)
        if not lists:
            break
        name, items = max(lists, key=lambda named: len(_compact(named[1])))
        omitted[name] = omitted.get(name, 0) + len(items) - len(items) // 2
        del items[len(items) // 2 :]
        counts = ", ".join(f"{count} {name}" for name, count in omitted.items())
        result["omitted"] = f"{counts} left out for length: {for_more}"
    return text


def _lists_in(value: Json) -> list[tuple[str, list[object]]]:
    found = [(name, item) for name, item in value.items() if isinstance(item, list) and item]
    return found + [named for v in value.values() if isinstance(v, dict) for named in _lists_in(v)]


def _compact(value: object) -> str:
    return storable(json.dumps(value, separators=(",", ":"), ensure_ascii=False))
