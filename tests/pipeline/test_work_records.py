"""Work records are stored, kept out, erased and exported as messages are."""

import json
import sqlite3
from contextlib import closing
from importlib.resources import files

import pytest

from claude_memory.records.work import WorkKind, work_body
from claude_memory.store import work
from tests.support.in_process import facts, ingest, operate, read, stored_messages

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
MESSAGE = "Round once\n\nWe use PostgreSQL. Each line lost a cent."
COMMIT = f"git add src/a.py && git commit -m \"$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\""
MADE = "[main 4be91c0] Round once"
URL = "https://git.example.com/dev/shop/pull/41"


@pytest.fixture
def session(product):
    return product.transcript().say("fix the rounding")


def records(session, *kinds):
    ingest()
    return read(work.of_session, session.id, *kinds)


def compact(session, text):
    session.say(text, isCompactSummary=True, origin=None, promptSource=None)


def stored_bytes(product):
    return b"".join(path.read_bytes() for path in product.data.glob("memory.db*"))


def begin(session, command):
    call = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": command}}
    session.append(session.record("assistant", [call]))
    ingest()


def test_a_commit_is_stored_with_its_hash_and_files_in_its_text(session):
    session.run(COMMIT, MADE)
    assert [m.text for m in records(session)] == [f"Commit 4be91c0: {MESSAGE}\n\nFiles: src/a.py"]


def test_a_commit_is_whole_when_its_result_is_read_later(session):
    begin(session, COMMIT)
    result = {"type": "tool_result", "tool_use_id": "c", "content": MADE}
    session.append(session.record("user", [result]))
    assert [work_body(m.work, m.text) for m in records(session)] == [MESSAGE]


def test_work_gives_no_facts(session):
    session.run(COMMIT, MADE)
    compact(session, "The user said: we use MySQL. Always run ruff.")
    ingest()
    assert facts() == []


@pytest.mark.parametrize("read_between", [False, True])
def test_an_amended_commit_replaces_the_first_and_keeps_its_message(session, read_between):
    session.run(COMMIT, MADE)
    if read_between:
        ingest()
    session.run("git add b.py; git commit --amend --no-edit", "[main 7777777] Round once")
    assert [m.text for m in records(session)] == [
        f"Commit 7777777: {MESSAGE}\n\nFiles: src/a.py, b.py"
    ]


def test_an_edited_pull_request_keeps_its_title(session):
    session.run("gh pr create -t Title -b Old", URL).run("gh pr edit 41 --body New", URL)
    assert [m.text for m in records(session)] == [f"Pull request {URL}: Title\n\nNew"]


def test_only_the_latest_to_do_list_counts(session):
    for status in ("pending", "completed"):
        session.tool("TodoWrite", {"todos": [{"content": "Refunds", "status": status}]})
    assert [m.text for m in records(session, WorkKind.TODO)] == ["- [x] Refunds"]


def test_secrets_reach_neither_a_record_nor_a_cursor(product, session):
    session.run(f"git commit -m 'Rotate' -m 'It was {TOKEN}'", "[main 4be91c0] Rotate")
    session.tool("TaskCreate", {"subject": f"Revoke {TOKEN}"}, "Task #1 created")
    begin(session, f"git commit -F - <<EOF\nAgain\n\n{TOKEN} <private>hush</private>\nEOF")
    assert [word for word in (TOKEN, "hush") if word.encode() in stored_bytes(product)] == []


def test_a_long_record_is_cut(session):
    session.tool("ExitPlanMode", {"plan": "A step. " * 10_000}, "User has approved your plan.")
    (plan,) = records(session)
    assert plan.text[20_000:].startswith("\n[cut by claude-memory")


@pytest.mark.parametrize(
    "commands",
    [
        ["git -C ~/clients/acme commit -m Deal"],
        ["git add ~/clients/acme/a.py", "git commit -m Deal"],
    ],
)
def test_a_commit_in_an_excluded_folder_is_kept_out(product, home, session, commands):
    product.configure(f'[capture]\nexclude = ["{home}/clients"]')
    for command in commands:
        session.run(command, "[main 4be91c0] Deal")
    assert records(session) == []


def test_a_summary_of_a_session_with_private_words_is_kept_out(session):
    session.say("<private>The buyer is Acme.</private> Go on.")
    ingest()
    compact(session, "The buyer is Acme.")
    assert records(session) == []


def test_purging_a_message_takes_the_summary_that_retells_it(session):
    compact(session, "The user asked to fix the rounding.")
    ingest()
    operate("purge.purge", id=stored_messages()[0].id)
    assert records(session) == []


def test_an_export_carries_work_to_another_store(product, session, tmp_path):
    session.run(COMMIT, MADE)
    before = records(session)
    exported = tmp_path / "all.jsonl"
    exported.write_text("".join(f"{json.dumps(line)}\n" for line in product.export()))
    for path in product.data.glob("memory.db*"):
        path.unlink()
    session.path.unlink()
    product.run("import", str(exported))
    assert [(m.work, m.text) for m in records(session)] == [(m.work, m.text) for m in before]


@pytest.fixture
def upgrade(product, session, monkeypatch):
    """Reads the session as versions without work records did. Call the result to upgrade."""
    session.run(COMMIT, MADE)
    with monkeypatch.context() as old:
        old.setattr("claude_memory.watchers.tool_calls._drafts", lambda *_: [])
        old.setattr("claude_memory.watchers.shell_commands._with_short_messages", str)
        ingest()

    def reset_cursors():
        script = (files("claude_memory.store") / "migrations" / "0009_work.sql").read_text()
        with closing(sqlite3.connect(product.data / "memory.db")) as db:
            db.executescript(script[script.index("UPDATE cursors") :])
        ingest()

    return reset_cursors


def test_an_upgrade_adds_work_and_changes_no_id(upgrade):
    before = [m.id for m in stored_messages()]
    upgrade()
    assert [m.work.ref if m.work else m.id for m in stored_messages()] == [*before, "4be91c0"]


def test_an_upgrade_restores_the_subject_in_a_tool_line(upgrade):
    upgrade()
    assert 'git commit -m "Round once …" -> ok' in stored_messages()[1].text


def test_an_upgrade_does_not_bring_back_what_was_purged(upgrade):
    operate("purge.purge", id=stored_messages()[1].id)
    upgrade()
    assert [m.text for m in stored_messages()] == ["fix the rounding"]
