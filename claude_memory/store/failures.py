"""The failures of capture, by transcript: stored so that `status` knows them with no service."""

import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

from claude_memory import __version__
from claude_memory.records.transcripts import Failure, Stage
from claude_memory.store.connection import Db

VERSION = f"{__version__} on Python {sys.version.split()[0]}"
"""An upgrade of either can mend a failure."""


class FileFailure(NamedTuple):
    """How often one stage failed on one transcript, and the first cause."""

    path: str
    stage: Stage
    times: int
    cause: str
    version: str


def load(db: Db) -> list[FileFailure]:
    rows = db.execute("SELECT path, stage, count, cause, version FROM failures ORDER BY 1, 2")
    return [FileFailure(os.fsdecode(path), Stage(stage), *rest) for path, stage, *rest in rows]


def add(db: Db, path: str, failures: Iterable[Failure]) -> None:
    db.executemany(
        """INSERT INTO failures (path, stage, count, cause, version) VALUES (?, ?, 1, ?, ?)
           ON CONFLICT (path, stage) DO UPDATE SET count = count + 1""",
        [(os.fsencode(path), stage, cause, VERSION) for stage, cause in failures],
    )


def remove(db: Db, path: str, stage: Stage | None = None) -> None:
    db.execute(
        "DELETE FROM failures WHERE path = ?1 AND (?2 IS NULL OR stage = ?2)",
        [os.fsencode(path), stage],
    )
