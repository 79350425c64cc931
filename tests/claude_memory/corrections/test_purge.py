import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from claude_memory.corrections.purge import covered_by
from claude_memory.errors import UserError
from claude_memory.records.times import now
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.service import scrub
from claude_memory.store import stats
from claude_memory.store.database import read_only_store
from tests.support.in_process import (
    fact_about,
    facts,
    ingest,
    operate,
    read,
    stored_messages,
    texts,
    typed,
)
from tests.support.product import wait_for

SECRET = "We use Zorblax for feature flags."


@pytest.fixture
def session(product):
    for number in range(30):
        product.transcript("blog").say(f"Tidy page {number}. " * 40)
    session = product.transcript(branch="zorblax").say(SECRET).reply(f"Noted: {SECRET}")
    session.append(
        b'{"type":"ai-title","aiTitle":"Zorblax","sessionId":"%s"}\n' % session.id.encode()
    )
    ingest()
    return session


@pytest.mark.parametrize("kind", ["fact", "session", "project"])
@pytest.mark.parametrize("with_service", [False, True])
def test_a_purge_leaves_no_trace_and_lasts(product, session, kind, with_service):
    fact = fact_about("Zorblax")["id"]
    operate("corrections.promote", id=fact)
    (product.data / "backups").mkdir()
    shutil.copy(product.data / "memory.db", product.data / "backups" / "before-migration-2.db")
    if with_service:
        product.serve()
    target = {"fact": fact, "session": session.id, "project": product.project()}[kind]
    report = product.json("forget", "--purge", "--yes", target)
    assert report["kind"] == kind
    assert report["messages"] == 2
    assert len(report["facts"]) == 1
    assert any(str(session.path) in copy for copy in report["out_of_reach"])
    assert b"zorblax" not in product.stored_bytes().lower()
    product.run("ingest", "--reread")
    product.run("rebuild")
    assert b"zorblax" not in product.stored_bytes().lower()
    assert len(typed()) == 30


def test_a_purge_asks_first(product, session):
    message = next(m for m in stored_messages() if m.text == SECRET)
    for answer in ("", "n\n"):
        refused = product.attempt("forget", "--purge", message.id, stdin=answer)
        assert refused.returncode == 1
        assert texts() == [SECRET]
    product.run("forget", "--purge", message.id, stdin="y\n")
    assert facts() == []
    assert len(typed()) == 30


def test_a_remembered_fact_goes_with_its_corrections(product):
    id = operate("corrections.remember", product.project(), text=SECRET)["fact"]["id"]
    operate("corrections.forget", id=id)
    operate("corrections.restore", id=id)
    operate("purge.purge", id=id)
    assert b"zorblax" not in product.stored_bytes().lower()


def test_a_fact_stays_forgotten_when_one_of_its_receipts_is_purged(product):
    product.transcript(days_ago=3).say("We use MySQL.")
    later = product.transcript().say("Our database is MySQL.")
    ingest()
    operate("corrections.forget", id=fact_about("MySQL")["id"])
    operate("purge.purge", id=later.id)
    assert texts("forgotten") == ["We use MySQL."]


def test_a_purge_erases_a_fact_accepted_from_the_purged_proposal(product):
    session = product.transcript().say("What about background jobs?")
    session.reply("I recommend Celery for background jobs. Shall I go with Celery?").say(
        "yes, go with that"
    )
    ingest()
    operate("purge.purge", id=stored_messages()[1].id)
    assert b"celery" not in product.stored_bytes().lower()


@pytest.mark.parametrize("operation", ["corrections.forget", "purge.purge"])
def test_a_published_snapshot_loses_the_fact_at_once(product, session, operation):
    operate("corrections.remember", product.project(), text="Always pin images.")
    operate("publish.publish", product.project())
    snapshot = product.project() / ".claude" / "rules" / "claude_memory.generated.md"
    assert "Zorblax" in snapshot.read_text()
    operate(operation, id=fact_about("Zorblax")["id"])
    assert "Zorblax" not in snapshot.read_text()


@pytest.mark.parametrize("inside", ["src", "no-such-folder"])
def test_purging_a_subfolder_does_not_erase_its_project(product, session, inside):
    (product.project() / "AGENTS.md").touch()
    folder = product.project("shop/src").with_name(inside)
    with pytest.raises(UserError, match="only a part of the project"):
        operate("purge.purge", id=str(folder), folder=str(folder))
    with pytest.raises(UserError, match="only a part of the project"):
        operate("projects.merge", sources=[str(folder)], target=str(product.project("blog")))
    assert texts(where=product.project()) == [SECRET]


def test_a_purge_erases_the_files_that_a_killed_restore_left(product, session):
    (product.data / "restoring").mkdir()
    (product.data / "backups").mkdir()
    for left in ("restoring/memory.db", "backups/.backup-1.db.partial"):
        shutil.copy(product.data / "memory.db", product.data / left)
    operate("purge.purge", id=session.id)
    assert b"zorblax" not in product.stored_bytes().lower()


def test_the_service_finishes_a_purge_that_was_cut_short(product, session, monkeypatch):
    operate("publish.publish", product.project())
    snapshot = product.project() / ".claude" / "rules" / "claude_memory.generated.md"

    async def interrupt(memory):
        raise InterruptedError

    monkeypatch.setattr("claude_memory.service.scrub.refresh_snapshots", interrupt)
    with pytest.raises(InterruptedError):
        operate("purge.purge", id=session.id)
    assert "a purge is not finished" in product.status()["problems"][0]
    product.serve()
    wait_for(lambda: not product.status()["problems"])
    assert b"zorblax" not in (product.stored_bytes() + snapshot.read_bytes()).lower()


def test_a_snapshot_is_still_reached_after_a_restore(product, session):
    copy = operate("backups.backup", path=str(product.home / "copy.db"))["path"]
    operate("publish.publish", product.project())
    operate("backups.restore", path=copy)
    operate("purge.purge", id=session.id)
    snapshot = product.project() / ".claude" / "rules" / "claude_memory.generated.md"
    assert not snapshot.exists() or "Zorblax" not in snapshot.read_text()


@pytest.mark.parametrize("typed_it", [True, False])
def test_a_purged_project_takes_a_promotion_that_had_to_say_it_anew(product, typed_it):
    shop = product.project()
    if typed_it:
        product.transcript().say(SECRET)
        ingest()
    else:
        operate("corrections.remember", shop, text=SECRET)
    own = fact_about("Zorblax")["id"]
    other = operate("corrections.remember", shop, text="We use Zorblax.", scope="global")["fact"]
    operate("corrections.forget", id=other["id"])
    assert operate("corrections.promote", id=own)["fact"]["status"] == "active"
    operate("purge.purge", id=str(shop), folder=str(shop))
    assert b"feature flags" not in product.stored_bytes()


@pytest.mark.parametrize("kind", [TombstoneKind.MESSAGE, TombstoneKind.SESSION])
def test_a_purge_erases_a_claim_whose_message_is_not_stored(session, kind):
    message = next(m for m in stored_messages() if m.text == SECRET)
    stone = Tombstone(kind, message.id if kind is TombstoneKind.MESSAGE else session.id, now())
    with closing(sqlite3.connect(os.environ["CLAUDE_MEMORY_HOME"] + "/memory.db")) as db, db:
        db.execute("DELETE FROM messages WHERE id = ?", [message.id])
    assert [claim.statement.text for claim in read(covered_by, [stone]).claims] == [SECRET]


def test_what_is_merged_into_a_purged_project_survives_a_restore(product, session):
    operate("purge.purge", id=str(product.project()))
    operate("projects.merge", sources=[str(product.project("blog"))], target=str(product.project()))
    operate("backups.restore", path=operate("backups.backup")["path"])
    operate("capture.ingest", reread=True)
    assert len(typed()) == 30


def test_capture_goes_on_while_a_reader_holds_up_the_scrub(product, session):
    product.serve()
    with read_only_store(product.data / "memory.db") as reader:
        stats.count_messages(reader)
        done = product.attempt("forget", "--purge", "--yes", session.id)
        assert done.returncode == 1
        assert "another program is reading" in done.stderr
        assert "Erased" not in done.stdout
        product.transcript().say("We use Redis.")
        wait_for(lambda: "We use Redis." in typed())
    wait_for(lambda: not product.status()["problems"])
    assert b"zorblax" not in product.stored_bytes().lower()


def test_a_sweep_finishes_the_scrub_once_the_reader_has_gone(product, session, monkeypatch):
    monkeypatch.setattr(scrub, "READER_TIMEOUT_SECONDS", 0)
    with read_only_store(product.data / "memory.db") as reader:
        stats.count_messages(reader)
        (problem,) = operate("purge.purge", id=session.id)["problems"]
        assert operate("status.status")["problems"] == [problem]
        with pytest.raises(UserError, match="another program is reading"):
            operate("maintenance.sweep")
    operate("maintenance.sweep")
    assert operate("status.status")["problems"] == []
    assert b"zorblax" not in product.stored_bytes().lower()
