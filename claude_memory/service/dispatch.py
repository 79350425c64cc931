"""Finds an operation's implementation, validates its arguments and calls it, for every adapter.

An implementation is `async def name(memory, caller, *, ...)` in a module of `operations`, marked
with `@implements(HANDLE)`. Its annotations say which arguments are valid. In addition, a null
argument counts as absent, and no number may be negative. A module is imported on first use.
"""

import importlib.util
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, ParamSpec, cast, get_args

import msgspec

from claude_memory.contracts.operation import Operation, Result
from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import Json, storable
from claude_memory.records.validation import validate
from claude_memory.service.context import Caller, Memory

PathName = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*\Z", description="a path")]
"""A path argument. It reaches the operation unchanged, since a file's name need not be UTF-8."""
Implementation = Callable[..., Awaitable[Mapping[str, object]]]
P = ParamSpec("P")

_PACKAGE = "claude_memory.service.operations"
_IMPLEMENTATIONS: dict[str, Implementation] = {}
_MAX_NUMBER = 2**53


def implements(
    handle: Operation[Result],
) -> Callable[[Callable[P, Awaitable[Result]]], Callable[P, Awaitable[Result]]]:
    """Register a function as an operation. mypy checks that it returns the handle's result."""

    def register(function: Callable[P, Awaitable[Result]]) -> Callable[P, Awaitable[Result]]:
        _IMPLEMENTATIONS[handle] = function
        return function

    return register


async def perform(
    memory: Memory, caller: Caller, operation: Operation[Result], arguments: Json
) -> Result:
    """Run an operation. Raises UsageError, naming the argument, if one is not valid."""
    return cast(Result, await _find(operation)(memory, caller, **validated(operation, arguments)))


def parameters_of(name: str) -> dict[str, inspect.Parameter]:
    """The arguments that an operation takes, by name."""
    parameters = inspect.signature(_find(name)).parameters.values()
    return {p.name: p for p in parameters if p.kind is p.KEYWORD_ONLY}


def validated(operation_name: str, arguments: Json) -> Json:
    """The arguments as the operation's implementation receives them."""
    parameters = parameters_of(operation_name)
    given = {name: value for name, value in arguments.items() if value is not None}
    for name, value in given.items():
        if name not in parameters:
            raise UsageError(
                f"{name} is not an argument here: use {', '.join(parameters) or 'none'}"
            )
        given[name] = _converted(name, value, parameters[name].annotation)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in given:
            raise UsageError(f"{name} is required")
    return given


def _find(name: str) -> Implementation:
    if name not in _IMPLEMENTATIONS and re.fullmatch(r"[a-z_]+\.[a-z_]+", name):
        module = f"{_PACKAGE}.{name.partition('.')[0]}"
        if importlib.util.find_spec(module):
            importlib.import_module(module)
    if name not in _IMPLEMENTATIONS:
        raise UserError(f"the service has no operation {name!r}: restart it after an upgrade")
    return _IMPLEMENTATIONS[name]


def _converted(name: str, value: object, kind: Any) -> object:
    converted = validate(_cleaned(value, kind), kind, name)
    if kind is not Any and isinstance(converted, int | float) and not 0 <= converted <= _MAX_NUMBER:
        number = "a whole number" if isinstance(converted, int) else "a number"
        raise UsageError(f"{name} must be {number}, 0 or more, and at most {_MAX_NUMBER}")
    return converted


def _cleaned(value: object, kind: Any) -> object:
    if isinstance(value, list):
        return [_cleaned(item, kind) for item in value]
    return storable(value) if isinstance(value, str) and not _holds_paths(kind) else value


def _holds_paths(kind: Any) -> bool:
    return kind == PathName or any(map(_holds_paths, get_args(kind)))
