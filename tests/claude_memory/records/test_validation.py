"""Validation errors name the field and what it must be."""

from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from claude_memory.errors import UsageError
from claude_memory.records.claims import Scope
from claude_memory.records.validation import validate


class Item(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1)]
    scope: Scope | None = None


class Order(Struct):
    items: tuple[Item, ...] = ()
    share: Annotated[float, Meta(ge=0, le=1)] = 0
    version: Literal[1] = 1
    spans: Annotated[tuple[tuple[int, int], ...], Meta(description="pairs")] = ()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([], "it must be an object"),
        ({"items": 1}, "items must be a list, each item an object"),
        ({"items": [{}]}, "items[0].name is missing"),
        ({"items": [{"name": ""}]}, "items[0].name must be a string that is not empty"),
        ({"items": [{"nam": "a"}]}, "items[0].nam is not a field: use name, scope"),
        ({"items": [{"scope": "private"}]}, "items[0].scope must be one of project, global"),
        ({"items": [{"scope": "\ud800"}]}, "it has a key or a choice that is not Unicode"),
        ({"share": float("nan")}, "share must be a number from 0 to 1"),
        ({"version": 2}, "version must be 1"),
        ({"spans": [[1, "2"]]}, "spans must be pairs"),
    ],
)
def test_an_error_names_the_field_and_the_cause(value, message):
    with pytest.raises(UsageError) as raised:
        validate(value, Order)
    assert str(raised.value) == message


def test_a_named_value_starts_the_path():
    with pytest.raises(UsageError, match=r"^ids\[1\] must be a whole number$"):
        validate([1, True], list[int], "ids")
