"""Edits TOML, keeping its comments and layout. Each function raises ValueError for bad text."""

import difflib
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

import tomlkit

from claude_memory.install.config_files.jsonc import Keys

parse = tomllib.loads


def put(text: str, keys: Keys, value: object) -> str:
    wanted = _outside(text, keys) | dict(_leaves(value, keys))
    if isinstance(value, dict):
        # At the end, a new table cannot come between another table and the comment above it.
        with suppress(tomllib.TOMLDecodeError):
            return _checked(_appended(remove(text, keys), keys, value), wanted)
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    table[keys[-1]] = value
    return _checked(tomlkit.dumps(document), wanted)


def remove(text: str, keys: Keys) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table.get(key, {})
    if keys[-1] not in table:
        return text
    del table[keys[-1]]
    edited = _with_comments_of(text, tomlkit.dumps(document))
    if not text.endswith("\n\n") and edited.endswith("\n\n"):
        edited = edited[:-1]
    return _checked(edited, _outside(text, keys))


def _appended(text: str, keys: Keys, value: object) -> str:
    nested: Any = reduce(lambda inner, key: {key: inner}, reversed(keys), value)
    start = text.removesuffix("\n") + "\n\n" if text else ""
    return start + tomlkit.dumps(nested)


def _with_comments_of(old: str, new: str) -> str:
    """Restore the comment lines of `old` that an edit has dropped.

    tomlkit counts the comments above a table as part of the table before, and removes them with it.
    """
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        if tag != "equal":
            lines += [line for line in before[i:j] if line.lstrip().startswith("#")]
        lines += after[k:m]
    return "".join(lines)


def _leaves(value: object, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
    else:
        yield keys, repr(value)


def _outside(text: str, keys: Keys) -> dict[Keys, str]:
    return {path: leaf for path, leaf in _leaves(parse(text)) if path[: len(keys)] != keys}


def _checked(text: str, wanted: dict[Keys, str]) -> str:
    if dict(_leaves(parse(text))) != wanted:
        raise ValueError("other settings would change too")
    return text
