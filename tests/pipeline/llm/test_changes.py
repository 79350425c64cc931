"""What an answer's changes do to the memory, and which are not believed."""

import pytest

from tests.support.in_process import facts, operate, texts

TURN = "hm, why is the total a float?? money is cents over here"
QUOTE = "money is cents over here"
CENTS = "Store money as integer cents."
DECIMAL = "Store money in the Decimal type."


@pytest.fixture
def cents(product, reader):
    product.transcript(days_ago=5).say(TURN)
    return reader.learn(CENTS, QUOTE)


def test_an_added_fact_has_its_details_and_its_receipt(product, reader):
    product.transcript().say(f"{TURN}, see src/cart.py and `make totals`: rounding mismatch")
    when = {
        "errors": ["rounding mismatch", "never seen here"],
        "paths": ["src/*.py", "lib/**", "*"],
        "commands": ["make totals", "make all"],
    }
    fact = reader.learn(CENTS, QUOTE, weight=3, reason="Floats round.", when=when)

    assert (fact["status"], fact["weight"], fact["reason"]) == ("active", 3, "Floats round.")
    assert fact["when"] == {name: literals[:1] for name, literals in when.items()}
    assert [(r["by"], r["quote"]) for r in fact["receipts"]] == [("user", QUOTE)]


def test_an_accepted_proposal_is_active_with_both_receipts(product, reader):
    product.transcript().say("fix it").reply("Shall we keep all money in cents?").say("yes")
    reader.next()
    reader.answer(add=[reader.rule(CENTS, "keep all money in cents", "yes", backing="accepted")])

    fact = reader.fact(CENTS)
    assert fact["status"] == "active"
    assert [receipt["by"] for receipt in fact["receipts"]] == ["agent", "user"]


@pytest.mark.parametrize(
    ("turn", "quote"),
    [
        (f"look:\n```\n{QUOTE}\n```", QUOTE),
        (f"thoughts?\n> {QUOTE}", QUOTE),
        (f"the reviewer wrote: {QUOTE}", QUOTE),
        ("yes", "yes"),
    ],
)
def test_a_paste_or_a_bare_yes_is_only_proposed(product, reader, turn, quote):
    product.transcript().say(turn)
    assert reader.learn(CENTS, quote)["status"] == "proposed"


def test_a_lesson_that_the_person_confirms_in_their_own_words_is_theirs(product, reader):
    product.transcript().say("right, the totals are exact once floats are gone")
    fact = reader.learn(CENTS, "exact once floats are gone", kind="lesson", backing="confirmed")
    assert (fact["status"], fact["receipts"][0]["by"]) == ("active", "user")


@pytest.mark.parametrize(
    ("kind", "backing", "status"),
    [
        ("lesson", "confirmed", "active"),
        ("lesson", "none", "proposed"),
        ("rule", "confirmed", "proposed"),
        ("rule", "stated", "proposed"),
    ],
)
def test_the_assistants_words_alone_make_only_a_lesson(product, reader, kind, backing, status):
    product.transcript().say("debug it").reply("The root cause: floats lose a cent in totals.")
    fact = reader.learn(CENTS, "floats lose a cent", kind=kind, backing=backing)
    assert (fact["status"], fact["receipts"][0]["by"]) == (status, "agent")


def test_a_tentative_fact_holds_once_it_is_said_again(product, reader):
    product.transcript(days_ago=5).say(TURN)
    first = reader.learn(CENTS, QUOTE, backing="none")
    product.transcript().say("cents again, please")
    assert "tentative" in reader.next()
    reader.answer(again=[{"id": reader.id_of(CENTS), "evidence": reader.cite("cents again")}])

    fact = reader.fact(CENTS)
    assert (first["status"], fact["status"]) == ("proposed", "active")
    assert (fact["id"], fact["sessions"]) == (first["id"], 2)


def edit_cents(product, reader):
    product.transcript().say("also the refunds, those are cents too")
    reader.next()
    edit = {"text": "Store prices and refunds as cents.", "weight": 3}
    reader.answer(
        edit=[{"id": reader.id_of(CENTS), "evidence": reader.cite("refunds, those")} | edit]
    )
    return reader.fact(edit["text"])


def test_an_edit_keeps_the_id_and_the_receipts(product, reader, cents):
    fact = edit_cents(product, reader)
    assert (fact["id"], fact["weight"]) == (cents["id"], 3)
    assert [receipt["quote"] for receipt in fact["receipts"]] == [QUOTE, "refunds, those"]


def test_an_edit_shows_in_changes_and_explain_and_can_be_undone(product, reader, cents):
    fact = edit_cents(product, reader)
    assert "edited" in [change["kind"] for change in operate("facts.changes")["changes"]]
    [correction] = operate("facts.explain", id=cents["id"])["corrections"]
    assert (correction["text"], correction["by_model"]) == (fact["text"], True)

    operate("corrections.restore", id=cents["id"])
    assert texts() == [CENTS]


def reverse_cents(product, reader):
    product.transcript(days_ago=2).say("enough of that, go with Decimal for amounts")
    reader.next()
    reader.answer(add=[reader.rule(DECIMAL, "go with Decimal", replaces=[reader.id_of(CENTS)])])


def test_a_reversal_replaces_the_old_fact_from_then_on(product, reader, cents):
    reverse_cents(product, reader)
    assert reader.statuses() == {CENTS: "superseded", DECIMAL: "active"}
    assert operate("facts.explain", id=cents["id"])["replaced_by"][0]["text"] == DECIMAL
    assert [f["text"] for f in operate("facts.listing", as_of="3d")["facts"]] == [CENTS]


def test_a_reversal_of_what_a_person_stored_is_a_conflict(product, reader):
    operate("corrections.remember", product.project(), text=CENTS)
    product.transcript(days_ago=-0.0001).say("enough of that, go with Decimal for amounts")
    reader.next()
    reader.answer(add=[reader.rule(DECIMAL, "go with Decimal", replaces=[reader.id_of(CENTS)])])
    assert reader.statuses() == {CENTS: "active", DECIMAL: "disputed"}


def test_a_change_that_the_assistant_carried_out_retires_a_fact(product, reader, cents):
    product.transcript().say("do the ticket").reply("I migrated all amounts to Decimal.")
    reader.next()
    evidence = reader.cite("migrated all amounts")
    reader.answer(retire=[{"id": reader.id_of(CENTS), "evidence": evidence, "why": "outdated"}])
    assert reader.statuses() == {CENTS: "superseded"}
    assert operate("facts.explain", id=cents["id"])["corrections"][0]["reason"] == "outdated"

    operate("corrections.restore", id=cents["id"])
    assert reader.statuses() == {CENTS: "active"}


@pytest.mark.parametrize("how", ["stored", "approved"])
@pytest.mark.parametrize("change", [("retire", {"why": "old"}), ("edit", {"text": DECIMAL})])
def test_what_a_person_vouched_for_is_not_changed(product, reader, how, change):
    if how == "stored":
        operate("corrections.remember", product.project(), text=CENTS)
    else:
        product.transcript(days_ago=5).say(TURN)
        operate("corrections.approve", id=reader.learn(CENTS, QUOTE, backing="none")["id"])
    product.transcript().say("amounts are different these days")
    reader.next()
    target = {"id": reader.id_of(CENTS), "evidence": reader.cite("amounts are different")}

    assert reader.answer(**{change[0]: [target | change[1]]})["dropped"] == 1
    assert reader.statuses() == {CENTS: "active"}


def test_a_reading_replaces_the_rules_claims_also_after_a_rebuild(product, reader):
    product.transcript().say("Always use tabs. Never push to main.")
    assert "<memory>\n</memory>" in reader.next()
    assert len(facts()) == 2
    reader.answer(add=[reader.rule("Indent with tabs.", "Always use tabs")])
    operate("maintenance.rebuild")
    assert reader.statuses() == {"Indent with tabs.": "active"}


def test_a_rules_fact_that_a_person_forgot_stays_forgotten(product, reader):
    product.transcript().say("Always use tabs.")
    reader.next()
    operate("corrections.forget", id=facts()[0]["id"])
    reader.answer(add=[reader.rule("Indent with tabs.", "Always use tabs")])
    assert texts() == []


def test_a_part_of_the_stack_keeps_its_slot(product, reader):
    product.transcript(days_ago=5).say("We use MySQL.")
    fact = reader.learn("Orders are stored in MySQL.", "We use MySQL", kind="setup")
    product.transcript().say("We switched to PostgreSQL.")
    assert fact["text"] in reader.next()
    assert reader.fact(fact["text"])["status"] == "superseded"


def test_a_rule_and_its_opposite_are_not_one_fact(product, reader):
    product.transcript(days_ago=5).say("ugh, not another mocked database")
    reader.learn("Never mock the database.", "mocked database")
    operate("corrections.remember", product.project(), text="Always mock the database.")
    assert texts() == ["Always mock the database."]


def test_a_fact_for_all_projects_is_global(product, reader):
    product.transcript().say(f"{TURN}, and in all my other repos")
    assert reader.learn(CENTS, QUOTE, everywhere=True)["scope"] == "global"


def test_purging_the_source_erases_the_sentence_from_its_repeats(product, reader, cents):
    product.transcript().say("the usual, please")
    reader.next()
    reader.answer(again=[{"id": reader.id_of(CENTS), "evidence": reader.cite("the usual")}])
    operate("purge.purge", id=cents["receipts"][0]["message_id"])
    assert b"integer cents" not in product.stored_bytes()


def test_purging_an_edits_evidence_erases_the_new_wording(product, reader, cents):
    operate("purge.purge", id=edit_cents(product, reader)["receipts"][-1]["message_id"])
    assert texts() == [CENTS]


def test_purging_a_replaced_fact_keeps_its_successor(product, reader, cents):
    reverse_cents(product, reader)
    operate("purge.purge", id=cents["receipts"][0]["message_id"])
    assert reader.statuses() == {DECIMAL: "active"}


def test_an_export_carries_a_reading_to_another_profile(product, reader, cents, home, monkeypatch):
    product.transcript(days_ago=4).say("Always use tabs.")
    edit_cents(product, reader)
    before = facts()
    (home / "all.jsonl").write_text(product.run("export"))
    monkeypatch.setenv("CLAUDE_MEMORY_HOME", str(home / "other"))
    product.run("import", home / "all.jsonl")

    assert facts() == before
    assert reader.next() is None
