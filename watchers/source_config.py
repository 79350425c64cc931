"""Validates one `[[sources]]` table of the settings, and makes its source."""

import difflib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, field

from claude_memory.errors import UserError
from claude_memory.files.globs import Globs, has_wildcard
from claude_memory.records.text import Json
from claude_memory.records.validation import validate
from claude_memory.watchers.builtin import FORMATS, source_at, source_of
from claude_memory.watchers.format import Format
from claude_memory.watchers.formats.mapped import FieldMapping, Mapped
from claude_memory.watchers.source import Source

MAX_CHARACTERS = 1024
"""Of a path, a glob or any other string."""

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,39}")
_PLACES = ("role", "text", "time", "session", "folder")
BUILT_IN_KEYS = ("name", "format", "root", "glob", "paths")
MAPPED_KEYS = ("name", "glob", "paths", *_PLACES, "project", "user", "assistant", "skip")


_Text = Annotated[str, Meta(min_length=1, pattern=r"\S")]
_Roles = Annotated[
    str | int | bool | list[str | int | bool], Meta(description="a role or a list of roles")
]
_Paths = Annotated[
    dict[Annotated[str, Meta(min_length=1)], str],
    Meta(description='a table such as { "/workspace" = "~/code/shop" }'),
]
_Skips = Annotated[Json, Meta(description='a table such as { type = ["debug"], hidden = true }')]


class _BuiltInTable(Struct):
    name: _Text
    format: _Text
    root: _Text = ""
    glob: _Text = ""
    paths: _Paths = field(default_factory=dict)


class _MappedTable(Struct):
    name: _Text
    role: _Text
    text: _Text
    glob: _Text
    time: _Text = ""
    session: _Text = ""
    folder: _Text = ""
    project: _Text = ""
    user: _Roles | None = None
    assistant: _Roles | None = None
    skip: _Skips = field(default_factory=dict)
    paths: _Paths = field(default_factory=dict)


def source_from(given: Json) -> Source:
    """The source that a table describes. A UserError's message begins with the wrong key."""
    _check_keys(given)
    table = validate(given, _BuiltInTable) if "format" in given else validate(given, _MappedTable)
    if not _NAME.fullmatch(table.name):
        raise UserError("name must be up to 40 letters, digits, dots, dashes and underscores")
    paths = _paths(table.paths)
    if isinstance(table, _MappedTable):
        form = Format(table.name, partial(Mapped, mapping=_mapping(table)))
    elif table.format not in FORMATS:
        raise UserError(f"format must be one of {', '.join(FORMATS)}, not {table.format!r}")
    elif table.glob:
        form = FORMATS[table.format]
    elif table.root:
        return source_at(FORMATS[table.format], table.name, Path(_path(table.root, "root")), paths)
    else:
        raise UserError("root is missing")
    root, pattern = _split_glob(_path(table.glob, "glob"))
    return source_of(form, table.name, root, (pattern,), paths)


def _check_keys(table: Json) -> None:
    allowed = BUILT_IN_KEYS if "format" in table else MAPPED_KEYS
    for key in table:
        if key in allowed:
            continue
        if key in MAPPED_KEYS:
            raise UserError(f"{key} cannot go with format: a built-in format needs no mapping")
        if key == "root":
            raise UserError("root needs a format; a mapped log is found by glob")
        close = difflib.get_close_matches(key.lower(), {*BUILT_IN_KEYS, *allowed}, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(allowed)}"
        raise UserError(f"{key!r} is not a key: {hint}")
    if "root" in table and "glob" in table:
        raise UserError("root cannot go with glob: give one of them")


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


def _paths(table: dict[str, str]) -> tuple[tuple[str, str], ...]:
    """Path prefixes and their replacements, longest first, so that the most exact applies."""
    pairs = [
        (theirs.rstrip("/\\"), _path(ours, f"paths.{theirs!r}").rstrip("/"))
        for theirs, ours in table.items()
    ]
    return tuple(sorted(pairs, key=lambda pair: -len(pair[0])))


def _mapping(table: _MappedTable) -> FieldMapping:
    mapping = FieldMapping(
        **{key: _place(path, key) for key in _PLACES if (path := getattr(table, key))},
        project=table.project and _path(table.project, "project"),
        user=_roles(table.user, FieldMapping.user),
        assistant=_roles(table.assistant, FieldMapping.assistant),
        skip=tuple(_skips(table.skip, "")),
    )
    if both := set(mapping.user) & set(mapping.assistant):
        raise UserError(f"user and assistant both hold the role {min(both)!r}")
    return mapping


def _place(path: str, key: str) -> str:
    if not all(_checked(path, key).split(".")):
        raise UserError(f"{key} must be keys joined by dots, as in message.content, not {path!r}")
    return path


def _roles(given: _Roles | None, default: tuple[str, ...]) -> tuple[str, ...]:
    if given is None:
        return default
    return tuple(str(role).lower() for role in (given if isinstance(given, list) else [given]))


def _skips(table: Json, prefix: str) -> Iterator[tuple[str, tuple[object, ...]]]:
    """TOML makes nested tables of keys with dots. This makes paths of them again."""
    for key, value in table.items():
        values = value if isinstance(value, list) else [value]
        if isinstance(value, dict):
            yield from _skips(value, f"{prefix}{key}.")
        elif all(isinstance(one, str | int | float) for one in values):
            yield _checked(prefix + key, "skip"), tuple(values)
        else:
            raise UserError(f"skip.{prefix}{key} must be a value or a list of values")
