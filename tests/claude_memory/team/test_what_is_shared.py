"""Which of the person's facts would go to the server, and which rows would be taken back."""

import json

import pytest

from claude_memory.errors import UserError
from claude_memory.records.team import Row
from claude_memory.records.times import DAY, now
from claude_memory.settings import load_settings
from claude_memory.team import outgoing
from tests.support.in_process import fact_about, ingest, operate, read
from tests.support.team import SHOP, hear, join_offline, remember, row

BY_RULE = '[team]\nshare = ["https://git.example/acme/shop.git"]'


@pytest.fixture(autouse=True)
def member(home, shop):
    join_offline(home)


def plan(rows=()):
    return read(outgoing.outgoing, load_settings(), SHOP, "desktop", rows)


def sentences():
    return sorted(json.loads(fact)["text"] for fact in plan().put.values())


def as_sent(device="desktop", at=None):
    return [Row("me", id, device, at or now(), fact) for id, fact in plan().put.items()]


def test_nothing_leaves_until_it_is_shared_and_then_without_its_quote(product, shop):
    ingest(product.transcript(shop).say("Ugh, long day. Anyway, we use Postgres.").path)
    assert sentences() == []
    done = product.attempt("share", fact_about("PostgreSQL")["id"][:8])
    assert done.returncode == 0
    assert "the team is waiting for the server" in done.stderr
    (sent,) = map(json.loads, plan().put.values())
    assert sent == {
        "text": fact_about("PostgreSQL")["text"],
        "kind": "uses_database",
        "subject": "project",
        "object": "PostgreSQL",
        "polarity": "positive",
        "weight": 2,
        "reason": "",
        "when": {"errors": [], "paths": [], "commands": []},
    }
    assert plan(as_sent()) == ({}, [], 0)
    assert [fact["object"] for fact in product.json("share")["facts"]] == ["PostgreSQL"]


def test_what_is_personal_is_refused_and_no_rule_takes_it(product, shop):
    private = remember(shop, "Never touch the payroll tables.")
    operate("corrections.mark_private", id=private)
    hear(row("alice", "We use Redis."))
    everywhere = operate("corrections.remember", shop, text="We use uv.", scope="global")
    refused = {
        private: "marked private",
        remember(shop, "I prefer tabs."): "personal preference",
        everywhere["fact"]["id"]: "global",
        fact_about("Redis")["id"]: "shared by alice",
        remember(product.project("blog"), "We use Hugo."): "none of your team's projects",
    }
    for id, reason in refused.items():
        with pytest.raises(UserError, match=reason):
            operate("team.share", ids=[fact_about("Fridays")["id"], id])
    assert sentences() == []
    operate("corrections.remember", shop, as_agent=True, text="Always run the linter twice.")
    product.configure(BY_RULE)
    assert sentences() == ["Never deploy on Fridays."]


ENDINGS = {
    "unshare": lambda fact: operate("team.unshare", ids=[fact["id"]]),
    "forget": lambda fact: operate("corrections.forget", id=fact["id"]),
    "private": lambda fact: operate("corrections.mark_private", id=fact["id"]),
    "promote": lambda fact: operate("corrections.promote", id=fact["id"]),
    "replace": lambda fact: remember(fact["project"], "We switched to MySQL."),
    "purge": lambda fact: operate("purge.purge", id=fact["id"]),
    "purge session": lambda fact: operate("purge.purge", id=fact["receipts"][0]["session_id"]),
    "purge project": lambda fact: operate("purge.purge", id=fact["project"]),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_row_outlives_its_fact_whichever_machine_sent_it(product, shop, ending):
    ingest(product.transcript(shop).say("We use PostgreSQL.").path)
    operate("team.share", ids=[(fact := fact_about("PostgreSQL"))["id"]])
    own, laptops, later = as_sent(), as_sent("laptop"), as_sent("laptop", now() + DAY)
    ENDINGS[ending](fact)
    assert plan(own) == plan(laptops) == ({}, [own[0].id], 0)
    assert plan(later) == ({}, [], 0)


def test_another_machines_rows_are_left_alone_if_nothing_here_says_otherwise(product):
    product.configure(BY_RULE)
    laptops = as_sent("laptop", now() - DAY)
    product.configure("")
    assert plan([*laptops, row("me", "We use Redis.")]) == ({}, [], 0)


def test_an_edit_replaces_the_row_and_the_old_words_go(shop):
    id = remember(shop, "Never email Initech about invoices.")
    operate("team.share", ids=[id])
    before = as_sent()
    operate("corrections.edit", id=id, text="Never email customers about invoices.", weight=3)
    (sent,) = plan(before).put.values()
    assert "Initech" not in sent
    assert "customers" in sent
    assert '"weight":3' in sent


@pytest.mark.parametrize(("mark", "count"), [("share", 1), ("unshare", 0)])
def test_a_mark_outlasts_a_rebuild_and_an_edit_that_makes_a_new_fact(product, shop, mark, count):
    product.configure(BY_RULE if mark == "unshare" else "")
    ingest(product.transcript(shop).say("We use pnpm.").path)
    operate(f"team.{mark}", ids=[fact_about("pnpm")["id"]])
    product.run("rebuild")
    assert sum("pnpm" in text for text in sentences()) == count
    operate("corrections.edit", id=fact_about("pnpm")["id"], text="We use yarn.")
    assert [text for text in sentences() if "Fridays" not in text] == ["We use yarn."] * count


def test_the_latest_of_share_and_unshare_holds(clock):
    for mark, count in [("share", 1), ("unshare", 0)] * 2 + [("share", 1)]:
        operate(f"team.{mark}", ids=[fact_about("Fridays")["id"]])
        assert len(sentences()) == count


def test_over_the_limit_what_was_chosen_goes_first(product, shop, monkeypatch):
    monkeypatch.setattr(outgoing, "MAX_SHARED", 1)
    product.configure(BY_RULE)
    operate("team.share", ids=[remember(shop, "Never skip the migrations.")])
    assert (sentences(), plan().left_out) == (["Never skip the migrations."], 1)


def test_an_unreachable_server_is_reported_and_can_be_left(product, shop):
    hear(row("alice", "We use Redis."))
    assert product.attempt("team").returncode == 1
    assert "the team is waiting for the server" in product.status()["problems"][0]
    assert "not everything is exchanged" in product.attempt("doctor").stdout
    assert "may still be on the server" in product.attempt("team", "leave").stderr
    assert [fact["text"] for fact in product.facts()] == ["Never deploy on Fridays."]
    assert "team" not in product.status()


def test_a_damaged_membership_is_named_and_can_be_left(product):
    (product.data / "team.json").write_text("{")
    assert "team.json is damaged" in product.status()["problems"][0]
    product.attempt("team", "leave")
    assert product.status()["problems"] == []


@pytest.mark.parametrize(
    "url", ["postgresql://me:hunter2@/x", "postgresql:///x?password=hunter2", "password=hunter2"]
)
def test_a_password_among_the_arguments_is_refused_and_not_repeated(product, home, url):
    product.env["PGHOST"] = str(home / "no-server")
    for command in ("join", "init"):
        done = product.attempt("team", command, url)
        assert done.returncode == 2
        assert "hunter2" not in done.stdout + done.stderr
