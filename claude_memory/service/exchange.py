"""One exchange with the sync remote: receive, send, apply purges to it, and compact it."""

import hashlib
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar, TypeVarTuple

import anyio

from claude_memory.contracts.sync import ExchangeResult
from claude_memory.errors import UserError
from claude_memory.files.folder_access import in_folder
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.text import Json
from claude_memory.records.times import now
from claude_memory.service.commit import commit, commit_erasure
from claude_memory.service.context import Memory
from claude_memory.store import change_log, sync_state
from claude_memory.store.sync_state import Checkpoint, Peer
from claude_memory.sync import records
from claude_memory.sync.remotes import Remote, open_remote
from claude_memory.sync.segments import (
    KEY_CHECK,
    AlteredError,
    Cipher,
    Content,
    IncompleteError,
    Segment,
    in_export_order,
)
from claude_memory.sync.setup_file import Setup
from claude_memory.transfer.report import SkipReason

T = TypeVar("T")
Args = TypeVarTuple("Args")

TIMEOUT_SECONDS = 60
MIN_COMPACTED_SEGMENTS = 32
MAX_COMPACTED_BYTES = 512 * 1024


@asynccontextmanager
async def connected(memory: Memory, setup: Setup) -> AsyncIterator["Exchange"]:
    remote = await in_folder(
        setup.label, open_remote, setup.address, setup.password, timeout=TIMEOUT_SECONDS
    )
    try:
        yield Exchange(memory, setup, remote)
    finally:
        remote.close()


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
        self._scrubbed: dict[Segment, str] = {}
        """So that one unreadable segment does not have all the others read again and again."""

    async def join(self, *, is_new_key: bool) -> bool:
        """Mark a new remote with the key, or check the key. False if the user must give one."""
        await self._call(self._remote.prepare)
        listed = await self._call(self._remote.segments)
        if is_new_key:
            mark = self._cipher.encrypt(KEY_CHECK, Content("", 0, []))
            return not listed and await self._call(self._remote.add, KEY_CHECK, mark)
        await self._check_key()
        return True

    async def run(self, report: Callable[[int, int], None] = lambda *_: None) -> ExchangeResult:
        async with self._memory.sync_lock:
            self._problems = []
            listed = await self._call(self._remote.segments)
            await self._check_key()
            await self._resume(listed)
            received = await self._receive(listed, report)
            sent = await self._send(report)
            await self._scrub()
            if sent:
                await self._compact()
            self._at.problems = list(dict.fromkeys(self._problems))
            await self._save()
            return {"sent": sent, "received": received, "problems": self._at.problems}

    async def _check_key(self) -> None:
        try:
            await self._read(KEY_CHECK)
        except IncompleteError:
            raise UserError(f"{self._setup.label} holds no synced memory yet") from None
        except AlteredError:
            raise UserError(f"the key is not that of {self._setup.label}") from None

    async def _resume(self, listed: list[Segment]) -> None:
        at = await self._database.read(sync_state.load)
        if at.setup_id != self._setup.id:
            at = Checkpoint(self._setup.id)
        self._at, settings = at, self._memory.settings
        if at.sending:
            data = await self._call(self._remote.get, self._next_segment())
            if hashlib.sha256(data).hexdigest() == at.sending[0]:
                at.number, at.sent_seq = at.number + 1, at.sending[1]
            at.sending = None
        own = [segment for segment in listed if segment.device == at.device]
        latest = max((segment.last for segment in own), default=0)
        if latest != at.number or any(segment.copy for segment in own):
            # A restored backup or a cloned disk shares this id, or the remote lost segments.
            at.sent_seq = 0 if latest < at.number else at.sent_seq
            at.device, at.number = sync_state.new_device_id(), 0
        selection = repr((settings.sync.facts_only, records.excluded_folders(settings)))
        if selection != at.selection:  # What was left out may be wanted now.
            if not at.selection:
                at.backlog_seq = await self._database.read(change_log.last_seq)
            at.selection, at.sent_seq, at.peers = selection, 0, {}

    async def _receive(self, listed: list[Segment], report: Callable[[int, int], None]) -> int:
        at, received = self._at, 0
        theirs = [s for s in listed if s.device not in (at.device, KEY_CHECK.device)]
        theirs.sort(key=lambda segment: (segment.device, segment.first, -segment.last))
        for done, segment in enumerate(theirs):
            peer = at.peers.setdefault(segment.device, Peer())
            peer.latest = max(peer.latest, segment.last)
            is_next = segment.first <= peer.cursor + 1 <= segment.last
            if segment.copy in at.copies_read or not (is_next or segment.copy):
                continue
            report(done, len(theirs))
            try:
                content = await self._read(segment)
            except IncompleteError:
                continue  # It shows as lag until the rest arrives.
            except UserError as error:
                self._problems.append(f"sync: {error}")
            else:
                write = commit_erasure if _purges(content) else commit
                await write(self._memory, partial(self._merge, segment, content))
                received += records.count(content.lines)
        return received

    def _merge(self, segment: Segment, content: Content, work: UnitOfWork) -> None:
        """The cursor commits with the records. If this fails, the next run loads it again."""
        at, peer = self._at, self._at.peers[segment.device]
        if records.merge_lines(work, content.lines, segment.name).skipped[SkipReason.PURGED]:
            at.scrubbed = ""
        if segment.copy:
            at.copies_read.add(segment.copy)
        else:
            peer.name, peer.at, peer.cursor = content.name, content.at, segment.last
        sync_state.save(work.db, at)

    async def _send(self, report: Callable[[int, int], None]) -> int:
        at, sent = self._at, 0
        end = await self._database.read(change_log.last_seq)
        while at.sent_seq < end or not at.number:  # The first segment announces the device.
            report(at.sent_seq, end)
            lines, seq = await self._database.read(records.outgoing, self._memory.settings, at)
            if lines or not at.number:
                segment = self._next_segment()
                data = await self._encrypt(segment, Content(socket.gethostname(), now(), lines))
                at.sending = hashlib.sha256(data).hexdigest(), seq
                await self._save()
                if not await self._call(self._remote.add, segment, data):
                    raise UserError("a copy of this device wrote at the same time: sync again")
                at.number, at.sending, at.sent_at = segment.last, None, now()
                sent += records.count(lines)
            at.sent_seq = seq
        await self._save()
        return sent

    async def _scrub(self) -> None:
        """Rewrite every device's segments that hold purged records."""
        stamp = await self._database.read(sync_state.purge_stamp)
        if stamp == self._at.scrubbed:
            return
        is_complete = True
        for segment in await self._call(self._remote.segments):
            if self._scrubbed.get(segment) == stamp:
                continue
            try:
                content = await self._read(segment)
            except UserError as error:
                self._problems.append(f"sync: a purge is unfinished, since {error}")
                is_complete = False
                continue
            kept = await self._database.read(records.without_purged, content.lines)
            if kept != content.lines:
                data = await self._encrypt(segment, replace(content, lines=kept))
                await self._call(self._remote.replace, segment, data)
            self._scrubbed[segment] = stamp
        if is_complete:
            self._at.scrubbed = stamp
            self._scrubbed.clear()

    async def _compact(self) -> None:
        """Join this device's small segments. The new one is there before the old ones go."""
        own = [s for s in await self._call(self._remote.segments) if s.device == self._at.device]
        for run in _compactable_runs(own):
            whole = Segment(self._at.device, run[0].first, max(s.last for s in run))
            lines: list[Json] = []
            for segment in run:
                content = await self._read(segment)
                lines = in_export_order([*lines, *content.lines])
            data = await self._encrypt(whole, replace(content, lines=lines))
            await self._call(self._remote.add, whole, data)
            for segment in run:
                if segment.name != whole.name:
                    await self._call(self._remote.delete, segment)

    def _next_segment(self) -> Segment:
        return Segment(self._at.device, self._at.number + 1, self._at.number + 1)

    async def _save(self) -> None:
        if await self._database.read(sync_state.load) != self._at:
            await self._database.write(sync_state.save, self._at)

    async def _read(self, segment: Segment) -> Content:
        data = await self._call(self._remote.get, segment)
        return await anyio.to_thread.run_sync(self._cipher.decrypt, segment, data)

    async def _encrypt(self, segment: Segment, content: Content) -> bytes:
        return await anyio.to_thread.run_sync(self._cipher.encrypt, segment, content)

    async def _call(self, work: Callable[[*Args], T], *args: *Args) -> T:
        return await in_folder(self._setup.label, work, *args, timeout=TIMEOUT_SECONDS)


def _purges(content: Content) -> bool:
    return any(line["type"] == "tombstone" for line in content.lines)


def _compactable_runs(own: list[Segment]) -> list[list[Segment]]:
    runs: list[list[Segment]] = [[]]
    for segment in sorted(own):
        run = runs[-1]
        too_large = sum(s.size for s in run) + segment.size > MAX_COMPACTED_BYTES
        if run and (too_large or segment.first > max(s.last for s in run) + 1):
            runs.append([])
        runs[-1].append(segment)
    # No later segment can join a run but the last, so those need not wait.
    closed = [run for run in runs[:-1] if len(run) > 1]
    return closed + [run for run in runs[-1:] if len(run) >= MIN_COMPACTED_SEGMENTS]
