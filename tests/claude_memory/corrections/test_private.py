"""Marking a fact private, and which facts may be given to other people."""

import pytest

from claude_memory.errors import UserError
from claude_memory.records.claims import Statement, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.sharing import why_unshareable
from tests.support.in_process import facts, ingest, operate


@pytest.fixture
def marked(product):
    """The id of a private fact."""
    product.transcript(days_ago=2).say("We use MySQL.")
    ingest()
    return operate("corrections.mark_private", id=facts()[0]["id"])["fact"]["id"]


def marks():
    return [fact.get("private", False) for fact in facts("active")]


def test_a_mark_survives_a_rebuild(product, marked):
    product.run("rebuild")
    assert marks() == [True]


def test_a_mark_survives_an_export(product, marked, tmp_path, monkeypatch):
    (tmp_path / "all.jsonl").write_text(product.run("export"))
    monkeypatch.setenv("CLAUDE_MEMORY_HOME", str(tmp_path / "other"))
    operate("transfer.run_import", path=str(tmp_path / "all.jsonl"))
    assert marks() == [True]


def test_a_mark_is_taken_back_from_the_command_line(product, marked):
    assert "[private]" not in product.run("private", marked, "--undo")
    assert "[private]" in product.run("private", marked)


def test_taking_back_no_mark_is_refused(marked):
    operate("corrections.unmark_private", id=marked)
    with pytest.raises(UserError, match="is not private"):
        operate("corrections.unmark_private", id=marked)


def test_a_mark_does_not_settle_a_conflict(product, marked):
    product.transcript(days_ago=1).say("Our database is MongoDB.")
    ingest()
    (rival,) = facts("disputed")
    assert operate("corrections.mark_private", id=rival["id"])["fact"]["status"] == "disputed"


def test_a_mark_follows_an_edit_that_makes_another_fact(marked):
    edited = operate("corrections.edit", id=marked, text="We don't use MySQL.")["fact"]
    assert (edited["id"] != marked, marks()) == (True, [True])
    assert operate("corrections.unmark_private", id=edited["id"])["fact"]["status"] == "active"
    assert marks() == [False]


def test_a_mark_follows_a_promotion_and_its_undoing(marked):
    operate("corrections.promote", id=marked)
    assert marks() == [True]
    operate("corrections.demote", id=marked)
    assert marks() == [True]


def test_a_mark_outlives_the_purge_of_the_saying_that_it_quotes(product):
    for age in (3, 2):
        product.transcript(days_ago=age).say("We use MySQL.")
    ingest()
    fact = operate("corrections.mark_private", id=facts()[0]["id"])["fact"]
    operate("purge.purge", id=fact["receipts"][-1]["message_id"])
    assert marks() == [True]


def convention(text, quote=""):
    said = Statement(predicate="convention", object=text, text=text, quote=quote or text)
    times = {"valid_from": 0, "last_said": 0}
    state = {"status": Status.ACTIVE, "trust": Trust.TYPED}
    return Fact(id="a", project_id=1, statement=said, slot="", claim_ids=(), **times, **state)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("I prefer tabs.", ""),
        ("Indent with tabs.", "honestly I really prefer tabs"),
        ("The user likes short answers.", ""),
        ("I don\u2019t like emojis.", ""),
        ("I'd rather use yarn.", ""),
        ("My editor is Helix.", ""),
        ("Reply to me in German.", ""),
        ("Ich bevorzuge Tabs.", ""),
    ],
)
def test_a_preference_is_unshareable_whatever_its_predicate(text, quote):
    assert why_unshareable(convention(text, quote)) == "is a personal preference"


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Prefer composition over inheritance.", ""),
        ("We prefer small pull requests.", ""),
        ("Prices are integer cents.", "I would like all prices in integer cents"),
        ("The API likes ISO dates.", ""),
        ("User preferences are stored in Redis.", ""),
    ],
)
def test_a_projects_rule_is_shareable(text, quote):
    assert why_unshareable(convention(text, quote)) is None
