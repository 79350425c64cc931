import pytest

from claude_memory.errors import UserError
from tests.support.in_process import fact_about, facts, ingest, operate, texts

MYSQL, MONGO = "We use MySQL.", "Our database is MongoDB."


@pytest.fixture
def shop(product):
    return product.project()


@pytest.fixture
def say(product):
    def say(text, days_ago=1, project="shop"):
        session = product.transcript(project, days_ago=days_ago).say(text)
        ingest()
        return session

    return say


@pytest.fixture
def propose(shop):
    def propose(rule, confidence=0.5):
        fact = {"predicate": "convention", "object": rule, "text": rule, "quote": rule}
        fact |= {"strength": "inferred", "confidence": confidence}
        return operate("corrections.store_extraction", shop, as_agent=True, facts=[fact])["facts"][
            0
        ]

    return propose


def test_remembering_outranks_what_was_typed(say, shop):
    say(MYSQL)
    fact = operate("corrections.remember", shop, text="We use SQLite.")["fact"]
    assert fact["status"] == "active"
    assert fact["receipts"][0]["message_id"] is None
    assert texts("superseded") == [MYSQL]


def test_a_request_that_is_sent_again_writes_once(shop):
    for _ in range(2):
        fact = operate("corrections.remember", shop, request_id="r1", text="Deploy on Fridays.")[
            "fact"
        ]
    assert len(fact["receipts"]) == 1
    for _ in range(2):
        assert operate("corrections.forget", request_id="r2", id=fact["id"])["fact"]["valid_to"]


def test_forgetting_survives_rereading_an_older_restatement_and_a_rebuild(say):
    say(MYSQL, days_ago=2)
    old_id = fact_about("MySQL")["id"]
    operate("corrections.forget", id=old_id[:6])
    say("Our database is MySQL.", days_ago=5)
    operate("capture.ingest", reread=True)
    operate("maintenance.rebuild")
    assert [fact["status"] for fact in facts()] == ["forgotten"]
    assert operate("facts.explain", id=old_id)["fact"]["id"] == facts()[0]["id"] != old_id
    say(MYSQL, days_ago=-0.001)
    assert texts() == [MYSQL]


def test_forgetting_can_be_undone(say):
    say(MYSQL)
    before = facts()
    operate("corrections.forget", id=before[0]["id"])
    operate("corrections.restore", id=before[0]["id"])
    assert facts() == before


def test_promoting_keeps_the_id_and_does_not_revive_what_it_replaced(say, product):
    say(MYSQL, days_ago=3)
    say("We switched to SQLite.")
    id = fact_about("SQLite")["id"]
    action = operate("corrections.promote", id=id)["action"]
    operate("maintenance.rebuild")
    assert [(f["id"], f["scope"]) for f in facts("active")] == [(id, "global")]
    assert texts(where=product.project("blog")) == ["We switched to SQLite."]
    operate("corrections.undo", action=action)
    assert [(f["id"], f["scope"]) for f in facts("active")] == [(id, "project")]


def test_a_projects_fact_overrides_a_global_one_with_no_conflict(say, shop, product):
    operate("corrections.remember", shop, text="We use SQLite.", scope="global")
    say(MYSQL)
    assert texts(where=shop) == [MYSQL]
    assert texts(where=product.project("blog")) == ["We use SQLite."]
    assert operate("facts.conflicts")["conflicts"] == []


def test_both_sides_of_a_conflict_show_each_other_until_it_is_resolved(say):
    say(MYSQL, days_ago=2)
    say(MONGO)
    mysql, mongo = fact_about("MySQL"), fact_about("MongoDB")
    assert [f["conflicts_with"][0]["id"] for f in (mysql, mongo)] == [mongo["id"], mysql["id"]]
    operate("corrections.resolve", id=mongo["id"])
    operate("maintenance.rebuild")
    assert texts() == [MONGO]
    assert texts("superseded") == [MYSQL]
    with pytest.raises(UserError, match="no open conflict"):
        operate("corrections.resolve", id=mongo["id"])
    with pytest.raises(UserError, match="`remember` it"):
        operate("corrections.resolve", id=mysql["id"])


@pytest.mark.parametrize("quote", ["", "forget the database fact", MYSQL, "the"])
def test_an_agents_correction_waits_without_the_persons_words(say, shop, quote):
    say(MYSQL)
    say("forget the database fact", days_ago=10)
    id = fact_about("MySQL")["id"]
    assert operate("corrections.forget", shop, as_agent=True, id=id, quote=quote)["waiting"]
    assert texts() == [MYSQL]
    (request,) = operate("corrections.inbox", shop)["requests"]
    operate("corrections.decide", action=request["action"], accept=True)
    assert texts("forgotten") == [MYSQL]
    assert operate("corrections.inbox", shop)["requests"] == []


def test_an_agents_correction_takes_effect_with_the_persons_words(say, shop):
    say(MYSQL, days_ago=2)
    say("That note is wrong, please drop it.")
    id = fact_about("MySQL")["id"]
    operate("corrections.forget", shop, as_agent=True, id=id, quote="please  DROP it")
    assert texts("forgotten") == [MYSQL]


def test_an_extraction_has_the_persons_rank_only_when_it_quotes_them(say, shop):
    say(MYSQL, days_ago=2)
    session = say("die Datenbank ist jetzt SQLite")

    def store(value, quote):
        fact = {"predicate": "uses_database", "object": value, "quote": quote}
        signals = [{"kind": "supersession", "value": True}]
        return operate(
            "corrections.store_extraction", shop, as_agent=True, facts=[fact], signals=signals
        )["facts"][0]

    invented, quoted = store("MongoDB", "we use MongoDB now"), store("SQLite", "ist jetzt SQLite")
    assert invented["status"] == "disputed"
    assert invented["receipts"][0]["message_id"] is None
    assert quoted["status"] == "active"
    assert quoted["receipts"][0]["by"] == "agent"
    assert quoted["receipts"][0]["session_id"] == session.id


def test_review_takes_a_key_for_each_proposal_likeliest_first(product, propose):
    for rule, confidence in (
        ("keep logs", 0.3),
        ("pin images", 0.7),
        ("tag builds", 0.5),
        ("nap", 0.1),
    ):
        propose(rule, confidence)
    product.run("review", stdin="a\ne\nAlways tag release builds.\nr\nq")
    assert texts() == ["Always tag release builds.", "pin images"]
    assert texts("forgotten") == ["keep logs"]
    assert texts("proposed") == ["nap"]


def test_past_facts_and_changes_can_be_queried_by_time(say, shop):
    say(MYSQL, days_ago=9)
    say("We switched to SQLite.", days_ago=2)
    (then,) = operate("facts.listing", shop, as_of="5d")["facts"]
    assert then["object"] == "MySQL"
    assert then["status"] == "active"
    assert operate("facts.listing", shop, as_of="2w")["facts"] == []
    changes = operate("facts.changes", shop, since="3d")["changes"]
    assert [(c["kind"], c["fact"]["object"]) for c in changes] == [
        ("added", "SQLite"),
        ("superseded", "MySQL"),
    ]
    assert operate("facts.explain", id=then["id"])["replaced_by"][0]["object"] == "SQLite"


def test_an_unknown_or_ambiguous_id_is_named(shop):
    rules = [{"predicate": "convention", "object": f"rule {n}", "quote": "q"} for n in range(17)]
    operate("corrections.store_extraction", shop, facts=rules)
    firsts = [fact["id"][0] for fact in facts()]
    with pytest.raises(UserError, match="ambiguous"):
        operate("corrections.forget", id=max(firsts, key=firsts.count))
    with pytest.raises(UserError, match="no fact has the id 'zzz'"):
        operate("facts.explain", id="zzz")


def test_a_rewound_turn_stays_as_evidence_and_states_nothing(product):
    session = product.transcript().say("Hello.").reply("Hi.")
    fork_point = session.last_uuid
    session.say(MYSQL).reply("Noted.")
    ingest()
    assert texts() == [MYSQL]
    session.last_uuid = fork_point
    session.say("We use SQLite.")
    ingest()
    assert [fact["text"] for fact in facts()] == ["We use SQLite."]
    assert [m["text"] for m in product.messages() if m.get("rewound")] == [MYSQL, "Noted."]


def test_a_proposal_can_be_accepted_after_a_restart(product):
    session = product.transcript().say("What about background jobs?")
    session.reply("I recommend Celery for background jobs. Shall I go with Celery?")
    ingest()
    session.say("yes, go with that")
    ingest()
    assert "Celery" in texts()[0]


def test_a_command_is_a_fact_once_it_has_worked_in_two_sessions(product):
    product.transcript().run("make test").run("make test")
    product.transcript().run("make test", "1 failed", failed=True)
    ingest()
    assert facts() == []
    product.transcript().run("make test")
    ingest()
    (fact,) = facts("active")
    assert fact["object"] == "make test"
    assert [r["by"] for r in fact["receipts"]] == ["observed"] * 2


def test_analyze_follows_the_manifests(shop):
    manifest = shop / "package.json"
    manifest.write_text('{"dependencies": {"react": "19"}}')
    for _ in range(2):
        operate("projects.analyze", shop)
    (receipt,) = fact_about("React")["receipts"]
    assert receipt["by"] == "observed"
    assert receipt["quote"].split(":")[0] == "package.json"
    manifest.write_text("{ broken")
    assert "package.json" in operate("projects.analyze", shop)["problems"][0]
    assert fact_about("React")["status"] == "active"
    manifest.write_text('{"dependencies": {"vue": "3"}}')
    operate("projects.analyze", shop)
    assert not [fact for fact in facts("active") if fact["object"] == "React"]


@pytest.mark.parametrize("retired_by", ["forgetting", "a change"])
def test_a_promoted_fact_holds_though_a_global_twin_was_retired(say, shop, retired_by):
    say(MYSQL)
    id = fact_about("MySQL")["id"]
    twin = operate("corrections.remember", shop, text=MYSQL, scope="global")["fact"]
    if retired_by == "forgetting":
        operate("corrections.forget", id=twin["id"])
    else:
        operate("corrections.remember", shop, text="We no longer use MySQL.", scope="global")
    for _ in range(2):
        outcome = operate("corrections.promote", request_id="r1", id=id)
        assert outcome["fact"]["scope"] == "global"
        assert outcome["fact"]["status"] in ("active", "disputed")
    operate("maintenance.rebuild")
    assert MYSQL in texts("active") + texts("disputed")
    operate("corrections.undo", action=outcome["action"])
    assert (id, "project") in [(f["id"], f["scope"]) for f in facts("active")]


def test_a_fact_was_not_global_before_it_was_promoted(say):
    say(MYSQL, days_ago=3)
    operate("corrections.promote", id=fact_about("MySQL")["id"])
    assert [fact["scope"] for fact in operate("facts.listing", as_of="1d")["facts"]] == ["project"]


def test_an_obsolete_request_cannot_be_granted(say, shop):
    say(MYSQL)
    id = fact_about("MySQL")["id"]
    action = operate("corrections.promote", shop, as_agent=True, id=id)["action"]
    operate("corrections.forget", id=id)
    with pytest.raises(UserError, match="is forgotten"):
        operate("corrections.decide", action=action, accept=True)
    assert texts() == []


def test_editing_stores_nothing_in_an_excluded_project(product, propose):
    id = propose("pin images")["id"]
    product.configure('[capture]\nexclude = ["shop"]')
    with pytest.raises(UserError, match="excluded"):
        operate("corrections.edit", id=id, text="Always pin Zorblax.")


def test_analyze_passes_over_an_excluded_part(product, shop):
    (product.project("shop/acme") / "package.json").write_text('{"dependencies": {"react": "1"}}')
    product.configure('[capture]\nexclude = ["acme"]')
    assert operate("projects.analyze", shop)["facts"] == []


def test_a_quote_is_held_to_the_limit_of_a_text(shop):
    with pytest.raises(UserError, match="quote must be at most 2000"):
        operate("corrections.remember", shop, as_agent=True, text=MYSQL, quote="x" * 2001)
