"""Results and handles for reading facts and their history."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import ConflictJson, FactJson


class FactList(TypedDict):
    """A page of facts, and how many there are in all."""

    facts: list[FactJson]
    total: int


class CorrectionJson(TypedDict):
    """A correction that was made to a fact."""

    kind: str
    by: str
    at: str
    text: NotRequired[str]
    reason: NotRequired[str]
    quote: NotRequired[str]
    by_model: NotRequired[bool]


class Explanation(TypedDict):
    """A fact with its predecessors, successors, conflicts and corrections."""

    fact: FactJson
    replaced: list[FactJson]
    replaced_by: list[FactJson]
    conflicts: list[ConflictJson]
    corrections: list[CorrectionJson]


class ConflictList(TypedDict):
    """The open conflicts."""

    conflicts: list[ConflictJson]


class FactEvent(TypedDict):
    """A moment at which a fact began or ceased to hold."""

    at: str
    kind: str
    fact: FactJson
    replaced_by: NotRequired[str | None]


class ChangeList(TypedDict):
    """The events since a time, newest first."""

    since: str
    changes: list[FactEvent]


LIST_FACTS = Operation[FactList]("facts.listing")
EXPLAIN = Operation[Explanation]("facts.explain")
LIST_CONFLICTS = Operation[ConflictList]("facts.conflicts")
LIST_CHANGES = Operation[ChangeList]("facts.changes")
