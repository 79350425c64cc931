"""The service's entry point: it starts the parts, restarts those that fail, and shuts down.

The service can be killed at any moment. The kernel releases its lock, the next one replaces its
socket, and capture and the background tasks resume from their checkpoints in the database.
"""

import ctypes
import logging
import os
import platform
import signal
import socket
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import anyio

from claude_memory import __version__
from claude_memory.capture.follow import catch_up, follow
from claude_memory.capture.runner import Capture
from claude_memory.client.operations import call_service
from claude_memory.client.wire import NoServiceError
from claude_memory.contracts.service import GIVE_WAY
from claude_memory.daemon.notifications import notify_periodically
from claude_memory.daemon.sd_notify import extending_timeouts, report_health
from claude_memory.daemon.socket_app import SocketApp
from claude_memory.daemon.upgrade import become_new_release, end_when_replaced, is_replaced
from claude_memory.errors import UserError
from claude_memory.log import Event, describe_error, log, start_logging
from claude_memory.paths import leave_working_folder, socket_path
from claude_memory.records.times import until_tick
from claude_memory.service.commit import commit
from claude_memory.service.context import Memory, open_memory
from claude_memory.service.lifetime import Lifetime
from claude_memory.service.tasks.embeddings import embed_in_background
from claude_memory.service.tasks.follow_files import follow_files
from claude_memory.service.tasks.llm import distill_in_background
from claude_memory.service.tasks.sweep import sweep_periodically
from claude_memory.service.tasks.upgrade import redistill_after_upgrade
from claude_memory.store.lock import LockedError
from claude_memory.watchers.catalog import configured_sources
from claude_memory.web.asgi import serve_asgi
from claude_memory.web.listener import serve_requested_ports

LOCK_TIMEOUT_SECONDS = 60
HEAD_START_SECONDS = 0.8
CHECK_SECONDS = 2
MAX_BACKOFF = 300
M_ARENA_MAX = -8
SWITCH_SECONDS = 0.001
"""Beside a busy thread, each of a request's SQL statements waits this long to get the GIL back."""


def run_service(on_demand: bool = False) -> None:
    """Run until SIGTERM or SIGINT or, on demand, until the last client has been gone a while."""
    os.umask(0o077)
    leave_working_folder()
    _share_one_heap()
    sys.setswitchinterval(SWITCH_SECONDS)
    if on_demand:
        _part_from_client()
    while anyio.run(_run_once, on_demand):
        if is_replaced():
            become_new_release(on_demand)


def _share_one_heap() -> None:
    """glibc would give each thread a heap, and keep what each has once needed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def _part_from_client() -> None:
    os.environ.pop("NOTIFY_SOCKET", None)  # It is that of whatever started the client.
    # Not as it is spawned: a Python that is built for an old C library, as conda's is, cannot.
    if os.getpgrp() != os.getpid():
        os.setsid()


async def _run_once(on_demand: bool) -> bool:
    """Returns whether to start again, as after a restore or an upgrade."""
    async with open_memory() as memory:
        lifetime = memory.lifetime
        lifetime.on_demand = on_demand
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_end_on_signal, lifetime)
                tasks.start_soon(_serve, memory)
                await lifetime.ending.wait()
                tasks.cancel_scope.cancel()
        except ExceptionGroup as errors:
            log(Event.SERVICE_STOPPED, logging.ERROR, cause=describe_error(errors))
            raise UserError(describe_error(errors)) from errors
        log(Event.SERVICE_STOPPED)
        return lifetime.start_again


async def _serve(memory: Memory) -> None:
    if not await _take_over(memory):
        memory.lifetime.end()
        return
    start_logging(memory.settings.log_file)
    capture = memory.capture = Capture(memory.live_settings, memory.database, memory.problems)
    app, address = SocketApp(memory), Path(socket_path(str(memory.settings.data)))
    with _listening(address) as listener:
        async with anyio.create_task_group() as tasks:
            memory.tasks = tasks
            await tasks.start(capture.run)
            tasks.start_soon(serve_asgi, app, listener)
            workers: dict[str, Callable[[], Awaitable[None]]] = {
                "capture": partial(follow, memory.live_settings, capture, memory.problems),
                "MCP": partial(_serve_mcp, memory, capture, app),
                "refold": capture.refold_pending,
                "folder access": partial(_recheck_folders, memory, capture),
                "sweeping": partial(sweep_periodically, memory),
                "settings": partial(_follow_settings, memory),
                "notes and manifests": partial(follow_files, memory),
                "distilling again": partial(redistill_after_upgrade, memory),
                "semantic search": partial(embed_in_background, memory),
                "model distillation": partial(distill_in_background, memory),
                "the web page": partial(serve_requested_ports, memory),
                "notifications": partial(notify_periodically, memory),
                "sync": partial(_sync_once_set_up, memory),
                "team": partial(_exchange_once_in_a_team, memory),
                "upgrading": partial(end_when_replaced, memory.lifetime),
                "systemd": report_health,
            }
            for name, work in workers.items():
                tasks.start_soon(_keep_running, memory, name, work)
            log(Event.SERVICE_STARTED, version=__version__, pid=os.getpid())
            await _stop_when_orphaned_or_idle(memory, address)


async def _serve_mcp(memory: Memory, capture: Capture, app: SocketApp) -> None:
    # Capture goes first: while the SDK loads, each system call has to win back the GIL.
    with anyio.move_on_after(HEAD_START_SECONDS):
        await catch_up(memory.settings, capture)
    await app.run_mcp()


async def _sync_once_set_up(memory: Memory) -> None:
    while True:
        if memory.settings.sync_file.exists():
            from claude_memory.service.tasks.sync import sync_while_set_up

            await sync_while_set_up(memory)
        await anyio.sleep(until_tick(CHECK_SECONDS))


async def _exchange_once_in_a_team(memory: Memory) -> None:
    while True:
        if memory.settings.team_file.exists():
            from claude_memory.service.tasks.team import exchange_while_a_member

            await exchange_while_a_member(memory)
        await anyio.sleep(until_tick(CHECK_SECONDS))


async def _recheck_folders(memory: Memory, capture: Capture) -> None:
    while True:
        await anyio.sleep(until_tick(CHECK_SECONDS))
        await memory.locator.recheck()
        await capture.retry_held()


async def _stop_when_orphaned_or_idle(memory: Memory, address: Path) -> None:
    """With its socket gone nothing can reach it, and with its database gone nothing is kept."""
    lifetime = memory.lifetime
    own = {path: _identity(path) for path in (address, memory.database.path)}
    lost: list[Path] = []
    while not lost and not lifetime.unneeded:
        await anyio.sleep(until_tick(CHECK_SECONDS))
        lost = [path for path in own if _identity(path) != own[path]]
    # Both go when the data folder is deleted, which asks for no new one.
    lifetime.end(start_again=len(lost) == 1 and os.path.isdir(memory.settings.data))


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


async def _take_over(memory: Memory) -> bool:
    """Become the writer. A command soon lets go of the lock, and an on-demand service gives way."""
    on_demand = memory.lifetime.on_demand
    arguments = {"to_version": __version__} if on_demand else {}
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            with extending_timeouts():
                await memory.database.become_writer()
            return True
        except LockedError:
            if time.monotonic() > deadline:
                raise
        try:
            holder = await anyio.to_thread.run_sync(call_service, GIVE_WAY, arguments)
        except NoServiceError:
            holder = None
        if holder and not holder["gives_way"]:
            if on_demand:
                return False
            raise UserError(
                f"a service is already running for {memory.settings.data} (pid {holder['pid']})"
            )
        await anyio.sleep(0.1)


@contextmanager
def _listening(address: Path) -> Iterator[socket.socket]:
    address.unlink(missing_ok=True)  # Left by a service that was killed: the lock is ours.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(address))
        address.chmod(0o600)
        listener.listen(256)
        own = _identity(address)
        try:
            yield listener
        finally:
            if _identity(address) == own:
                address.unlink(missing_ok=True)


async def _end_on_signal(lifetime: Lifetime) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async for _ in signals:
            lifetime.end()


async def _keep_running(memory: Memory, name: str, work: Callable[[], Awaitable[None]]) -> None:
    """One part's failure stops no other. It shows in `status` until the part has run a while."""
    backoff = 1

    async def clear_in_time() -> None:
        await anyio.sleep(CHECK_SECONDS)
        memory.problems.clear(name)

    while True:
        began = time.monotonic()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(clear_in_time)
                return await work()
        except Exception as error:
            memory.problems.report(name, f"{name} failed, and restarts: {describe_error(error)}")
        if time.monotonic() - began > MAX_BACKOFF:
            backoff = 1
        await anyio.sleep(backoff)
        backoff = min(2 * backoff, MAX_BACKOFF)


async def _follow_settings(memory: Memory) -> None:
    while True:
        settings = memory.settings
        memory.problems.replace("sources", configured_sources(settings)[1])
        await commit(memory, lambda _: None)  # Every unit of work applies changed rules.
        while memory.settings is settings:
            await anyio.sleep(until_tick(CHECK_SECONDS))
