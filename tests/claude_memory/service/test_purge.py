import shutil

import pytest

from tests.support.inside import fact_about, facts, ingest, operate, stored_messages, texts, typed

SECRET = "We use Zorblax for feature flags."


@pytest.fixture
def session(product):
    for number in range(30):
        product.transcript("blog").say(f"Tidy page {number}. " * 40)
    session = product.transcript().say(SECRET).reply(f"Noted: {SECRET}")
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
    assert (report["kind"], report["messages"], len(report["facts"])) == (kind, 2, 1)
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
        assert (refused.returncode, texts()) == (1, [SECRET])
    product.run("forget", "--purge", message.id, stdin="y\n")
    assert (facts(), len(typed())) == ([], 30)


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


def test_a_fact_taken_from_a_purged_proposal_goes_too(product):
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
