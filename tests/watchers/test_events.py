"""File events, from the real operating system."""

import shutil
import sys
from contextlib import asynccontextmanager, closing

import anyio
import pytest

from claude_memory.watchers import events
from tests.watchers.support import open_opencode, source_named, write

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr(events, "CHECK_SECONDS", 0.04)


async def until(condition):
    with anyio.fail_after(10):
        while not condition():
            await anyio.sleep(0.01)


@asynccontextmanager
async def watching(source):
    seen = []

    async def run():
        await events.watch(source, seen.append, lambda: seen.append("ready"))
        seen.append("returned")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run)
        await until(lambda: "ready" in seen)
        yield seen
        tasks.cancel_scope.cancel()


async def test_transcripts_and_new_folders_are_reported_through_a_linked_root(home):
    source = source_named("claude_code")
    (home / "real/projects/shop").mkdir(parents=True)
    (home / ".claude").symlink_to(home / "real")
    async with watching(source) as seen:
        write(source.root / "shop/notes.md", b"x")
        path = str(write(source.root / "shop/a.jsonl", b"x"))
        await until(lambda: path in seen)
        (source.root / "other").mkdir()
        await until(lambda: None in seen)
    assert set(seen) == {"ready", path, None}


async def test_a_named_folder_is_watched_once_it_exists():
    source = source_named("codex")
    source.root.mkdir()
    async with watching(source) as seen:
        (source.root / "sessions").mkdir()
        await until(lambda: None in seen)
        path = str(write(source.root / "sessions/a.jsonl", b"x"))
        await until(lambda: path in seen)
    assert seen.count("ready") == 1


async def test_it_returns_when_the_root_is_deleted():
    source = source_named("claude_code")
    source.root.mkdir(parents=True)
    async with watching(source) as seen:
        shutil.rmtree(source.root)
        await until(lambda: "returned" in seen)
    assert seen[-1] == "returned"


async def test_a_write_to_a_databases_log_is_reported_as_the_databases():
    source = source_named("opencode")
    with closing(open_opencode(path := source.root / "opencode.db")) as database:
        async with watching(source) as seen:
            database.execute("INSERT INTO session (id) VALUES ('s')")
            await until(lambda: str(path) in seen)
    assert set(seen) == {"ready", str(path)}


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
async def test_a_write_to_an_active_folder_ends_the_idle_pause(monkeypatch):
    source = source_named("claude_code")
    (source.root / "shop").mkdir(parents=True)

    async def reported(name):
        await until(lambda: str(write(source.root / "shop" / name, b"x")) in seen)

    monkeypatch.setattr(events, "BUSY_SECONDS", 0)
    async with watching(source) as seen:
        await reported("first.jsonl")
        with monkeypatch.context() as patch:
            patch.setattr(events, "IDLE_PAUSE", 20)
            for number in range(3):
                await reported(f"{number}.jsonl")
        await reported("last.jsonl")
