"""Reports the stored failures of capture's stages, and retries them after an upgrade."""

import os
from collections.abc import Container

from claude_memory.pipeline import refold
from claude_memory.records.text import storable
from claude_memory.records.transcripts import Stage
from claude_memory.store import cursors, failures
from claude_memory.store.connection import Db
from claude_memory.store.failures import FileFailure

_LOSSES = {
    Stage.PARSE: "could not be parsed, and went unstored",
    Stage.REDACT: "could not be redacted, and went unstored",
    Stage.DISTILL: "could not be distilled, and gave no facts",
    Stage.INDEX: "could not be indexed, and went unstored",
}


def describe_failures(db: Db, paths: Container[str] | None = None) -> list[str]:
    """The problems of these transcripts, or of all. One that is gone can no longer be mended."""
    return [
        *(
            _describe(failure)
            for failure in failures.load(db)
            if (paths is None or failure.path in paths) and os.path.exists(failure.path)
        ),
        *(
            f"a statement could not be resolved, and gave no fact (a bug: {cause})"
            for cause in refold.unresolved(db).values()
        ),
    ]


def retry_after_upgrade(db: Db) -> None:
    """Drop the cursors of the files that another version failed on, so they are read again."""
    cursors.remove(db, {f.path for f in failures.load(db) if f.version != failures.VERSION})


def _describe(failure: FileFailure) -> str:
    name = storable(failure.path)
    if failure.stage is Stage.READ:
        return f"cannot read {name}: a bug: {failure.cause}"
    messages = "1 message" if failure.times == 1 else f"{failure.times:,} messages"
    return f"{name}: {messages} {_LOSSES[failure.stage]} (a bug: {failure.cause})"
