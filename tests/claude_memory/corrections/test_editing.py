"""Editing a fact, and taking back a change, a promotion or several facts at once."""

import pytest

from claude_memory.errors import UsageError, UserError
from tests.support.in_process import fact_about, facts, ingest, operate, texts

MYSQL, SWITCH = "We use MySQL.", "We switched to PostgreSQL."


@pytest.fixture
def say(product):
    def say(*sentences):
        for age, text in enumerate(sentences):
            product.transcript(days_ago=9 - age).say(text)
        ingest()

    return say


def edit(words, **changes):
    return operate("corrections.edit", id=fact_about(words)["id"], **changes)


def test_an_edit_keeps_the_id_and_the_receipts_through_a_rebuild(product, say):
    say(MYSQL)
    before = fact_about("MySQL")
    edit("MySQL", text="Orders live in MySQL, on the old host.")
    product.run("rebuild")
    assert facts() == [before | {"text": "Orders live in MySQL, on the old host."}]


def test_a_later_change_replaces_an_edited_fact(product, say, clock):
    say(MYSQL)
    edit("MySQL", text="Die Datenbank ist MySQL.")
    product.transcript(days_ago=-1).say(SWITCH)
    clock.advance(days=2)
    ingest()
    assert texts() == [SWITCH]


def test_an_edit_keeps_an_open_conflict(say):
    say(MYSQL, "Our database is MongoDB.")
    (rival,) = edit("MySQL", text="We use MySQL 8.")["fact"]["conflicts_with"]
    assert "MongoDB" in rival["text"]


@pytest.mark.parametrize(
    ("old", "new", "object", "polarity"),
    [
        (MYSQL, "We use SQLite.", "SQLite", "positive"),
        ("We use npm.", "We use pnpm.", "pnpm", "positive"),
        ("Never squash merges.", "Always squash merges.", "squash merges", "positive"),
    ],
)
def test_an_edit_that_changes_the_meaning_changes_the_value(say, old, new, object, polarity):
    say(old)
    fact = operate("corrections.edit", id=facts()[0]["id"], text=new)["fact"]
    assert (fact["text"], fact["object"], fact["polarity"]) == (new, object, polarity)
    assert texts() == [new]
    operate("corrections.undo_edit", id=fact["id"])
    assert texts() == [old]


def test_each_edit_changes_only_what_it_names_and_can_be_undone(say):
    say(MYSQL)
    edit("MySQL", weight=3, paths=["db/**"])
    second = edit("MySQL", reason="The host offers it.", commands=["mysql"])
    assert second["fact"]["when"] == {"errors": [], "paths": ["db/**"], "commands": ["mysql"]}
    operate("corrections.undo", action=second["action"])
    fact = fact_about("MySQL")
    assert (fact["text"], fact["weight"], fact["reason"]) == (MYSQL, 3, "")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({}, "nothing to change"), ({"text": " "}, "text is empty"), ({"weight": 4}, "weight")],
)
def test_a_bad_edit_is_refused(say, changes, cause):
    say(MYSQL)
    with pytest.raises(UsageError, match=cause):
        edit("MySQL", **changes)


def test_the_edit_command_shows_weight_reason_and_when(product, say):
    say(MYSQL)
    id = fact_about("MySQL")["id"]
    product.run("edit", id, "--weight", "3", "--reason", "Cheap.", "--when-path", "db/**")
    shown = product.run("facts")
    assert [w for w in ("weight 3", "why: Cheap.", "when paths: db/**") if w not in shown] == []


def test_forgetting_a_change_brings_back_what_it_replaced_until_undone(product, say):
    say(MYSQL, SWITCH)
    result = operate("corrections.forget", id=fact_about("PostgreSQL")["id"])
    assert [fact["text"] for fact in result["brought_back"]] == [MYSQL]
    product.run("rebuild")
    assert texts() == [MYSQL]
    operate("corrections.restore", id=result["fact"]["id"])
    assert texts() == [SWITCH]


def test_forgetting_a_replaced_fact_brings_nothing_back(say):
    say(MYSQL, SWITCH, "We switched to SQLite.")
    (middle,) = [fact for fact in facts("all") if fact["object"] == "PostgreSQL"]
    operate("corrections.forget", id=middle["id"])
    assert texts() == ["We switched to SQLite."]


def test_several_facts_are_forgotten_together_and_restored_singly(product, say):
    say(MYSQL, "Never commit to main.")
    ids = [fact_about(words)["id"] for words in ("MySQL", "main")]
    assert len(product.json("forget", *ids, ids[0][:8])["results"]) == 2
    product.run("forget", "--undo", ids[0])
    assert texts() == [MYSQL]


def test_one_unknown_id_among_several_forgets_none(say):
    say(MYSQL)
    with pytest.raises(UserError, match="no fact has the id"):
        operate("corrections.forget_many", ids=[fact_about("MySQL")["id"], "0000000000"])
    assert texts() == [MYSQL]


def test_a_promotion_is_taken_back_and_made_again_with_the_edits_kept(say):
    say("Never commit to main.")
    id = edit("main", weight=3)["fact"]["id"]
    assert operate("corrections.promote", id=id)["fact"]["weight"] == 3
    edit("main", reason="It deploys.")
    back = operate("corrections.demote", id=id)["fact"]
    assert (back["scope"], back["status"], back["reason"]) == ("project", "active", "It deploys.")
    again = operate("corrections.promote", id=id)["fact"]
    assert (again["scope"], again["reason"]) == ("global", "It deploys.")


def test_a_fact_that_was_never_promoted_cannot_be_demoted():
    id = operate("corrections.remember", text="I prefer tabs.", scope="global")["fact"]["id"]
    with pytest.raises(UserError, match="was not promoted"):
        operate("corrections.demote", id=id)
