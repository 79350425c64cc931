"""Edits YAML as text, so that its comments and layout stay. Only keys of mappings are edited.

Each function raises ValueError or YAMLError for text that it cannot read or change safely.
"""

import json
import math
import textwrap
from functools import reduce
from typing import Any

import yaml
from yaml import MappingNode, Node, SequenceNode

from claude_memory.install.config_files.jsonc import Keys


def parse(text: str) -> Any:
    """A top-level key with no value reads as an empty mapping: its members were all taken out."""
    data = yaml.safe_load(text)
    if isinstance(data, dict):
        return {key: {} if value is None else value for key, value in data.items()}
    return {} if data is None else data


def put(text: str, keys: Keys, value: object) -> str:
    """Set the value at `keys`, creating missing mappings."""
    rest = remove(text, keys)
    members = _members_along(rest, keys)
    missing = reduce(lambda inner, key: {key: inner}, reversed(keys[len(members) :]), value)
    key, parent = members[-1] if members else (None, _root(rest))
    if parent is not None and _is_inline(parent):
        edited = _put_inline(rest, parent, missing)
    elif key is None:
        edited = _put_lines(rest, len(rest), parent.start_mark.column if parent else 0, missing)
    else:
        siblings = parent.value if isinstance(parent, MappingNode) else []
        column = siblings[0][0].start_mark.column if siblings else key.start_mark.column + 2
        edited = _put_lines(rest, _line_end(rest, key.end_mark.index), column, missing)
    return _checked(edited, _with(parse(rest), keys, value))


def remove(text: str, keys: Keys) -> str:
    members = _members_along(text, keys)
    if len(members) < len(keys):
        return text
    key, value = members[-1]
    parent = members[-2][1] if len(keys) > 1 else _root(text)
    start, end = key.start_mark.index, _end(value)
    if parent is not None and _is_inline(parent):
        after = text[end:].lstrip()
        edited = text[:start] + (after[1:].removeprefix(" ") if after[0] == "," else text[end:])
    else:
        edited = text[: start - key.start_mark.column] + text[_line_end(text, end - 1) :]
    return _checked(edited, _without(parse(text), keys))


def _root(text: str) -> Node | None:
    root: Node | None = yaml.compose(text, yaml.SafeLoader)
    return root if isinstance(root, MappingNode) else None


def _members_along(text: str, keys: Keys) -> list[tuple[Node, Node]]:
    """The key's node and the value's node for each of `keys`, as far as they exist."""
    found, node = [], _root(text)
    for key in keys:
        members = node.value if isinstance(node, MappingNode) else []
        if not (named := [member for member in members if member[0].value == key]):
            break
        found.append(named[-1])
        node = named[-1][1]
    return found


def _is_inline(node: Node) -> bool:
    """Whether it is written in braces, or as a word such as `null`."""
    return bool(node.flow_style if isinstance(node, MappingNode) else node.value)


def _put_inline(text: str, parent: Node, members: object) -> str:
    written = json.dumps(members, ensure_ascii=False)
    if isinstance(parent, MappingNode) and parent.value:
        first = parent.value[0][0].start_mark.index
        return f"{text[:first]}{written[1:-1]}, {text[first:]}"
    return text[: parent.start_mark.index] + written + text[parent.end_mark.index :]


def _put_lines(text: str, offset: int, column: int, members: object) -> str:
    lines = yaml.safe_dump(members, sort_keys=False, allow_unicode=True, width=math.inf)
    before = text[:offset].removesuffix("\n") + "\n" if offset else ""
    return before + textwrap.indent(lines, " " * column) + text[offset:]


def _end(node: Node) -> int:
    """Where its last value ends. A block's own end lies past the comments that follow it."""
    while isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _line_end(text: str, offset: int) -> int:
    return text.find("\n", offset) + 1 or len(text)


def _with(data: Any, keys: Keys, value: object) -> Any:
    return data | {keys[0]: _with(data.get(keys[0], {}), keys[1:], value)} if keys else value


def _without(data: Any, keys: Keys) -> Any:
    if len(keys) > 1:
        return data | {keys[0]: _without(data[keys[0]], keys[1:])}
    return {key: value for key, value in data.items() if key != keys[0]}


def _checked(text: str, wanted: object) -> str:
    if parse(text) != wanted:
        raise ValueError("other settings would change too")
    return text
