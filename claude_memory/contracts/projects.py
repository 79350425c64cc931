"""Results and handles for listing, merging and analysing projects."""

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


class ProjectList(TypedDict):
    """The projects that hold anything, the most recently active first."""

    projects: list[ProjectJson]


class MergeResult(TypedDict):
    """The project that was kept. `merged` is None if the two were one already."""

    project: str
    merged: str | None


class AnalyzeResult(TypedDict):
    """The facts that a project's manifests show, and why any could not be read."""

    facts: list[FactJson]
    problems: list[str]


LIST_PROJECTS = Operation[ProjectList]("projects.listing")
MERGE_PROJECTS = Operation[MergeResult]("projects.merge")
ANALYZE = Operation[AnalyzeResult]("projects.analyze")
