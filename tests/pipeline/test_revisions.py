"""What a later reading corrects in the store, and which sessions count as a person's."""

import sqlite3
from contextlib import closing

import pytest

from claude_memory.records.times import DAY, MINUTE, SECOND, now, to_iso
from claude_memory.store import messages, schema, search_index, tokenize
from claude_memory.watchers import parser
from tests.support.in_process import ingest, operate, stored_messages, texts, typed
from tests.watchers.support import append, lines_of, write
from tests.watchers.test_authors import record

START = now() - DAY
TEMPLATE = "User steering update:\n<user_input>the cart</user_input>\n\nWe use MySQL."


def ingest_without_recognising(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(parser, "typed_in_template", lambda *_: None)
        earlier.setattr(parser, "is_scheduled", lambda _: False)
        ingest()


@pytest.mark.parametrize(
    ("prompt", "own"), [(TEMPLATE, ["the cart"]), ("[cron:1 job]\n\nWe use MySQL.", [])]
)
def test_reading_again_corrects_the_author_and_keeps_the_text(product, monkeypatch, prompt, own):
    product.transcript().say(prompt).reply("Done.")
    ingest_without_recognising(monkeypatch)
    assert texts("all") != []
    operate("capture.ingest", reread=True)
    assert texts("all") == []
    assert typed() == own
    assert [m.via for m in stored_messages() if m.text == prompt] == ["automated"]


def through_sdk(talk, at, text, entrypoint="sdk-ts"):
    talk.say([{"type": "text", "text": text}], entrypoint=entrypoint, timestamp=to_iso(at))
    ingest()


def test_a_conversation_through_an_sdk_states_facts_from_its_first_turn(product):
    talk = product.transcript()
    through_sdk(talk, START, "We use PostgreSQL.")
    assert texts() == []
    through_sdk(talk, START + 3 * MINUTE, "Now fix the basket.")
    (fact,) = texts()
    operate("capture.ingest", reread=True)
    assert texts() == [fact]


@pytest.mark.parametrize(
    ("gap", "second", "entrypoint"),
    [
        (5 * SECOND, "Go on.", "sdk-py"),
        (9 * MINUTE, "We use PostgreSQL.", "sdk-py"),
        (9 * MINUTE, "Go on.", "sdk-cli"),
    ],
)
def test_a_script_states_no_facts(product, gap, second, entrypoint):
    talk = product.transcript()
    through_sdk(talk, START, "We use PostgreSQL.", entrypoint)
    through_sdk(talk, START + gap, second, entrypoint)
    assert texts("all") == []


def test_scheduled_runs_leave_a_persons_session_in_the_brief(product):
    product.transcript(days_ago=3).say("Fix the voucher rounding in the basket.").reply("Done.")
    for _ in range(25):
        product.transcript().say("<scheduled-task>Check the build.</scheduled-task>").reply("Fine.")
    ingest()
    assert "voucher rounding" in product.run("context", cwd=product.project())


@pytest.fixture
def chat(home):
    return write(home / ".gemini/tmp/shop/chats/session-1.jsonl", b"")


@pytest.mark.parametrize("read_between", [True, False])
def test_a_later_version_of_a_gemini_message_replaces_the_first(chat, read_between):
    for prompt, reply in (("We use MySQL.", "No"), ("We use SQLite.", "Noted.")):
        said = (START, "user", prompt), (START + MINUTE, "assistant", reply)
        append(chat, lines_of(*(record("gemini", *turn) for turn in said)))
        if read_between:
            ingest()
    ingest()
    assert [message.text for message in stored_messages()] == ["We use SQLite.", "Noted."]
    assert [text for text in texts("all") if "MySQL" in text] == []


def test_a_gemini_copy_that_was_read_before_its_end_is_corrected(chat):
    said = (START, "user", "We use MySQL."), (START + 1, "assistant", "Noted.")
    append(chat, lines_of(*(record("gemini", *turn) for turn in said)))
    ingest()
    append(chat, lines_of({"$patch": {}}))
    ingest()
    assert (typed(), texts("all")) == ([], [])


def test_thai_that_was_indexed_whole_is_indexed_again(product, monkeypatch):
    product.transcript().say("ช่วยย้ายฐานข้อมูลไปเครื่องใหม่ 缓存").run("echo ฐานข้อมูล")
    with monkeypatch.context() as earlier:
        earlier.setattr(search_index, "indexed", lambda t: tokenize.indexed(t, tokenize.CJK_RUN))
        ingest()
    (scripts,) = [path for path in schema.MIGRATIONS if path.stem.endswith("_scripts")]
    monkeypatch.setattr(schema, "MIGRATIONS", [scripts])
    with closing(sqlite3.connect(product.data / "memory.db", isolation_level=None)) as db:
        schema.apply_migrations(db, 0)
        db.row_factory = sqlite3.Row
        db.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, message_words, row)")
        assert db.execute("SELECT doc FROM words WHERE term = 'าน'").fetchone()[0] == 2
        messages.delete(db, [message.id for message in messages.select(db, "true")])
        assert db.execute("SELECT term FROM words").fetchall() == []
