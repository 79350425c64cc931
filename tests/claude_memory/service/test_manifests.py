"""A repository's stack is read from its manifests without anyone asking."""

import anyio
import pytest

from claude_memory.service.context import open_memory
from claude_memory.service.tasks.follow_files import read_changed_files
from tests.support.in_process import fact_about, ingest, operate, texts
from tests.support.transcript import Transcript

REACT = "The project uses React."


@pytest.fixture
def shop(home):
    folder = home / "shop"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (folder / "package.json").write_text('{"dependencies": {"react": "*"}}')
    Transcript(home, folder).say("hello")
    return folder


def test_the_stack_of_a_repository_in_use_is_read(shop):
    ingest()
    assert REACT in texts()


def test_only_a_changed_manifest_causes_a_write(shop):
    ingest()

    async def follow():
        async with open_memory() as memory:
            await read_changed_files(memory)
            changed = memory.database.changed
            await read_changed_files(memory)
            assert not changed.is_set()
            (shop / "package.json").write_text("{}")
            await read_changed_files(memory)

    anyio.run(follow)
    assert REACT not in texts()


def test_a_purged_fact_comes_back_only_on_request(shop):
    ingest()
    operate("purge.purge", shop, id=fact_about("React")["id"])
    ingest()
    assert REACT not in texts()
    operate("projects.analyze", shop)
    assert REACT in texts()


def test_a_folder_outside_git_is_not_read(shop):
    (shop / ".git/HEAD").unlink()
    (shop / ".git").rmdir()
    ingest()
    assert texts() == []
