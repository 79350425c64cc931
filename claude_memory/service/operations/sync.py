"""The operations of sync: setting it up, one exchange, its status, and leaving."""

import os
import socket

from claude_memory.contracts.sync import (
    SYNC,
    SYNC_LEAVE,
    SYNC_SETUP,
    SYNC_STATUS,
    DeviceStatus,
    ExchangeResult,
    SetupResult,
    SyncStatus,
)
from claude_memory.errors import UserError
from claude_memory.records.times import to_iso
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements
from claude_memory.service.exchange import connected, note_failure
from claude_memory.store import sync_state
from claude_memory.sync.remotes import is_postgres
from claude_memory.sync.segments import new_key
from claude_memory.sync.setup_file import Setup, load_setup, save_setup


@implements(SYNC_SETUP)
async def setup(
    memory: Memory,
    caller: Caller,
    *,
    remote: PathName,
    key: str | None = None,
    password: str | None = None,
) -> SetupResult:
    """With no `key`, a remote that is in use is not joined."""
    if current := load_setup(memory.settings):
        raise UserError(f"this machine syncs with {current.label}: run `sync leave` first")
    label = remote
    if is_postgres(remote):
        from claude_memory.store.postgres import describe

        label = describe(remote)
    made = new_key() if key is None else None
    wanted = Setup(os.urandom(8).hex(), label, remote, password, made or key or "")
    await memory.database.become_writer()
    async with connected(memory, wanted) as remote_side:
        if await remote_side.prepare() and made:
            return {"remote": label, "joined": False, "key": None}
        if not made:
            await remote_side.check_key()
        save_setup(memory.settings, wanted)  # First, or a crash could lose a remote's only key.
        try:
            if made:
                await remote_side.mark()
        except UserError:
            memory.settings.sync_file.unlink()
            raise
    return {"remote": label, "joined": True, "key": made}


@implements(SYNC)
async def exchange(memory: Memory, caller: Caller) -> ExchangeResult:
    if not (current := load_setup(memory.settings)):
        raise UserError("sync is not set up: run `claude-memory sync setup REMOTE`")
    await memory.database.become_writer()
    memory.sync_reports.append(caller.report)
    try:
        async with connected(memory, current) as remote_side:
            return await remote_side.run()
    except UserError as error:
        await note_failure(memory, current, error)
        raise
    finally:
        memory.sync_reports.remove(caller.report)


@implements(SYNC_STATUS)
async def status(memory: Memory, caller: Caller) -> SyncStatus:
    """Answers from the checkpoint, so it never waits for the remote."""
    try:
        current = load_setup(memory.settings)
    except UserError as error:
        return {"remote": None, "devices": [], "problems": [str(error)]}
    if not current:
        return {"remote": None, "devices": [], "problems": []}
    at = await memory.database.read(sync_state.load)
    if at.setup_id != current.id:
        at = sync_state.Checkpoint(device="")
    unsent = await memory.database.read(sync_state.unsent, at)

    def device(id: str, name: str, sent_at: int, lag: int) -> DeviceStatus:
        last_sent = to_iso(sent_at) if sent_at else None
        is_own = id == at.device
        return {"id": id, "name": name, "this_device": is_own, "last_sent": last_sent, "lag": lag}

    devices = [device(at.device, socket.gethostname(), at.sent_at, unsent)]
    devices += [device(id, p.name, p.at, p.lag) for id, p in at.peers.items()]
    failure = await memory.database.read(sync_state.failure, current.id)
    problems = [failure, *at.problems] if failure else at.problems
    return {"remote": current.label, "devices": devices, "problems": problems}


@implements(SYNC_LEAVE)
async def leave(memory: Memory, caller: Caller) -> SyncStatus:
    """Forget the remote and the key. No record is deleted, here or there."""
    memory.settings.sync_file.unlink(missing_ok=True)
    return await status(memory, caller)
