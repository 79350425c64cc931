"""`rebuild --redact` on a store that was filled while no rule knew its secret."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from claude_memory.corrections import stored_secrets
from claude_memory.install.doctor.redaction import stored_secrets as secrets_check
from claude_memory.pipeline.redact import entries, secrets
from claude_memory.service.context import Memory
from claude_memory.service.operations import maintenance as operations
from claude_memory.store import claims, redaction, vectors
from tests.support.in_process import fact_about, facts, ingest, operate, read, stored_messages

SECRET = "Zq7xK2mWv9Lp4Rt"
RULE = f"Always connect with DB_PASSWORD={SECRET} in staging."


@pytest.fixture
def old_store(product, monkeypatch):
    monkeypatch.setattr(redaction, "PAGE_ROWS", 2)
    with monkeypatch.context() as earlier:
        earlier.setattr(secrets, "_without_secrets", lambda text: text)
        talk = product.transcript().say("We use Redis.").say(RULE).title(f"password={SECRET}")
        talk.reply(f"Done with password={SECRET}")
        talk.run(f"cd api\nexport DB_PASSWORD={SECRET}")
        talk.run("make deploy", f"error: bad password={SECRET}", failed=True)
        waiting = {"type": "tool_use", "id": "t1", "name": "Bash"}
        talk.say([waiting | {"input": {"command": f"run --password={SECRET}"}}], "assistant")
        ingest()
        operate("corrections.remember", product.project(), text=f"Never log api_key={SECRET}")
        operate("publish.publish", product.project(), target="agents")
    entries._redacted.cache_clear()
    return talk


def traces(product):
    files = product.stored_bytes() + (product.project() / "AGENTS.md").read_bytes()
    return files.lower().count(SECRET.lower().encode())


def statuses():
    return {fact["id"]: fact["status"] for fact in facts()}


def test_no_trace_of_the_secret_is_left(product, old_store):
    report = product.json("rebuild", "--redact", "--yes")
    assert report["redacted"] == {"claims": 2, "cursors": 1, "titles": 1, "messages": 4}
    assert traces(product) == 0
    assert product.json("search", "staging", cwd=product.project())["results"]


def test_the_preview_shows_no_secret_and_changes_nothing(product, old_store):
    before = stored_messages()
    refused = product.attempt("rebuild", "--redact", stdin="n\n")
    assert "DB_PASSWORD=[REDACTED]" in refused.stderr
    assert SECRET not in refused.stdout + refused.stderr
    assert stored_messages() == before


def test_a_second_redaction_finds_nothing(old_store):
    operate("maintenance.redact")
    assert not any(operate("maintenance.redact")["redacted"].values())


@pytest.mark.parametrize("correction", ["forget", "promote"])
def test_ids_and_corrections_survive_redaction_and_a_later_rebuild(old_store, correction):
    operate(f"corrections.{correction}", id=fact_about("staging")["id"])
    before = statuses()
    operate("maintenance.redact")
    assert statuses() == before
    operate("maintenance.rebuild")
    assert statuses() == before


def test_the_vector_of_a_redacted_message_is_made_again(product, old_store):
    with closing(sqlite3.connect(product.data / "memory.db")) as db, db:
        vectors.add(db, dict.fromkeys(vectors.waiting(db, 99, 99), vectors.Packed(b"s", b"v")))
    operate("maintenance.redact")
    assert ["[REDACTED]" in text for text in read(vectors.waiting, 99, 99).values()] == [True] * 2


def test_a_claim_loses_a_secret_that_only_its_message_names(product, old_store):
    (claim,) = read(claims.with_ids, [fact_about("staging")["id"]])
    bare = replace(claim.statement, object=SECRET.lower(), text=f"Use {SECRET}.", quote=SECRET)
    clean = read(stored_secrets.CLAIMS.redacted, replace(claim, statement=bare))
    assert SECRET.lower() not in str(clean).lower()


def test_typed_words_stay_typed_beside_a_redacted_paste(old_store):
    paste = f"password={SECRET}"
    text = f"See:\n{paste}\nWe use Redis."
    message = replace(stored_messages()[0], text=text, pasted=((5, 5 + len(paste)),))
    assert stored_secrets.redacted_stored_message(message).own_words() == message.own_words()


def test_doctor_warns_until_stored_secrets_are_redacted(product, old_store):
    def check():
        return next(secrets_check(operate))

    assert "rebuild --redact" in check().fix
    operate("maintenance.redact")
    assert check().status == "ok"


def test_the_services_check_goes_on_from_where_its_time_ran_out(product, monkeypatch):
    monkeypatch.setattr(redaction, "PAGE_ROWS", 1)
    monkeypatch.setattr(operations, "REDACTION_CHECK_SECONDS", 0)
    product.transcript().say("one").say("two").say("three")
    ingest()
    monkeypatch.setattr(Memory, "in_service", True)
    finished = [operate("maintenance.check_redaction")["finished"] for _ in range(4)]
    assert finished[0] is False
    assert finished[-1] is True


def test_nothing_is_found_in_what_was_captured_under_todays_rules(product):
    talk = product.transcript().say(RULE).reply("Put <secret> there, and go on.")
    talk.run("echo <secret> now", "no <secret> given", failed=True).run("grep password:")
    for padding in range(275, 292):
        talk.run(f"{'x' * padding} password={SECRET} --verbose --force")
    ingest()
    assert not any(operate("maintenance.redact", dry_run=True)["redacted"].values())
