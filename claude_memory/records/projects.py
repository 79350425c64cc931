"""Projects, their locations on disk, and the view that a request has of them."""

from dataclasses import dataclass

GLOBAL = 0
"""The project id of what belongs to every project."""


@dataclass(frozen=True, slots=True)
class RepoLocation:
    """A project's root folder, with the git details by which it is recognised after a move."""

    root: str
    git_dir: str | None = None
    origin: str | None = None
    first_commit: str | None = None

    def shares_history(self, other: "RepoLocation") -> bool:
        return self.first_commit is not None and self.first_commit == other.first_commit

    def has_other_origin(self, other: "RepoLocation") -> bool:
        return bool(self.origin and other.origin and self.origin != other.origin)


@dataclass(frozen=True, slots=True)
class Project:
    """A stored project. One that was merged into another keeps its row, and points to it."""

    id: int
    place: RepoLocation
    merged_into: int | None = None

    @property
    def root(self) -> str:
        return self.place.root

    @property
    def name(self) -> str:
        return self.root.rstrip("/").rpartition("/")[2] or self.root


@dataclass(frozen=True, slots=True)
class View:
    """The projects that a question is about. Global facts are part of every view."""

    project: Project | None = None
    everything: bool = False

    @property
    def project_id(self) -> int:
        return self.project.id if self.project else GLOBAL
