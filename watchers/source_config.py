"""Check one `[[sources]]` table of the settings, and make its source."""

import difflib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from claude_memory.errors import UserError
from claude_memory.files.globs import Globs, has_wildcard
from claude_memory.records.text import Json
from claude_memory.watchers.builtin import FORMATS, source_at, source_of
from claude_memory.watchers.formats.mapped import FieldMapping, Mapped
from claude_memory.watchers.parser import Format
from claude_memory.watchers.source import Source

MAX_CHARACTERS = 1024
"""Of a path, a glob or any other string."""

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,39}")
_PLACES = ("role", "text", "time", "session", "folder")
_BUILT_IN_KEYS = ("name", "format", "root", "glob", "paths")
_MAPPED_KEYS = ("name", "glob", "paths", *_PLACES, "project", "user", "assistant", "skip")


def source_from(table: Json) -> Source:
    """Raises UserError, with a message that begins with the wrong key."""
    _check_keys(table)
    name = _text(table, "name")
    if not _NAME.fullmatch(name):
        raise UserError("name must be up to 40 letters, digits, dots, dashes and underscores")
    paths = _paths(table.get("paths", {}))
    if "format" not in table:
        form = Format(name, partial(Mapped, mapping=_mapping(table)))
    elif (known := _text(table, "format")) in FORMATS:
        form = FORMATS[known]
    else:
        raise UserError(f"format must be one of {', '.join(FORMATS)}, not {known!r}")
    if "format" in table and "glob" not in table:
        return source_at(form, name, Path(_path(_text(table, "root"), "root")), paths)
    root, pattern = _split_glob(_path(_text(table, "glob"), "glob"))
    return source_of(form, name, root, (pattern,), paths)


def _check_keys(table: Json) -> None:
    allowed = _BUILT_IN_KEYS if "format" in table else _MAPPED_KEYS
    for key in table:
        if key in allowed:
            continue
        if key in _MAPPED_KEYS:
            raise UserError(f"{key} cannot go with format: a built-in format needs no mapping")
        if key == "root":
            raise UserError("root needs a format; a mapped log is found by glob")
        close = difflib.get_close_matches(key.lower(), {*_BUILT_IN_KEYS, *allowed}, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(allowed)}"
        raise UserError(f"{key!r} is not a key: {hint}")
    if "root" in table and "glob" in table:
        raise UserError("root cannot go with glob: give one of them")


def _text(table: Json, key: str) -> str:
    if key not in table:
        raise UserError(f"{key} is missing")
    value = table[key]
    if not isinstance(value, str) or not value.strip():
        raise UserError(f"{key} must be a string that is not empty, not {value!r}")
    return _checked(value, key)


def _checked(text: str, key: str) -> str:
    if "\0" in text:
        raise UserError(f"{key} must not hold a NUL character, as {text!r} does")
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{key} must not be longer than {MAX_CHARACTERS:,} characters")
    return text


def _path(text: str, key: str) -> str:
    if not os.path.isabs(path := os.path.expanduser(_checked(text, key))):
        raise UserError(f"{key} must start with / or ~, not {text!r}")
    return os.path.normpath(path)


def _split_glob(glob: str) -> tuple[Path, str]:
    """The folder before the first wildcard, and the pattern below it."""
    parts = Path(glob).parts
    fixed = next((n for n, part in enumerate(parts) if has_wildcard(part)), len(parts) - 1)
    if not has_wildcard(glob) and os.path.isdir(glob):
        raise UserError(f"glob names a folder: write {os.path.join(glob, '*.jsonl')}")
    pattern = "/".join(parts[fixed:])
    try:
        Globs([pattern])
    except re.error as error:
        raise UserError(f"glob is not a valid pattern: {error.msg}") from error
    return Path(*parts[:fixed]), pattern


def _paths(table: object) -> tuple[tuple[str, str], ...]:
    """Longest first, so that the most exact one applies."""
    if not isinstance(table, dict) or not all(
        theirs and isinstance(ours, str) for theirs, ours in table.items()
    ):
        raise UserError('paths must be a table such as { "/workspace" = "~/code/shop" }')
    pairs = [
        (theirs.rstrip("/\\"), _path(ours, f"paths.{theirs!r}").rstrip("/"))
        for theirs, ours in table.items()
    ]
    return tuple(sorted(pairs, key=lambda pair: -len(pair[0])))


def _mapping(table: Json) -> FieldMapping:
    given: Json = {key: _place(table, key) for key in _PLACES if key in (*table, "role", "text")}
    given |= {key: _roles(table[key], key) for key in ("user", "assistant") if key in table}
    if "project" in table:
        given["project"] = _path(_text(table, "project"), "project")
    mapping = FieldMapping(**given, skip=tuple(_skips(table.get("skip", {}), "")))
    if both := set(mapping.user) & set(mapping.assistant):
        raise UserError(f"user and assistant both hold the role {min(both)!r}")
    return mapping


def _place(table: Json, key: str) -> str:
    if not all((path := _text(table, key)).split(".")):
        raise UserError(f"{key} must be keys joined by dots, as in message.content, not {path!r}")
    return path


def _roles(value: object, key: str) -> tuple[str, ...]:
    roles = value if isinstance(value, list) else [value]
    if not all(isinstance(role, str | int) for role in roles):
        raise UserError(f"{key} must be a role or a list of roles, not {value!r}")
    return tuple(str(role).lower() for role in roles)


def _skips(table: object, prefix: str) -> Iterator[tuple[str, tuple[object, ...]]]:
    """TOML makes nested tables of keys with dots. This makes paths of them again."""
    if not isinstance(table, dict):
        raise UserError('skip must be a table such as { type = ["debug"], hidden = true }')
    for key, value in table.items():
        values = value if isinstance(value, list) else [value]
        if isinstance(value, dict):
            yield from _skips(value, f"{prefix}{key}.")
        elif all(isinstance(one, str | int | float) for one in values):
            yield _checked(prefix + key, "skip"), tuple(values)
        else:
            raise UserError(f"skip.{prefix}{key} must be a value or a list of values")
