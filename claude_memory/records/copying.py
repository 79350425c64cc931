"""Quick copies of the records that a backfill makes by the ten thousand."""

from dataclasses import fields
from operator import attrgetter
from typing import TypeVar

from claude_memory.records.claims import Claim, Statement
from claude_memory.records.messages import Message, Tool
from claude_memory.records.work import Work

R = TypeVar("R", Message, Claim)

FIELD_VALUES = {
    record: attrgetter(*(field.name for field in fields(record)))
    for record in (Message, Tool, Work, Claim, Statement)
}
"""For each class: what gives an instance's fields, in the order in which the class takes them."""


def in_project(record: R, project_id: int) -> R:
    """A copy with this project. `dataclasses.replace` takes five times as long."""
    copy = type(record)(*FIELD_VALUES[type(record)](record))
    object.__setattr__(copy, "project_id", project_id)
    return copy
