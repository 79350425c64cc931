"""The two arguments that every operation takes: the open `Memory`, and the `Caller`."""

import logging
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from claude_memory.errors import UserError
from claude_memory.log import Event, Problems, describe_error, log
from claude_memory.projects.identity import ensure_project
from claude_memory.projects.locate import is_gone
from claude_memory.projects.locator import Locator
from claude_memory.records.projects import Project, View
from claude_memory.service.lifetime import Lifetime
from claude_memory.service.ports import Ports
from claude_memory.service.tasks.state import EmbeddingState, FollowedFiles, LlmState
from claude_memory.settings import LiveSettings, Settings
from claude_memory.store import session_pauses
from claude_memory.store.database import Database

if TYPE_CHECKING:
    from claude_memory.capture.runner import Capture


@dataclass(frozen=True, slots=True, kw_only=True)
class Caller:
    """Who sent a request, and which project it is about."""

    folder: str | None = None
    """Whose project the request is about. With none, it is about the global facts."""
    all_projects: bool = False
    is_agent: bool = False
    request_id: str = field(default_factory=lambda: os.urandom(8).hex())
    """The same when a request is sent again, so that its writes are not doubled."""
    session_id: str | None = None
    """The agent's session, where its client names it."""
    started_paused: bool = False
    """The agent was started with `CLAUDE_MEMORY_PAUSE` set."""
    report: Callable[[int, int], None] = lambda done, total: None
    """Shows the progress of long work."""


class Memory:
    """One profile's open database and settings, with the state that its operations share.

    The service has one for its whole life, and a command that runs without the service opens its
    own. Everything here is used from the event loop's thread. Only the database outlives the
    process: after a crash the locks, ports and loaded model start afresh.
    """

    def __init__(self, settings: LiveSettings, database: Database) -> None:
        self.live_settings = settings
        self.database = database
        self.problems = Problems()
        self.locator = Locator(database, self.problems)
        self.capture: Capture | None = None
        """The pipeline, in the service alone."""
        self.tasks: TaskGroup | None = None
        self.lifetime = Lifetime()
        self.ports = Ports()
        self.llm = LlmState()
        self.embedding = EmbeddingState()
        self.followed = FollowedFiles()
        self.rewrite_lock = anyio.Lock()
        """Held by a scrub, a restore and a redaction of stored text, which must not overlap."""
        self.publish_locks: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)
        """One for each checkout. Two refreshes at once could leave the older facts in the file."""
        self.sync_lock = anyio.Lock()
        self.sync_reports: list[Callable[[int, int], None]] = []
        """Show the progress of an exchange, also to a command that is waiting for its turn."""
        self.team_lock = anyio.Lock()
        self.seen_state_lock = anyio.Lock()
        """An agent reads several files at once, and each event rewrites the session's state."""

    @property
    def settings(self) -> Settings:
        return self.live_settings()

    @property
    def in_service(self) -> bool:
        return self.capture is not None

    def in_background(self, work: Callable[..., Awaitable[object]], *args: object) -> None:
        """Start work that outlives the request. Only the service has anywhere to run it."""

        async def guarded() -> None:
            try:
                await work(*args)
            except Exception as error:
                log(Event.OPERATION_FAILED, logging.ERROR, cause=describe_error(error))

        if self.tasks:
            self.tasks.start_soon(guarded)

    async def view(self, caller: Caller) -> View:
        if (folder := caller.folder) is None:
            return View(everything=caller.all_projects)
        project = await self.locator.project_of(folder, await self.locator.place_of(folder))
        if project is None and await self.locator.read(folder, is_gone, folder):
            raise UserError(
                f"{caller.folder} is no folder and no known project: see `claude-memory projects`"
            )
        return View(project, caller.all_projects)

    async def project_to_write_in(self, caller: Caller) -> Project:
        """The caller's project, which is made if it is new. Refuses an excluded one."""
        if caller.folder is None:
            raise UserError("no project was named, so only global facts can be stored")
        await self.refuse_excluded(caller)
        place = await self.locator.place_of(caller.folder)
        gone = await self.locator.gone_paths({caller.folder: place})
        return await self.database.write(ensure_project, caller.folder, place, gone.__contains__)

    def is_session_paused(self, caller: Caller) -> bool:
        """Whether the caller's own session is left out of capture and briefing."""
        id = caller.session_id
        return caller.started_paused or bool(
            id and session_pauses.is_paused(self.settings.data, id)
        )

    async def refuse_excluded(self, caller: Caller) -> None:
        if caller.folder is not None:
            await self.view(caller)  # Refuses a folder that is not there.
            place = await self.locator.place_of(caller.folder)
            if await self.locator.is_excluded(caller.folder, place, self.settings.capture.exclude):
                raise UserError(f"{caller.folder} is excluded by capture.exclude: nothing is kept")

    @asynccontextmanager
    async def capturing(self) -> AsyncIterator["Capture"]:
        """The service's pipeline, or one that lasts as long as the block."""
        if self.capture:
            yield self.capture
            return
        from claude_memory.capture.runner import Capture

        await self.database.become_writer()
        capture = Capture(self.live_settings, self.database, self.problems)
        try:
            async with anyio.create_task_group() as tasks:
                await tasks.start(capture.run)
                yield capture
                tasks.cancel_scope.cancel()
        except ExceptionGroup as errors:  # Before 3.11.4, `except*` would wrap it again.
            raise errors.exceptions[0] from None


@asynccontextmanager
async def open_memory() -> AsyncIterator[Memory]:
    settings = LiveSettings()
    async with Database(settings().database, settings().backups) as database:
        yield Memory(settings, database)
