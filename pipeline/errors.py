"""Errors as plain data, which the stages return in place of raising."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeVar, TypeVarTuple

from claude_memory.errors import UserError
from claude_memory.files.folder_access import FolderAccessError
from claude_memory.log import describe_bug
from claude_memory.records.text import storable
from claude_memory.records.transcripts import Failure, Stage
from claude_memory.store.connection import StoreError

T = TypeVar("T")
Args = TypeVarTuple("Args")


class ErrorKind(Enum):
    """The cause of a `FileError`, which decides when the file is tried again."""

    GONE = auto()
    """No problem: agents move and delete their files."""
    IO = auto()
    """Tried again at the next rescan."""
    INVALID = auto()
    """Tried again when the file changes."""
    BUG = auto()
    """Tried again when the file changes, or after an upgrade."""
    STORE = auto()
    """Tried again in a few seconds, since a full disk may have been cleared."""
    NO_ACCESS = auto()
    """Tried again when the folder opens, or the file changes."""
    WORKER = auto()
    """Its worker process was lost. Tried again at once, without one."""


@dataclass(frozen=True, slots=True)
class FileError:
    """An error that ends the reading of one file. A `Failure` costs only one message."""

    kind: ErrorKind
    message: str
    """For the user. It never quotes the transcript."""
    detail: str = ""
    """The folder for NO_ACCESS, and the exception's type and place for BUG."""

    @classmethod
    def of(cls, error: Exception, path: str) -> "FileError":
        name, text = storable(path), str(error)
        if isinstance(error, StoreError):
            return cls(ErrorKind.STORE, text)
        if isinstance(error, FolderAccessError):
            return cls(ErrorKind.NO_ACCESS, text, error.folder)
        if isinstance(error, UserError):
            return cls(ErrorKind.INVALID, text if name in text else f"{name}: {text}")
        if isinstance(error, OSError):
            gone = isinstance(error, FileNotFoundError) and not os.path.lexists(path)
            kind = ErrorKind.GONE if gone else ErrorKind.IO
            return cls(kind, f"cannot read {name}: {error.strerror}")
        cause = describe_bug(error)
        return cls(ErrorKind.BUG, f"cannot read {name}: a bug: {cause}", cause)


def attempt(path: str, stage: Callable[[*Args], T], *args: *Args) -> T | FileError:
    """The result of a stage for the file at `path`, or what it raised."""
    try:
        return stage(*args)
    except Exception as error:
        return FileError.of(error, path)


@contextmanager
def noting_bugs(failures: list[Failure], stage: Stage) -> Iterator[None]:
    """Add a bug in the block to `failures`, and go on. A full disk or the like is raised."""
    try:
        yield
    except (OSError, UserError):
        raise
    except Exception as error:
        failures.append(Failure(stage, describe_bug(error)))
