"""Reads and checks settings. A mistake is an error that names the file or variable, and the key."""

import difflib
import os
import stat
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from claude_memory import paths
from claude_memory.errors import UserError
from claude_memory.records.predicates import POLICIES, PredicatePolicy
from claude_memory.records.text import Json, decode_saved
from claude_memory.settings.tables import SECRET_SETTINGS, TABLES, Settings

MAX_CONFIG_BYTES = 1 << 20
MAX_NESTING = 32

_COUNTS = range(10**12)
_SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


def load_settings() -> Settings:
    """The settings of the profile that the environment names."""
    path = Path(paths.config_file())
    return _settings_from(_read_toml(path), path)


def check_config(saved: bytes) -> Settings:
    """The settings that config.toml would give if it held these bytes."""
    path = Path(paths.config_file())
    return _settings_from(_document_in(saved, path), path)


def parse_setting(key: str, texts: Sequence[str]) -> object:
    """The value that words of a command line stand for. `check_config` says if it is allowed."""
    table, _, name = key.partition(".")
    if table == "predicates" and "." in name:
        return " ".join(texts)
    _refuse_unknown([table], list(TABLES), "")
    defaults = {setting.name: setting.default for setting in fields(TABLES[table])}
    _refuse_unknown([name], list(defaults), f"{table}.")
    if isinstance(defaults[name], tuple) and not "".join(texts).startswith("["):
        return list(filter(None, texts))
    if len(texts) != 1:
        raise UserError(f"{key} takes one value")
    return _parse(texts[0], defaults[name], key)


def _settings_from(document: Json, path: Path) -> Settings:
    _refuse_unknown(document, [*TABLES, "predicates", "sources"], f"{path}: ")
    tables = {
        name: kind(**_from_table(kind, document.get(name, {}), f"{path}: {name}") | _from_env(name))
        for name, kind in TABLES.items()
    }
    return Settings(
        data=Path(paths.data_folder()),
        config_file=path,
        predicates=_predicates(*_structured(document, "predicates", {}, path)),
        sources=_sources(*_structured(document, "sources", [], path)),
        **tables,
    )


def variable_name(*keys: str) -> str:
    return "_".join(("CLAUDE_MEMORY", *keys)).upper()


def _read_toml(path: Path) -> Json:
    try:
        if stat.S_ISFIFO(path.stat().st_mode):  # Opening it would wait for a writer.
            raise UserError(f"{path} is a pipe, not a file")
        with path.open("rb") as file:
            saved = file.read(MAX_CONFIG_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(path):
            raise UserError(f"{path} is a link to a file that is not there") from None
        return {}
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    return _document_in(saved, path)


def _document_in(saved: bytes, path: Path) -> Json:
    if len(saved) > MAX_CONFIG_BYTES:
        raise UserError(f"{path} is larger than {MAX_CONFIG_BYTES >> 20} MB")
    return _parse_toml(decode_saved(saved), f"{path}: not valid TOML")


def _parse_toml(text: str, complaint: str) -> Json:
    """Refuses what is too deep or too large to be checked, or to be shown in an error."""
    try:
        document = tomllib.loads(text)
        _check_limits(document, 0)
    except RecursionError:
        raise UserError(f"{complaint}: it is nested more than {MAX_NESTING} deep") from None
    except ValueError as error:
        raise UserError(f"{complaint}: {error}") from error
    return document


def _check_limits(value: object, depth: int) -> None:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, int) and value.bit_length() > 64:
        raise ValueError("a number has more than 64 bits")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_limits(item, depth + 1)


def _refuse_unknown(keys: Iterable[str], known: list[str], where: str) -> None:
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
            raise UserError(f"{where}{key} is not a setting: {hint}")


def _from_table(kind: Any, table: object, where: str) -> Json:
    if not isinstance(table, dict):
        raise UserError(f"{where} must be a table")
    types = {f.name: f.type for f in fields(kind)}
    _refuse_unknown(table, list(types), f"{where}.")
    return {key: _checked(value, types[key], f"{where}.{key}") for key, value in table.items()}


def _from_env(table: str) -> Json:
    values = {}
    for setting in fields(TABLES[table]):
        name = variable_name(table, setting.name)
        if (text := os.environ.get(name)) is not None:
            values[setting.name] = _checked(_parse(text, setting.default, name), setting.type, name)
    return values


def _parse(text: str, default: object, name: str) -> object:
    if isinstance(default, bool):
        return _SWITCHES.get(text.lower(), text)
    if isinstance(default, int):
        return int(text) if text.isdecimal() and len(text) < 20 else text
    if isinstance(default, tuple):
        listed = text.startswith("[")
        return _toml_value(text, name) if listed else _items_in(text)
    return text


def _items_in(text: str) -> list[str]:
    """URLs hold the colon that separates paths, so white space separates them."""
    return text.split() if "://" in text else [item for item in text.split(os.pathsep) if item]


def _toml_value(text: str, name: str) -> object:
    return _parse_toml(f"value = {text}", f"{name} is not a TOML value")["value"]


def _checked(value: object, kind: Any, where: str) -> object:
    names = (name for keys in SECRET_SETTINGS for name in (".".join(keys), variable_name(*keys)))
    show = (lambda _: "this one") if where.endswith(tuple(names)) else repr
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str) and "\0" in item:
            raise UserError(f"{where} must not hold a NUL character, as {show(item)} does")
    if kind is bool:
        valid, wanted = isinstance(value, bool), "true or false"
    elif kind is str:
        valid, wanted = isinstance(value, str), "a string"
    elif get_origin(kind) is Literal:
        valid, wanted = value in get_args(kind), f"one of {', '.join(get_args(kind))}"
    elif get_origin(kind) is tuple:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return tuple(value)
        valid, wanted = False, "a list of strings"
    else:
        allowed = _COUNTS if kind is int else get_args(kind)[1]
        valid = type(value) is int and value in allowed
        wanted = "a whole number, " + (
            "0 or more" if kind is int else f"{allowed[0]} to {allowed[-1]}"
        )
    if not valid:
        raise UserError(f"{where} must be {wanted}, not {show(value)}")
    return value


def _structured(document: Json, key: str, default: object, path: Path) -> tuple[object, str]:
    name = variable_name(key)
    if name in os.environ:
        return _toml_value(os.environ[name], name), name
    return document.get(key, default), f"{path}: {key}"


def _predicates(tables: object, where: str) -> Mapping[str, PredicatePolicy]:
    if not isinstance(tables, dict):
        raise UserError(f"{where} must be a table")
    policies = dict(POLICIES)
    for name, table in tables.items():
        known = policies.get(name, PredicatePolicy())
        given = _from_table(PredicatePolicy, table, f"{where}.{name}")
        policies[name] = PredicatePolicy(
            given.get("values", known.values), given.get("match", known.match)
        )
    return policies


def _sources(tables: object, where: str) -> tuple[Json, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UserError(f"{where} must be a list of tables, each under [[sources]]")
    return tuple(tables)
