"""The field types and limits of the JSON that a model or an agent hands in."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_ITEMS = 200
MAX_TEXT = 2000

LIMITED = Meta(max_length=MAX_ITEMS)
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Texts = Annotated[tuple[Text, ...], LIMITED]
Words = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT, pattern=r"\S")]
Weight = Annotated[int, Meta(ge=1, le=3)]


class Closed(Struct, frozen=True, forbid_unknown_fields=True):
    """An object in which a misspelt field is an error, since ignoring it could reverse a fact."""


class Occasions(Closed, frozen=True):
    """The `when` of a fact, before its literals are checked."""

    errors: Texts = ()
    paths: Texts = ()
    commands: Texts = ()


def without_nulls(value: object, depth: int = 5) -> object:
    """Drop null fields: models write null for one that they mean to leave out."""
    if depth and isinstance(value, dict):
        return {k: without_nulls(v, depth - 1) for k, v in value.items() if v is not None}
    if depth and isinstance(value, list):
        return [without_nulls(item, depth - 1) for item in value]
    return value
