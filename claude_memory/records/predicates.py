"""The predicates that we know, and how the resolver treats each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class PredicatePolicy:
    """How the resolver decides whether two statements with one predicate agree or conflict."""

    values: Literal["one", "many"] = "many"
    """How many values a subject holds at a time."""
    match: Literal["name", "wording", "exact"] = "wording"
    """What makes two objects the same: a name and version, their words, or every character."""


_ONE_NAME = PredicatePolicy("one", "name")
_NAMES = PredicatePolicy("many", "name")

RULE_PREDICATES = ("convention", "decision", "constraint", "preference", "context", "lesson")
COMMAND_PREDICATES = ("test_command", "build_command", "lint_command", "run_command")

POLICIES: Mapping[str, PredicatePolicy] = {
    "uses_database": _ONE_NAME,
    "auth_method": _ONE_NAME,
    "deployment_platform": _ONE_NAME,
    "uses_framework": _NAMES,
    "uses_language": _NAMES,
    "uses_tool": _NAMES,
    **dict.fromkeys(RULE_PREDICATES, PredicatePolicy()),
    **dict.fromkeys(COMMAND_PREDICATES, PredicatePolicy("many", "exact")),
}

Family = Literal["statements", "commands"]


def family_of(predicate: str) -> Family:
    """Families are folded apart: commands are observed all day, and contradict no statement."""
    return "commands" if predicate in COMMAND_PREDICATES else "statements"
