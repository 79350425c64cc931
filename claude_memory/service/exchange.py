"""One exchange with the sync remote: receive, send, apply purges to it, and compact it."""

import os
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import TypeVar, TypeVarTuple

import anyio
from msgspec.structs import replace

from claude_memory.contracts.sync import ExchangeResult
from claude_memory.errors import UserError
from claude_memory.files.folder_access import in_folder
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.text import storable
from claude_memory.records.times import now
from claude_memory.service.commit import commit, commit_erasure
from claude_memory.service.context import Memory
from claude_memory.store import change_log, sync_state
from claude_memory.store.connection import Db
from claude_memory.store.sync_state import Checkpoint, Peer
from claude_memory.sync import compaction
from claude_memory.sync.incoming import merge_batch, without_purged
from claude_memory.sync.outgoing import next_batch
from claude_memory.sync.remotes import Remote, open_remote
from claude_memory.sync.segments import (
    KEY_CHECK,
    AlteredError,
    Batch,
    Cipher,
    Content,
    IncompleteError,
    Segment,
    unpacked,
)
from claude_memory.sync.selection import excluded_folders, excluded_there, note_left_out
from claude_memory.sync.setup_file import Setup, load_setup

T = TypeVar("T")
Args = TypeVarTuple("Args")

TIMEOUT_SECONDS = 60


@asynccontextmanager
async def connected(memory: Memory, setup: Setup) -> AsyncIterator["Exchange"]:
    remote = await in_folder(
        setup.label, open_remote, setup.address, setup.password, timeout=TIMEOUT_SECONDS
    )
    try:
        yield Exchange(memory, setup, remote)
    finally:
        remote.close()


async def note_failure(memory: Memory, setup: Setup, error: UserError | None) -> None:
    """Keep the reason for `status`. Writing it at each try would keep the service from idling."""
    why = f"sync is waiting for {setup.label}: {error}" if error else None
    if await memory.database.read(sync_state.failure, setup.id) != why:
        await memory.database.write(sync_state.set_failure, setup.id, why)


class Exchange:
    """This device's side of a remote. Each step commits its checkpoint, so any can be repeated."""

    def __init__(self, memory: Memory, setup: Setup, remote: Remote) -> None:
        self._memory = memory
        self._database = memory.database
        self._setup = setup
        self._remote = remote
        self._cipher = Cipher(setup.key)
        self._at = Checkpoint()
        self._problems: list[str] = []
        self._verified: dict[str, tuple[Segment, int]] = {}
        """For each device, the file that `_is_replaced` last read, and the time in it."""

    async def prepare(self) -> bool:
        """Make the remote's folder or tables. Returns whether it is in use."""
        await self._call(self._remote.prepare)
        return bool(await self._call(self._remote.segments))

    async def mark(self) -> None:
        """Mark a new remote with the key."""
        if not await self._add(KEY_CHECK, _content([], 0)):
            raise UserError("another machine has just set up this remote: run `sync setup` again")

    async def check_key(self) -> None:
        try:
            await self._read(KEY_CHECK)
        except IncompleteError:
            raise UserError(f"{self._setup.label} holds no synced memory yet") from None
        except AlteredError:
            raise UserError(f"the key is not that of {self._setup.label}") from None

    async def run(self) -> ExchangeResult:
        async with self._memory.sync_lock:
            self._problems = []
            listed = await self._call(self._remote.segments)
            await self.check_key()
            await self._resume(listed)
            received = await self._receive(listed)
            number = self._at.number
            sent = await self._send()
            if self._at.number != number:
                await self._compact()
                listed = await self._call(self._remote.segments)
            await self._scrub(listed)
            self._at.problems = list(dict.fromkeys(self._problems))
            await self._save()
            await note_failure(self._memory, self._setup, None)
            return {"sent": sent, "received": received, "problems": self._at.problems}

    async def _resume(self, listed: list[Segment]) -> None:
        """Load the checkpoint, and wind it back if the remote or the settings call for that."""
        at = await self._database.read(sync_state.load)
        if at.setup_id != self._setup.id:
            at = Checkpoint(
                self._setup.id, backlog_seq=await self._database.read(change_log.last_seq)
            )
        self._at, settings = at, self._memory.settings
        if at.sending and await self._time_in(self._next_segment()) == at.sending[0]:
            self._note_sent(*at.sending)
        own = [segment for segment in listed if segment.device == at.device]
        if not await self._is_only_writer(own):
            # Nobody can tell which of this id's segments the others have read.
            at.device, at.number, at.sent_seq, at.sending = sync_state.new_device_id(), 0, 0, None
        else:
            for gap in compaction.gaps([segment for segment in own if not segment.copy]):
                at.sent_seq = 0
                await self._save()
                await self._add(gap, _content([], now()))
        excluded = set(excluded_folders(settings))
        if at.excluded - excluded or (at.facts_only and not settings.sync.facts_only):
            at.sent_seq, at.peers, at.copies_read = 0, {}, set()  # What was left out is wanted.
        at.facts_only, at.excluded = settings.sync.facts_only, excluded

    async def _is_only_writer(self, own: list[Segment]) -> bool:
        """Not if a restored backup or a cloned disk shares our id, or our last segment is lost."""
        originals = [segment for segment in own if not segment.copy]
        last = max(originals, key=lambda segment: segment.last, default=None)
        if (last.last if last else 0) != self._at.number:
            return False
        if last and await self._is_replaced(last, self._at.sent_at):
            return False
        for copy in (segment for segment in own if segment.copy):
            times = await self._time_in(copy), await self._time_in(copy._replace(copy=""))
            if times[0] is not None and times[0] == times[1]:  # Two devices applied one purge.
                await self._call(self._remote.delete, copy)
            elif None not in times:
                return False
        return True

    async def _is_replaced(self, segment: Segment, time: int) -> bool:
        """Whether another writer's segment has taken the place of the one with this time."""
        if self._verified.get(segment.device) == (segment, time):
            return False
        if (found := await self._time_in(segment)) is not None:
            self._verified[segment.device] = segment, found
        return found not in (None, time)

    async def _receive(self, listed: list[Segment]) -> int:
        at, received = self._at, 0
        theirs = [s for s in listed if s.device not in (at.device, KEY_CHECK.device)]
        latest = {segment.device: segment.last for segment in sorted(theirs, key=lambda s: s.last)}
        at.peers = {id: replace(at.peers.get(id, Peer()), latest=n) for id, n in latest.items()}
        for segment in theirs:
            peer = at.peers[segment.device]
            is_last_read = segment.last == peer.cursor and not segment.copy
            if is_last_read and await self._is_replaced(segment, peer.at):
                peer.cursor = 0
        at.copies_read &= {segment.copy for segment in theirs}
        await self._save()
        unread = [segment for segment in theirs if not self._has_read(segment)]
        for done, segment in enumerate(compaction.in_reading_order(unread)):
            is_next = segment.copy or segment.first <= self._at.peers[segment.device].cursor + 1
            if is_next and not self._has_read(segment):
                self._step(done, len(unread))
                # One that is incomplete shows as lag until the rest arrives.
                with self._reported(), suppress(IncompleteError):
                    received += await self._merge(segment, await self._read(segment))
        return received

    def _has_read(self, segment: Segment) -> bool:
        if segment.copy:
            return segment.copy in self._at.copies_read
        return segment.last <= self._at.peers.get(segment.device, Peer()).cursor

    async def _merge(self, segment: Segment, content: Content) -> int:
        """Each batch is a transaction. The cursor commits with the last, or after it."""
        at = self._at
        if segment.copy:
            moved = replace(at, copies_read=at.copies_read | {segment.copy})
        else:
            peer = Peer(content.name, content.at, segment.last, at.peers[segment.device].latest)
            moved = replace(at, peers=at.peers | {segment.device: peer})
        received = 0

        def change(
            batch: Batch, excluded: tuple[str, ...], is_last: bool, work: UnitOfWork
        ) -> None:
            merge_batch(work, batch, excluded, segment)
            note_left_out(moved, work.settings)
            if is_last:
                sync_state.save(work.db, moved)

        for number, data in enumerate(content.batches, 1):
            batch = unpacked(data, segment)
            note_left_out(moved, settings := self._memory.settings)
            excluded = await self._call(excluded_there, settings, batch, content.home)
            has_purge = any(line["type"] == "tombstone" for line in batch.lines)
            write = commit_erasure if has_purge else commit
            await write(
                self._memory, partial(change, batch, excluded, number == len(content.batches))
            )
            received += batch.records
        self._at = moved
        return received

    async def _send(self) -> int:
        at, sent = self._at, 0
        start, end = at.sent_seq, await self._database.read(change_log.last_seq)
        while at.sent_seq < end or not at.number:  # The first segment announces the device.
            self._step(at.sent_seq - start, end - start)
            note_left_out(at, settings := self._memory.settings)
            batch, seq = await self._database.read(next_batch, settings, at)
            if not batch and at.number:
                at.sent_seq = seq
                continue
            if not at.sending or at.sending[1] != seq:
                at.sending = now(), seq
            await self._save()
            content = _content([batch.packed()] if batch else [], at.sending[0])
            if not await self._add(self._next_segment(), content):
                raise UserError("a copy of this device wrote at the same time: sync again")
            self._note_sent(*at.sending)
            sent += batch.records if batch else 0
        await self._save()
        return sent

    def _note_sent(self, time: int, seq: int) -> None:
        at = self._at
        at.number, at.sent_at, at.sent_seq, at.sending = at.number + 1, time, seq, None

    async def _compact(self) -> None:
        """Join this device's small segments. The new one is there before the old ones go."""
        listed = await self._call(self._remote.segments)
        own = [s for s in listed if s.device == self._at.device and not s.copy]
        for whole, left in compaction.leftovers(own).items():
            if await self._time_in(whole) is not None:
                await self._delete(left)
                own = [segment for segment in own if segment not in left]
        for run in compaction.runs(own):
            with self._reported():
                parts = {segment: await self._read(segment) for segment in run}
                batches = await anyio.to_thread.run_sync(compaction.joined, parts)
                whole = Segment(self._at.device, run[0].first, run[-1].last)
                if await self._add(whole, replace(parts[run[-1]], batches=batches)):
                    await self._delete(run)

    async def _scrub(self, listed: list[Segment]) -> None:
        """Rewrite every device's segments that hold purged records, also those that come late."""
        at = self._at
        if (purges := await self._database.read(sync_state.purge_stamp)) != at.purges:
            at.purges, at.scrubbed = purges, set()
        held = (s for s in listed if purges and s.device != KEY_CHECK.device)
        versions = {f"{s.copy or s.name} {s.size}": s for s in held}
        at.scrubbed &= versions.keys()
        for done, version in enumerate(due := sorted(versions.keys() - at.scrubbed)):
            self._step(done, len(due))
            with self._reported("a purge is unfinished, since "):
                if await self._remove_purged(versions[version]):
                    at.scrubbed.add(version)

    async def _remove_purged(self, segment: Segment) -> bool:
        """Returns whether the segment needed no change."""
        if not (data := await self._call(self._remote.get, segment)) and segment.size:
            return False  # Compacted meanwhile.
        at = self._at
        content = self._cipher.decrypt(segment, data)
        is_merged = segment.device == at.device or self._has_read(segment)
        whole = is_merged and not at.facts_only and not at.excluded

        def cleaned(db: Db, packed: bytes) -> bytes:
            batch = unpacked(packed, segment)
            kept = without_purged(db, batch, segment, was_merged_whole=whole)
            return packed if kept == batch else kept.packed()

        kept = [await self._database.read(cleaned, packed) for packed in content.batches]
        if kept != content.batches:
            data = self._cipher.encrypt(segment, replace(content, batches=kept))
            await self._call(self._remote.replace, segment, data)
        return kept == content.batches

    def _step(self, done: int, total: int) -> None:
        if load_setup(self._memory.settings) != self._setup:
            raise UserError("`sync leave` has stopped the exchange")
        for report in self._memory.sync_reports:
            report(done, total)

    @contextmanager
    def _reported(self, opening: str = "") -> Iterator[None]:
        """One segment's fault stops no other."""
        try:
            yield
        except UserError as error:
            self._problems.append(f"sync: {opening}{error}")

    def _next_segment(self) -> Segment:
        return Segment(self._at.device, self._at.number + 1, self._at.number + 1)

    async def _save(self) -> None:
        if await self._database.read(sync_state.load) != self._at:
            await self._database.write(sync_state.save, self._at)

    async def _time_in(self, segment: Segment) -> int | None:
        """When it was first written. None if it is missing or unreadable."""
        data = await self._call(self._remote.get, segment)
        try:
            return self._cipher.decrypt(segment, data).at
        except UserError:
            return None

    async def _read(self, segment: Segment) -> Content:
        data = await self._call(self._remote.get, segment)
        return self._cipher.decrypt(segment, data)

    async def _add(self, segment: Segment, content: Content) -> bool:
        return await self._call(self._remote.add, segment, self._cipher.encrypt(segment, content))

    async def _delete(self, segments: list[Segment]) -> None:
        for segment in segments:
            await self._call(self._remote.delete, segment)

    async def _call(self, work: Callable[[*Args], T], *args: *Args) -> T:
        return await in_folder(self._setup.label, work, *args, timeout=TIMEOUT_SECONDS)


def _content(batches: list[bytes], at: int) -> Content:
    return Content(storable(socket.gethostname()), storable(os.path.expanduser("~")), at, batches)
