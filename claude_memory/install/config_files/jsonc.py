"""Edits JSON as text, so that its comments, trailing commas and layout stay as they are.

Each function raises ValueError for text that is not JSON.
"""

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]

# An unclosed string or comment matches too, and is kept. Else each later opener would scan again.
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_COMMENT = re.compile(rf"//[^\n]*|/\*.*?\*/|({_STRING}|/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER = json.JSONDecoder()
_DELETED = "\0"
"""Stands in for a removed character while offsets must hold. JSON cannot contain it."""


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    bare = _strict_json(text)
    return json.loads(bare) if bare.strip() else {}


def put(text: str, keys: Keys, value: object) -> str:
    """Set the value at `keys`, creating missing containers. An index past the end appends."""
    if not _strict_json(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    bare = _strict_json(text)
    member = _root(bare)
    for depth, key in enumerate(keys):
        members = _members(bare, member)
        if (child := _named(members, key)) is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, member, members, key, value)
        member = child
    written = _written(value, text, _indent_at(text, member.start))
    return text[: member.value_start] + written + text[member.end :]


def remove(text: str, keys: Keys) -> str:
    bare = _strict_json(text)
    parent = member = _root(bare)
    for key in keys:
        if (child := _named(_members(bare, member), key)) is None:
            return text
        parent, member = member, child
    text = _without_comma(text, member)
    before, after = text[: member.start], text[member.end :]
    inside = before[parent.value_start + 1 :] + text[member.end : parent.end - 1]
    if not inside.strip(_DELETED + " \t\r\n"):
        return text[: parent.value_start + 1] + text[parent.end - 1 :]
    starts_line = before.rstrip(" \t").endswith("\n")
    if starts_line and after.partition("\n")[0].strip(_DELETED + " \t\r"):
        return (before + after.lstrip(_DELETED + " \t")).replace(_DELETED, "")
    return (before.rstrip() + after).replace(_DELETED, "")


def _without_comma(text: str, member: _Member) -> str:
    """Replace the comma after the member, or else the one before it, with `_DELETED`."""
    code = _blank(_COMMENT, text)
    after = len(code) - len(code[member.end :].lstrip())
    before = len(code[: member.start].rstrip()) - 1
    for place in (after, before):
        if code[place] == ",":
            return text[:place] + _DELETED + text[place + 1 :]
    return text


def _append(text: str, parent: _Member, members: list[_Member], key: str | int, value: Any) -> str:
    close = parent.end - 1
    tail = len(text[:close].rstrip())
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    if not members:
        outer = _indent_at(text, parent.start)
        indent = outer + _indent_unit(text)
        item = f"\n{indent}{label}{_written(value, text, indent)}\n{outer}"
        return text[:tail] + item + text[close:]
    last = members[-1]
    if "\n" in text[parent.value_start : members[0].start] + text[last.end : close]:
        indent = _indent_at(text, last.start)
        item = f"\n{indent}{label}{_written(value, text, indent)}"
    else:
        item = f" {label}{json.dumps(value, ensure_ascii=False)}"
    if "," in _blank(_COMMENT, text[last.end : close]):
        return f"{text[:tail]}{item},{text[tail:]}"
    return f"{text[: last.end]},{text[last.end : tail]}{item}{text[tail:]}"


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)


def _strict_json(text: str) -> str:
    """The text as strict JSON: comments and trailing commas become spaces, so offsets are kept."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _root(bare: str) -> _Member:
    start = _skip(bare, 0)
    return _Member("", start, start, len(bare.rstrip()))


def _members(bare: str, parent: _Member) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(bare, parent.value_start + 1)
    while start < parent.end - 1:
        key, value_start = len(members), start
        if bare[parent.value_start] == "{":
            key, key_end = _DECODER.raw_decode(bare, start)
            value_start = _skip(bare, key_end)
        end = _DECODER.raw_decode(bare, value_start)[1]
        members.append(_Member(key, start, value_start, end))
        start = _skip(bare, end)
    return members


def _named(members: list[_Member], key: str | int) -> _Member | None:
    """The member with this key. Of duplicates the last wins, as it does in the clients."""
    return next((member for member in reversed(members) if member.key == key), None)


def _skip(bare: str, start: int) -> int:
    gap = _GAP.match(bare, start)
    return gap.end() if gap else start


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _indent_unit(text: str) -> str:
    first = _INDENT.search(text)
    return first[0] if first else "  "


def _written(value: object, text: str, indent: str) -> str:
    lines = json.dumps(value, indent=_indent_unit(text), ensure_ascii=False)
    return lines.replace("\n", f"\n{indent}")
