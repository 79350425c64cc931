"""The roles that a value fills, such as "package manager" or "tool for feature flags".

A change that names no old value replaces the belief that has the same role.
"""

import re
from collections.abc import Hashable, Iterator
from functools import cache

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.resolve.normalize import normalize_text
from claude_memory.records.claims import WHOLE_PROJECT, Statement

SIDE_SUBJECTS = ("tests", "ci", "development", "staging", "preview", "previews", "analytics")
"""Subjects that may keep a database or a host of their own when the project's changes."""

_PURPOSE = re.compile(
    r" (?:for|as) (.{1,80}?)(?: (?:now|because|since|last|instead|these|anymore)\b|[,.;]|$)"
    r"| (?:moved|migrated|switched) (?!from|to|over|back|away|off)(.{1,40}?) (?:from|to|off) "
)
_NUMBER = re.compile(r"\d[\d.]*")


def purpose_of(statement: Statement) -> Span:
    """What a tool is said to be for: the "feature flags" of "We use X for feature flags"."""
    found = _PURPOSE.search(statement.text)
    said = Span.of(found[1] or found[2]).without("empty_modifier", "when") if found else NOTHING
    return NOTHING if said.has("merit") or not said.without("whole") else said


def is_side_use(subject: str, purpose: Span) -> bool:
    return subject in SIDE_SUBJECTS or (Span.of(subject) + purpose).has("workload")


def roles_of_name(statement: Statement, name: str, purpose: frozenset[str]) -> Iterator[Hashable]:
    """The roles of a named tool: its name in any version, its groups, and its purpose."""
    yield name
    yield from (("group", group) for group in _groups().get(name, ()))
    if statement.subject == WHOLE_PROJECT and purpose:
        yield statement.predicate, purpose


def roles_of_rule(words: frozenset[str]) -> Iterator[Hashable]:
    """The roles of a rule: its words with one value left out, a number or a group's member."""
    numbers = frozenset(filter(_NUMBER.fullmatch, words))
    if len(numbers) == 1:
        yield "number", words - numbers
    for word in sorted(words & _groups().keys()):
        for group in _groups()[word]:
            yield group, words - {word} - numbers - normalize_text(group).words


@cache
def _groups() -> dict[str, list[str]]:
    """The groups of alternatives that each value is in, by its name and by its stem."""
    groups: dict[str, list[str]] = {}
    for group, values in table("entities")["alternatives"].items():
        for value in values:
            stems = normalize_text(value).words
            for key in {value.casefold(), *(stems if len(stems) == 1 else ())}:
                groups.setdefault(key, []).append(group)
    return groups
