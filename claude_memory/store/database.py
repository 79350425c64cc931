"""Async access to the store. Each call is one transaction, on its connection's own thread."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

import aiosqlite
import anyio

from claude_memory.records.times import now
from claude_memory.store import backups, change_log, future_times, schema
from claude_memory.store.connection import (
    DamagedStoreError,
    Db,
    StoreError,
    connect,
    connect_to_read,
    connect_to_write,
    explained_errors,
    transaction,
)
from claude_memory.store.lock import LockedError, writer_lock

P = ParamSpec("P")
T = TypeVar("T")

READERS = 3


class _Connection(aiosqlite.Connection):
    """A connection with a thread of its own, on which it runs whole functions, in order."""

    def __init__(self, db: Db) -> None:
        super().__init__(lambda: db, iter_chunk_size=64)
        self.db = db

    async def call(self, work: Callable[[Db], T]) -> T:
        """Cancelling drops the wait and never the work, so no transaction is left half done."""
        return cast(T, await self._execute(work, self.db))  # type: ignore[no-untyped-call]


class _Writer(_Connection):
    """The writing connection, on which a long call can let waiting writes go ahead of it."""

    def __init__(self, db: Db) -> None:
        super().__init__(db)
        self.waiting: dict[Future[Any], Callable[[Db], Any]] = {}
        """The writes that have not begun, by their outcomes."""

    async def write(self, work: Callable[[Db], T]) -> T:
        """`call`, for work that `run_waiting` may also start before its turn."""
        if not self._running:
            raise ValueError("the connection is closed")
        outcome: Future[T] = Future()
        outcome.set_running_or_notify_cancel()  # From here on it cannot be cancelled.
        self.waiting[outcome] = work
        self._tx.put_nowait((None, partial(self.run_waiting, outcome)))
        return await asyncio.wrap_future(outcome)

    def run_waiting(self, outcome: Future[Any]) -> None:
        """On the connection's thread: run this write, unless it has run."""
        if work := self.waiting.pop(outcome, None):
            try:
                outcome.set_result(work(self.db))
            except BaseException as error:
                outcome.set_exception(error)


C = TypeVar("C", bound=_Connection)


class Database:
    """The SQLite database of one profile, with one writing connection and a few reading ones.

    Guarantees:
    - `read` sees one snapshot and does not wait for a write. It creates nothing, and takes no lock
      unless the file must be migrated first. With no file yet, it sees an empty store.
    - `write` commits all of a change or none, unless it calls `give_way`. Writes run one at a time.
      The first takes the data folder's lock until the database is closed, so one process writes.
    - Cancelling a write abandons the wait, not the work: it may still commit. Cancelling a read
      interrupts it, and no other read waits for it.
    - Once SQLite reports corruption, every later write is refused.

    What a crash leaves:
    - While a restored database is swapped in: the next writer finishes the swap.
    - During a migration: the old format, untouched. A backup of it was made first.
    - During a write: the state before that write. The kernel releases the lock.
    - After a write: that write. A power cut can lose the latest commits, each as a whole, since
      the write-ahead log is synced only at checkpoints.
    """

    def __init__(self, path: Path, backup_folder: Path) -> None:
        self.path = path
        self.backup_folder = backup_folder
        self._resources = AsyncExitStack()
        self._opening = anyio.Lock()
        self._writer: _Writer | None = None
        self._readers: list[_Connection] = []
        self._idle_readers: list[_Connection] = []
        self._retiring: set[asyncio.Future[None]] = set()
        self._reader_slots = anyio.Semaphore(READERS)
        self._damaged = False
        self._changed = anyio.Event()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        # The writer closes last, since only it may fold the log into the file.
        with anyio.CancelScope(shield=True):
            for reader in self._readers:
                await reader.close()
            for closed in list(self._retiring):
                await closed
            await self._resources.aclose()

    @property
    def changed(self) -> anyio.Event:
        """Set by the next write that changes anything. Take it before looking, then wait on it."""
        return self._changed

    @property
    def damage(self) -> str | None:
        return str(DamagedStoreError(self.path)) if self._damaged else None

    async def read(
        self, query: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `query(db, ...)` on one snapshot of the database."""

        def in_snapshot(db: Db) -> T:
            # An interrupt lasts while any statement is unfinished, so it also stops later ones.
            with transaction(db, "BEGIN"), closing(db.execute("VALUES (1), (2)")):
                return query(db, *args, **kwargs)

        async with self._reader_slots:
            reader = self._idle_readers.pop() if self._idle_readers else await self._open_reader()
            if reader is None:
                with closing(empty_store()) as nothing:
                    return in_snapshot(nothing)
            try:
                with self._noting_damage():
                    return await reader.call(in_snapshot)
            except anyio.get_cancelled_exc_class():
                self._retire(reader)
                raise
            finally:
                if reader in self._readers:
                    self._idle_readers.append(reader)

    async def write(
        self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `change(db, ...)` in one transaction, which any exception rolls back."""

        def in_transaction(db: Db) -> tuple[T, bool]:
            before = db.total_changes
            with transaction(db):
                return change(db, *args, **kwargs), db.total_changes > before

        writer = await self._sound_writer()
        with self._noting_damage():
            result, changed = await writer.write(in_transaction)
        if changed:
            self._changed.set()
            self._changed = anyio.Event()
        return result

    def give_way(self) -> None:
        """Inside a long `write`: if other writes are waiting, commit so far and run them first."""
        writer = self._writer
        assert writer
        if waiting := list(writer.waiting):
            writer.db.commit()
            for outcome in waiting:
                writer.run_waiting(outcome)
            writer.db.execute("BEGIN IMMEDIATE")

    async def maintain(self, work: Callable[[Db], T]) -> T:
        """Run on the writing connection outside any transaction, as checkpoints must."""
        writer = await self._sound_writer()
        with self._noting_damage():
            return await writer.call(work)

    async def _sound_writer(self) -> _Writer:
        if self._damaged:
            raise DamagedStoreError(self.path)
        await self.become_writer()
        assert self._writer
        return self._writer

    async def become_writer(self) -> None:
        """Take the lock, and create or migrate the database. Raises LockedError."""
        if self._writer:
            return
        async with self._opening, AsyncExitStack() as resources:
            if self._writer is None:
                resources.enter_context(writer_lock(self.path.parent))
                self._writer = await self._open(_Writer, self._migrated_connection)
                resources.push_async_callback(self._writer.close)
                self._resources.push_async_exit(resources.pop_all())

    def _migrated_connection(self) -> Db:
        try:
            backups.swap_in_restored(self.path, self.backup_folder)
            stored_version(self.path)  # Refuses a foreign or newer file before it is touched.
            db = connect_to_write(self.path)
        except OSError as error:
            raise StoreError(f"cannot create {self.path}: {error.strerror}") from error
        try:
            schema.migrate(db, self.path, self.backup_folder)
            change_log.attach(db)
            future_times.redate_on_opening(db, now())
        except BaseException:
            db.close()
            raise
        return db

    async def _open_reader(self) -> _Connection | None:
        if not self._writer:
            version = stored_version(self.path)
            if version == 0:
                return None
            if version < len(schema.MIGRATIONS):
                try:
                    await self.become_writer()
                except LockedError as error:
                    fix = "if it is a service of an earlier version, restart it"
                    raise LockedError(f"{error}: {fix}") from None
        self._readers.append(
            reader := await self._open(_Connection, lambda: connect_to_read(self.path))
        )
        return reader

    def _retire(self, reader: _Connection) -> None:
        """Stop a reader's statement, and close it when its query ends. Another takes its place."""
        self._readers.remove(reader)
        reader.db.interrupt()
        if closed := reader.stop():
            self._retiring.add(closed)
            closed.add_done_callback(self._retiring.discard)

    async def _open(self, kind: type[C], connector: Callable[[], Db]) -> C:
        with anyio.CancelScope(shield=True), explained_errors(self.path):
            # Opened apart, because aiosqlite leaves its thread behind when opening fails.
            db = await anyio.to_thread.run_sync(connector)
            connection = kind(db)
            await connection
        return connection

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            with explained_errors(self.path):
                yield
        except DamagedStoreError:
            self._damaged = True
            raise


def stored_version(path: Path) -> int:
    if not path.exists():
        return 0
    with explained_errors(path), closing(connect_to_read(path)) as db:
        return schema.version_of(db, path)


def empty_store() -> Db:
    db = connect(":memory:")
    schema.apply_migrations(db, 0)
    change_log.attach(db)
    return db


@contextmanager
def read_only_store(path: Path) -> Iterator[Db]:
    """Open a snapshot of the store on this thread. It takes no lock and creates nothing."""
    with explained_errors(path):
        db = connect_to_read(path) if stored_version(path) else empty_store()
        with closing(db), transaction(db, "BEGIN"):
            yield db
