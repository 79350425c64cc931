"""Validation of decoded JSON or TOML against a type, with errors that a user can act on.

msgspec does the checking. Its messages speak of Python's types and do not list the valid choices,
so they are reworded from the type itself, and never quote a value, which may be private. Importing
msgspec takes time: `hook` and `--help` must not load this module.
"""

import re
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as types

from claude_memory.errors import UsageError

T = TypeVar("T")

_STEP = re.compile(r"\.(\w+)|\[(?:\d+|\.\.\.)\]")
_FIELD_ERROR = re.compile(r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL)
_RECORDS = (types.StructType, types.TypedDictType, types.DataclassType)
_NAMES: dict[type[types.Type], str] = {
    types.BoolType: "true or false",
    types.NoneType: "null",
    types.DictType: "an object",
    **dict.fromkeys(_RECORDS, "an object"),
}


def validate(value: object, kind: type[T], name: str = "") -> T:
    """Convert `value` to `kind`, or raise a UsageError that starts with the wrong field's path.

    `name` is what the path starts with. A type annotated with `Meta(description=...)` is
    described in those words, which follow "must be".
    """
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise UsageError(_reworded(str(error), types.type_info(kind), name)) from None
    except UnicodeEncodeError:  # msgspec looks up keys and choices as UTF-8.
        raise UsageError(f"{name or 'it'} has a key or a choice that is not Unicode") from None


def _reworded(message: str, root: types.Type, name: str) -> str:
    located = re.fullmatch(r"(.*) - at (?:`key` in )?`\$([\w.\[\]]*)`", message, re.DOTALL)
    cause, steps = located.groups() if located else (message, "")
    path, kind = name, root
    for step in _STEP.finditer(steps):
        if (inner := _inside(kind, step[1])) is None:
            break
        path, kind = path + step[0], inner
    if (about := _FIELD_ERROR.fullmatch(cause)) and (fields := _fields(kind)):
        field = f"{path}.{about[2][:40]}".removeprefix(".")
        if about[1] == "missing required":
            return f"{field} is missing"
        return f"{field} is not a field: use {', '.join(fields)}"
    return f"{path.removeprefix('.') or 'it'} must be {_describe(kind)}"


def _options(kind: types.Type) -> tuple[types.Type, ...]:
    return kind.types if isinstance(kind, types.UnionType) else (kind,)


def _fields(kind: types.Type) -> dict[str, types.Type]:
    records = (option for option in _options(kind) if isinstance(option, _RECORDS))
    return {field.encode_name: field.type for record in records for field in record.fields}


def _inside(kind: types.Type, field: str | None) -> types.Type | None:
    """The type of a field or of an item. None where the type is described as a whole."""
    if field:
        return _fields(kind).get(field)
    for option in _options(kind):
        if isinstance(option, types.CollectionType):
            return option.item_type
        if isinstance(option, types.DictType):
            return option.value_type
    return None


def _describe(kind: types.Type) -> str:
    match kind:
        case types.Metadata(type=inner, extra_json_schema=schema):
            return str((schema or {}).get("description") or _describe(inner))
        case types.UnionType(types=options):
            return " or ".join(_describe(o) for o in options if not isinstance(o, types.NoneType))
        case types.LiteralType(values=values):
            return _one_of(values)
        case types.EnumType(cls=members):
            return _one_of(tuple(member.value for member in members))
        case types.StrType(min_length=least, max_length=most):
            text = "a string that is not empty" if least else "a string"
            return text + (f", of at most {most} characters" if most else "")
        case types.IntType(ge=least, le=most):
            return "a whole number" + _range(least, most)
        case types.FloatType(ge=least, le=most):
            return "a number" + _range(least, most)
        case types.CollectionType(item_type=item, max_length=most):
            size = f" of at most {most} items" if most else ""
            return f"a list{size}, each item {_describe(item)}"
    return _NAMES.get(type(kind), "of another type")


def _one_of(values: tuple[Any, ...]) -> str:
    return "one of " * (len(values) > 1) + ", ".join(map(str, values))


def _range(least: float | None, most: float | None) -> str:
    if least is None:
        return "" if most is None else f", {most} or less"
    return f", {least} or more" if most is None else f" from {least} to {most}"
