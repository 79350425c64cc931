"""A member's connection to the team's server, with a copy of the rows that they may read."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import anyio

from claude_memory.records.team import Row
from claude_memory.store import postgres, postgres_team
from claude_memory.store.postgres import Connection, PostgresError

P = ParamSpec("P")
T = TypeVar("T")

POLL_SECONDS = 30
TIMEOUT_SECONDS = 30


class TeamServer:
    """The copy lasts as long as the connection, so a restored or replaced server is read afresh."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._channels: list[str] = []
        self.revisions: dict[str, int] = {}
        self._poll_at = 0.0
        self.rows: dict[str, dict[tuple[str, str], Row]] = {}
        """Those of each of the member's projects, by author and id."""

    async def ask(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with anyio.move_on_after(TIMEOUT_SECONDS):
            work = partial(query, self._db, *args, **kwargs)
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        raise PostgresError(f"PostgreSQL did not answer within {TIMEOUT_SECONDS} seconds")

    async def refresh(self) -> None:
        """Bring `rows` up to date. With nothing new, that takes one small query."""
        self._poll_at = anyio.current_time() + POLL_SECONDS
        found = await self.ask(postgres_team.own_projects)
        while (channels := [project.channel for project in found]) != self._channels:
            await self.ask(postgres_team.listen, channels)
            self._channels = channels
            found = await self.ask(postgres_team.own_projects)  # Or a change between is missed.
        rows = {}
        for origin, revision, last_deletion, _ in found:
            seen = self.revisions.get(origin, 0)
            since = seen if last_deletion <= seen else 0
            rows[origin] = self.rows[origin] if since else {}
            if revision > since:
                new = await self.ask(postgres_team.facts_after, origin, since)
                rows[origin] |= {(row.author, row.id): row for row in new}
        self.rows, self.revisions = rows, {project.origin: project.revision for project in found}

    async def changed(self) -> None:
        """Returns on a notification, or when it is time to poll."""
        with suppress(PostgresError):  # The connection is lost, as the next query will say.
            while not postgres.take_notifications(self._db):
                if (left := self._poll_at - anyio.current_time()) <= 0:
                    return
                with anyio.move_on_after(left):
                    await anyio.wait_readable(self._db.fileno())


@asynccontextmanager
async def connected(url: str, password: str | None) -> AsyncIterator[TeamServer]:
    db = await anyio.to_thread.run_sync(postgres.connect, url, password, abandon_on_cancel=True)
    try:
        server = TeamServer(db)
        await server.ask(postgres_team.require_schema)
        yield server
    finally:
        postgres.disconnect(db)
