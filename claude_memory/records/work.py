"""Work records: the commits, pull requests, plans and the like that an agent produced.

Each is stored as a message with `via` set to `work`, so it is redacted, searched, purged and
exported like any other. This module also writes and reads the layout of their text.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.M)
"""The line that opens a file's section in a patch for `apply_patch`."""


class WorkKind(StrEnum):
    """What a work record is. The values are stored."""

    COMMIT = "commit"
    PULL_REQUEST = "pull_request"
    PLAN = "plan"
    TODO = "todo"
    """A whole to-do list. A session's latest one supersedes the others."""
    SUMMARY = "summary"
    """What a client wrote when it compacted a conversation."""
    REPORT = "report"
    """A sub-agent's final report."""
    INSTRUCTION = "instruction"
    """The lines that an agent added to an instruction file, which is its only file."""


@dataclass(frozen=True, slots=True)
class Work:
    """What a work record has besides its text. Its fields are stored."""

    kind: WorkKind
    ref: str = ""
    """A commit's hash or a pull request's address. Empty where the transcript does not show it."""
    files: tuple[str, ...] = ()
    """The paths that the transcript shows. A commit's are relative, and may be folders or few."""
    replaces: str = ""
    """The hash of the commit that this one amended."""


class TodoStatus(StrEnum):
    """How far an item of a to-do list is. The value is its mark in the list's text."""

    PENDING = " "
    IN_PROGRESS = "~"
    DONE = "x"
    CANCELLED = "-"

    @property
    def is_open(self) -> bool:
        return self in (TodoStatus.PENDING, TodoStatus.IN_PROGRESS)


class TodoItem(NamedTuple):
    """One line of a to-do list."""

    status: TodoStatus
    text: str


UNTITLED = "(title not shown)"
"""Takes the place of a pull request's title, where the command that wrote its body had none."""

_LABELS = {WorkKind.COMMIT: "Commit", WorkKind.PULL_REQUEST: "Pull request"}
_FILES = "\n\nFiles: "
_TODO_LINE = re.compile(r"^- \[([ ~x-])\] (.+)", re.M)


def work_text(work: Work, body: str) -> str:
    """The stored text. It has the hash or address and the files, so that search finds them."""
    if label := _LABELS.get(work.kind):
        body = f"{label} {work.ref}".rstrip() + f": {body}"
    return body.rstrip() + (_FILES + ", ".join(work.files) if work.files else "")


def work_body(work: Work, text: str) -> str:
    """The text without what `work_text` added: for a commit, its message."""
    if work.files and _FILES in text:
        text = text.rpartition(_FILES)[0]
    if work.kind in _LABELS:
        text = text.partition(": ")[2]
    return text.strip()


def work_title(work: Work, text: str) -> str:
    """The first line: a commit's subject, or the title of a pull request or plan."""
    return work_body(work, text).partition("\n")[0].lstrip("# ").strip()


def todo_text(items: Iterable[TodoItem]) -> str:
    return "\n".join(f"- [{item.status}] {' '.join(item.text.split())}" for item in items)


def todo_items(text: str) -> list[TodoItem]:
    return [TodoItem(TodoStatus(mark), line) for mark, line in _TODO_LINE.findall(text)]


def open_items(text: str) -> list[str]:
    """What a to-do list leaves to do."""
    return [item.text for item in todo_items(text) if item.status.is_open]
