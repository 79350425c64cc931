"""Results and handles for listing, joining, splitting and analysing projects."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import FactJson


class ProjectJson(TypedDict):
    """A project, and how much is stored for it."""

    root: str
    name: str
    origin: str | None
    sessions: int
    messages: int
    facts: int
    last_active: str | None
    excluded: bool
    joined: list[str]
    """The roots of the projects that have joined it."""


class ProjectList(TypedDict):
    """The projects that hold anything, the most recently active first."""

    projects: list[ProjectJson]


class MergeResult(TypedDict):
    """The project that was kept, and those that joined it. `merged` is the first, if any did."""

    project: str
    merged: str | None
    sources: list[str]
    dry_run: bool


class SplitResult(TypedDict):
    """The project that was set apart, and those that now hold the rest."""

    project: str
    split_from: list[str]


class SuggestionJson(TypedDict):
    """A project whose folder is gone, and the one that it probably belongs to."""

    source: str
    target: str
    sessions: int
    evidence: list[str]


class SuggestionList(TypedDict):
    """Suggested joins, sorted by target. `MERGE_PROJECTS` accepts one."""

    suggestions: list[SuggestionJson]


class AnalyzeResult(TypedDict):
    """The facts that a project's manifests show, and why any could not be read."""

    facts: list[FactJson]
    problems: list[str]


LIST_PROJECTS = Operation[ProjectList]("projects.listing")
MERGE_PROJECTS = Operation[MergeResult]("projects.merge")
SPLIT_PROJECT = Operation[SplitResult]("projects.split")
SUGGEST_JOINS = Operation[SuggestionList]("projects.suggest")
ANALYZE = Operation[AnalyzeResult]("projects.analyze")
