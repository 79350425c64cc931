"""Projects, their locations on disk, and the view that a request has of them."""

from dataclasses import dataclass
from typing import NamedTuple

from claude_memory.records.times import Millis

GLOBAL = 0
"""The project id of what belongs to every project."""


@dataclass(frozen=True, slots=True)
class RepoLocation:
    """A project's root folder, with the git details by which it is recognised after a move."""

    root: str
    git_dir: str | None = None
    origin: str | None = None
    first_commit: str | None = None
    """Empty before the first commit, and None if the reflog no longer says."""

    def shares_history(self, other: "RepoLocation") -> bool:
        return bool(self.first_commit) and self.first_commit == other.first_commit

    def has_other_origin(self, other: "RepoLocation") -> bool:
        return bool(self.origin and other.origin and self.origin != other.origin)


@dataclass(frozen=True, slots=True)
class Project:
    """A stored project. One that has joined another keeps its row, and points to it."""

    id: int
    place: RepoLocation
    merged_into: int | None = None
    missing: bool = False
    """Its checkout was found to be gone while another of the same repository was in use."""

    @property
    def holder(self) -> int:
        """The id of the project that holds its records."""
        return self.merged_into or self.id

    @property
    def is_on_disk(self) -> bool:
        """Whether it is a checkout that has been seen, and has not been missed since."""
        return bool(self.place.git_dir) and not self.missing

    @property
    def root(self) -> str:
        return self.place.root

    @property
    def name(self) -> str:
        return self.root.rstrip("/").rpartition("/")[2] or self.root


class Link(NamedTuple):
    """A merge of `source` into `target` that the user asked for, or a split of the two."""

    source: int
    target: int
    joined: bool
    at: Millis


@dataclass(frozen=True, slots=True)
class View:
    """The projects that a question is about. Global facts are part of every view."""

    project: Project | None = None
    everything: bool = False

    @property
    def project_id(self) -> int:
        return self.project.id if self.project else GLOBAL
