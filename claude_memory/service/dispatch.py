"""Calls operations by name, for every adapter.

An operation is `async def name(memory, caller, *, ...) -> Json` in a module of `operations`, marked
with `@operation` and known as "module.name". Its annotations say which arguments are valid.
"""

import importlib.util
import inspect
import re
from collections.abc import Awaitable, Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import Json, storable
from claude_memory.service.context import Caller, Memory

Operation = Callable[..., Awaitable[Json]]
PathName = Annotated[str, "path"]
"""Reaches the operation as it is, since a file's name need not be UTF-8."""
F = TypeVar("F", bound=Operation)

_PACKAGE = "claude_memory.service.operations"
_OPERATIONS: dict[str, Operation] = {}
_TYPE_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    NoneType: "null",
}
_MAX_NUMBER = 2**53


def operation(function: F) -> F:
    _OPERATIONS[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function


async def perform(memory: Memory, caller: Caller, name: str, arguments: Json) -> Json:
    function = _find(name)
    return await function(memory, caller, **_checked(function, arguments))


def _find(name: str) -> Operation:
    if name not in _OPERATIONS and re.fullmatch(r"[a-z_]+\.[a-z_]+", name):
        module = f"{_PACKAGE}.{name.partition('.')[0]}"
        if importlib.util.find_spec(module):
            importlib.import_module(module)
    if name not in _OPERATIONS:
        raise UserError(f"the service has no operation {name!r}: restart it after an upgrade")
    return _OPERATIONS[name]


def _checked(function: Operation, arguments: Json) -> Json:
    parameters = dict(list(inspect.signature(function).parameters.items())[2:])
    given = {name: value for name, value in arguments.items() if value is not None}
    for name, value in given.items():
        if name not in parameters:
            raise UsageError(
                f"{name} is not an argument here: use {', '.join(parameters) or 'none'}"
            )
        if not _fits(value, parameters[name].annotation):
            raise UsageError(f"{name} must be {_describe(parameters[name].annotation)}")
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in given:
            raise UsageError(f"{name} is required")
    return {name: _cleaned(value, parameters[name].annotation) for name, value in given.items()}


def _cleaned(value: object, kind: Any) -> object:
    if isinstance(value, list):
        return [_cleaned(item, kind) for item in value]
    return storable(value) if isinstance(value, str) and not _holds_paths(kind) else value


def _holds_paths(kind: Any) -> bool:
    return kind == PathName or any(map(_holds_paths, get_args(kind)))


def _fits(value: object, kind: Any) -> bool:
    origin, options = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in options)
    if origin is Annotated:
        return isinstance(value, str) and "\0" not in value
    if origin is Literal:
        return value in options
    if origin is list:
        return isinstance(value, list) and all(_fits(item, options[0]) for item in value)
    if kind in (int, float):
        is_number = type(value) in (int, kind)
        return is_number and isinstance(value, int | float) and 0 <= value <= _MAX_NUMBER
    return kind in (Any, object) or isinstance(value, origin or kind)


def _describe(kind: Any) -> str:
    origin, options = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(_describe(option) for option in options if option is not NoneType)
    if origin is Annotated:
        return "a path"
    if origin is Literal:
        return f"one of {', '.join(options)}"
    if origin is list:
        return f"a list, each item {_describe(options[0])}"
    return _TYPE_NAMES[origin or kind] + (", 0 or more" if kind in (int, float) else "")
