"""What one caller of the database does to the others."""

import sqlite3
import threading

import anyio
import pytest

from claude_memory.store import state
from claude_memory.store.database import READERS, Database

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture
def run(home):
    """Runs a scenario with a new database, which must then close."""

    async def with_database(scenario):
        async with Database(home / "memory.db", home / "backups") as database:
            await database.write(state.put, "mark", 1)
            with anyio.fail_after(30):
                await scenario(database)

    return lambda scenario: anyio.run(with_database, scenario)


async def cancel_once_begun(call, work):
    """`work` gets the connection, and a function to call when it has begun."""
    begun = threading.Event()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(call, work, begun.set)
        await anyio.to_thread.run_sync(begun.wait)
        tasks.cancel_scope.cancel()


def test_no_read_waits_for_one_that_was_cancelled(run):
    release = threading.Event()

    def stuck(db, begin):
        begin()
        release.wait()

    async def scenario(database):
        try:
            for _ in range(READERS + 1):
                await cancel_once_begun(database.read, stuck)
            assert await database.read(state.get, "mark") == 1
        finally:
            release.set()

    run(scenario)


def test_cancelling_a_read_ends_its_statement(run):
    ended = threading.Event()

    def endless(db, begin):
        db.set_progress_handler(begin, 1000)
        try:
            db.execute(ENDLESS)
        finally:
            ended.set()

    run(lambda database: cancel_once_begun(database.read, endless))
    assert ended.is_set()


def test_a_read_that_is_cancelled_between_two_statements_runs_no_more(run):
    cancelled, errors = threading.Event(), []

    def two_steps(db, begin):
        begin()
        cancelled.wait()
        try:
            state.get(db, "mark")
        except sqlite3.OperationalError as error:
            errors.append(str(error))

    async def scenario(database):
        await cancel_once_begun(database.read, two_steps)
        cancelled.set()

    run(scenario)
    assert errors == ["interrupted"]


@pytest.mark.parametrize("is_wanted", [True, False])
def test_a_long_write_commits_a_part_only_to_let_another_go_first(run, is_wanted):
    begun, queued, seen = threading.Event(), threading.Event(), []

    async def scenario(database):
        def long_write(db):
            state.put(db, "first half", True)
            begun.set()
            queued.wait()
            database.give_way()
            state.put(db, "second half", True)
            raise InterruptedError

        async def fail():
            with pytest.raises(InterruptedError):
                await database.write(long_write)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(fail)
            await anyio.to_thread.run_sync(begun.wait)
            tasks.start_soon(database.maintain, lambda _: seen.append("maintenance"))
            if is_wanted:
                tasks.start_soon(database.write, lambda _: seen.append("write"))
            await anyio.wait_all_tasks_blocked()
            queued.set()
        assert seen == ["write"] * is_wanted + ["maintenance"]
        assert await database.read(state.get, "first half", False) == is_wanted
        assert not await database.read(state.get, "second half")

    run(scenario)
