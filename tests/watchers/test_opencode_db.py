"""opencode's database, while opencode writes to it."""

import os
from contextlib import closing

import pytest

from claude_memory.errors import UserError
from claude_memory.watchers import database as reader
from tests.watchers.support import (
    Memory,
    install_samples,
    open_opencode,
    put_rows,
    source_named,
    write,
)


@pytest.fixture
def memory():
    return Memory(source_named("opencode"))


@pytest.fixture
def database(memory):
    with closing(open_opencode(memory.source.root / "opencode.db")) as connection:
        session = {"id": "s", "directory": "/shop", "time_created": 1, "time_updated": 1}
        put_rows(connection, [{"table": "session", **session}])
        yield connection


def put(database, n, role, **part):
    common = {"session_id": "s", "time_created": 1798183000000 + n}
    message = {"table": "message", "id": f"m{n}", "data": {"role": role}}
    part = {"table": "part", "id": f"p{n}", "message_id": f"m{n}", "data": {"type": "text"} | part}
    put_rows(database, [message | common, part | common])


def test_a_part_is_read_when_it_is_finished(memory, database):
    put(database, 1, "assistant", text="Hel", time={"start": 1})
    call = {"type": "tool", "tool": "bash", "callID": "c"}
    put(database, 2, "assistant", **call, state={"status": "running"})
    put(database, 3, "user", text="later")
    assert [entry.text for entry in memory.read_all().entries.values()] == ["later"]
    put(database, 1, "assistant", text="Hello.", time={"start": 1, "end": 2})
    state = {"status": "error", "input": {"command": "make"}, "error": "boom"}
    put(database, 2, "assistant", **call, state=state)
    assert [entry.text for entry in memory.read_all().of("assistant")] == ["Hello."]
    assert memory.tools == [("run", "make", True, "boom")]


def test_an_undo_is_a_rewind_and_its_rowids_are_read_again(memory, database):
    for n, text in enumerate(["one", "two", "three"]):
        put(database, n, "user", text=text)
    database.execute(
        """UPDATE session SET revert='{"messageID":"m1"}', time_updated=1798183000005"""
    )
    memory.read_all()
    database.execute("DELETE FROM part WHERE id > 'p0'")
    for n, text in enumerate(["four", "five", "six"], 6):
        put(database, n, "user", text=text)
    assert memory.read_all().typed == ["one", "two", "three", "four", "five", "six"]
    assert memory.rewound == ["two", "three"]


def test_neither_side_waits_for_the_other(memory, database, monkeypatch):
    monkeypatch.setattr(reader, "STRETCH", 1)
    put(database, 1, "user", text="one")
    database.execute("BEGIN IMMEDIATE")
    put(database, 2, "user", text="two")
    readings = memory.source.read(str(memory.source.root / "opencode.db"), None)
    memory.keep(next(readings))
    assert memory.typed == ["one"]
    database.execute("COMMIT")
    assert database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    for reading in readings:
        memory.keep(reading)
    assert memory.typed == ["one", "two"]


def test_a_write_to_the_log_changes_the_signature(memory, database):
    path = str(memory.source.root / "opencode.db")
    before = memory.source.signature(path)
    put(database, 1, "user", text="one")
    assert memory.source.signature(path) != before
    assert memory.source.changed_by(path + "-wal") == path


def test_a_database_at_rest_is_left_as_it_is(memory, home):
    folder = install_samples(home, "opencode")
    before = sorted(os.listdir(folder)), (folder / "opencode.db").read_bytes()
    assert memory.read_all().typed
    assert (sorted(os.listdir(folder)), (folder / "opencode.db").read_bytes()) == before


def test_a_damaged_row_is_counted(memory, database):
    put(database, 1, "user", text="one")
    database.execute("""UPDATE part SET data = '{"type":'""")
    put(database, 2, "user", text="two \ud800")
    assert memory.read_all().typed == ["two \ufffd"]
    assert memory.skipped == 1


def test_an_answer_is_a_typed_turn(memory, database):
    state = {
        "input": {"questions": [{"question": "Which?"}]},
        "metadata": {"answers": [["Mollie"]]},
    }
    put(
        database,
        1,
        "assistant",
        type="tool",
        tool="question",
        state=state | {"status": "completed"},
    )
    assert [entry.text for entry in memory.read_all().entries.values()] == ["Which?", "Mollie"]


def test_a_file_that_is_no_database_is_named(memory):
    write(memory.source.root / "opencode.db", b"junk" * 100)
    with pytest.raises(UserError, match=r"opencode\.db: not readable"):
        memory.read_all()
