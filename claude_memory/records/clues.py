"""Clues: what a transcript shows about the repository of the folder that it ran in.

A clue holds a digest and no text. It only has to equal another clue, and so it needs no redaction
and gives nothing away after a purge.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from claude_memory.records.ids import derive_id
from claude_memory.records.remotes import normalise_origin

HASH_DIGITS = 7
SUBJECT_CHARACTERS = 16


class ClueKind(StrEnum):
    """What was shown. The values are stored."""

    PUSH = "push"
    """The remote of a push to `origin`, or to the default remote."""
    ORIGIN = "origin"
    """The remote that git listed as `origin`."""
    PULL_REQUEST = "pull_request"
    """The remote on which a pull request was opened. For a fork, that is the upstream one."""
    OTHER_PUSH = "other_push"
    """The remote of any other push: a fork, a mirror or a deployment."""
    CHECKOUT = "checkout"
    """The path of a checkout of the same repository."""
    COMMIT_MADE = "commit_made"
    COMMIT_LISTED = "commit_listed"
    WORKTREE_FOLDER = "worktree_folder"
    """The folder in which a worktree manager keeps this repository's worktrees."""


@dataclass(frozen=True, slots=True)
class Clue:
    """One thing that was shown, as a digest."""

    kind: ClueKind
    digest: str

    def of(self, project_id: int) -> "ProjectClue":
        return ProjectClue(project_id, self.kind, self.digest)


class ProjectClue(NamedTuple):
    """A clue, with the project whose folder showed it."""

    project_id: int
    kind: ClueKind
    digest: str


def remote_digest(url: str) -> str:
    return derive_id("remote", normalise_origin(url) or url)


def path_digest(path: str) -> str:
    """The same in /private/var as in /var, since git prints a path with macOS's links followed."""
    return derive_id("path", path.removeprefix("/private").rstrip("/"))


def commit_digest(commit: str, subject: str) -> str:
    """Short hashes collide across repositories, so the start of the subject counts too."""
    return derive_id("commit", commit[:HASH_DIGITS], subject.strip()[:SUBJECT_CHARACTERS])
