"""Handles lead to implementations, and arguments are validated on the way."""

import importlib
import pkgutil
import re

import pytest

from claude_memory import contracts
from claude_memory.contracts.capture import INGEST
from claude_memory.contracts.maintenance import SWEEP
from claude_memory.contracts.operation import Operation
from claude_memory.contracts.search import RECALL, SEARCH
from claude_memory.errors import UsageError, UserError
from claude_memory.service.dispatch import parameters_of, validated
from claude_memory.web import operations as web_operations

HANDLES = [
    value
    for module in pkgutil.iter_modules(contracts.__path__, f"{contracts.__name__}.")
    for value in vars(importlib.import_module(module.name)).values()
    if isinstance(value, Operation)
]


@pytest.mark.parametrize("handle", HANDLES)
def test_a_handle_names_the_function_that_implements_it(handle):
    group, name = handle.split(".")
    parameters_of(handle)  # Raises if nothing is registered under the handle.
    module = importlib.import_module(f"claude_memory.service.operations.{group}")
    assert hasattr(module, name) or (group == "web" and hasattr(web_operations, name))


def test_the_names_that_older_clients_call_are_kept():
    assert {"service.give_way", "service.attend", "pausing.pause", "pausing.resume"} <= {*HANDLES}


def test_an_unknown_operation_suggests_a_restart():
    with pytest.raises(UserError, match="restart it after an upgrade"):
        parameters_of("nothing.here")


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        (RECALL, {"query": None}, "query is required"),
        (RECALL, {"query": "x", "limt": 1}, "limt is not an argument here: use query"),
        (SEARCH, {"limit": True}, "limit must be a whole number"),
        (SEARCH, {"limit": -1}, "limit must be a whole number, 0 or more"),
        (SEARCH, {"limit": 2**80}, "limit must be a whole number"),
        (SEARCH, {"role": "\ud800"}, "role must be one of "),
        (SWEEP, {"budget_seconds": float("nan")}, "budget_seconds must be a number"),
        (INGEST, {"paths": ["a\0b"]}, "paths[0] must be a path"),
    ],
)
def test_a_wrong_argument_is_named_with_the_cause(operation, arguments, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        validated(operation, arguments)


def test_a_path_that_is_not_utf8_is_passed_on_unchanged():
    assert validated(INGEST, {"paths": ["caf\udce9"]}) == {"paths": ["caf\udce9"]}
