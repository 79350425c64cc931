"""Runs the commit stage for a batch, and narrows a failure down to the message that causes it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from claude_memory.pipeline.commit import CommitContext, commit, dry_run, with_messages
from claude_memory.pipeline.distill.chunks import DistilledChunk
from claude_memory.pipeline.errors import FileError, noting_bugs
from claude_memory.projects.locator import Locator
from claude_memory.records.transcripts import Stage
from claude_memory.settings import Settings
from claude_memory.store.connection import StoreError
from claude_memory.store.database import Database

MAX_REFOLD_SHARE = 0.05
"""Of a backfill's time."""


class BatchWriter:
    """Commits batches in one transaction each, and paces the refolding of a backfill."""

    def __init__(
        self, settings: Callable[[], Settings], database: Database, locator: Locator
    ) -> None:
        self._settings = settings
        self._database = database
        self._locator = locator
        self._catch_up_after = 0.0

    async def write(
        self, chunks: Sequence[DistilledChunk], *, is_last: bool
    ) -> Sequence[int | FileError]:
        """Each chunk's number of new messages, or its error. `is_last` ends a backfill."""
        catch_up = is_last or time.monotonic() > self._catch_up_after
        locations = {f: found for c in chunks for f, found in c.redacted.locations.items()}
        try:
            gone = await self._locator.gone_paths(locations)
            began = time.monotonic()
            outcomes = await self._commit(chunks, CommitContext(self._settings(), gone, catch_up))
        except Exception as error:
            return [FileError.of(error, chunk.redacted.cursor.path) for chunk in chunks]
        if catch_up:
            self._catch_up_after = began + (time.monotonic() - began) / MAX_REFOLD_SHARE
        return outcomes

    async def _commit(
        self, chunks: Sequence[DistilledChunk], context: CommitContext
    ) -> Sequence[int | FileError]:
        try:
            return await self._database.write(commit, chunks, context)
        except StoreError:
            raise
        except Exception:  # One by one, so that a fault in one file holds up no other.
            return [await self._commit_alone(chunk, context) for chunk in chunks]

    async def _commit_alone(self, chunk: DistilledChunk, context: CommitContext) -> int | FileError:
        try:
            try:
                [outcome] = await self._database.write(commit, [chunk], context)
            except StoreError:
                raise
            except Exception:
                chunk = await self._without_unstorable(chunk, context)
                [outcome] = await self._database.write(commit, [chunk], context)
        except Exception as error:
            return FileError.of(error, chunk.redacted.cursor.path)
        return outcome

    async def _without_unstorable(
        self, chunk: DistilledChunk, context: CommitContext
    ) -> DistilledChunk:
        kept, failures = [], list(chunk.failures)
        for message in chunk.redacted.messages:
            with noting_bugs(failures, Stage.INDEX):
                await self._database.write(dry_run, with_messages(chunk, [message]), context)
                kept.append(message)
        return replace(with_messages(chunk, kept), failures=failures)
