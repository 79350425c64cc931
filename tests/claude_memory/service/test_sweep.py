from tests.support.in_process import facts, ingest, operate, stored_messages, texts


def kept():
    return [message.text.split(":")[0] for message in stored_messages()]


def test_only_old_routine_lines_go_and_they_stay_gone(product):
    old = product.transcript(days_ago=40).say("Hello").tool("Read", {"file_path": "/a"})
    old.tool("Grep", {"pattern": "x"}).run("ls").edit("b").tool(
        "Glob", {"pattern": "("}, "bad", failed=True
    )
    product.transcript().tool("Read", {"file_path": "/b"})
    ingest()
    assert [operate("maintenance.sweep")["messages_removed"] for _ in range(2)] == [2, 0]
    operate("capture.ingest", reread=True)
    assert kept() == ["Hello", "Bash", "Edit", "Glob", "Read"]


def test_a_routine_line_is_kept_until_it_is_thirty_days_old(product, clock):
    product.transcript(days_ago=1).tool("Read", {"file_path": "/a"})
    ingest()
    clock.advance(days=28)
    assert operate("maintenance.sweep")["messages_removed"] == 0
    clock.advance(days=2)
    assert operate("maintenance.sweep")["messages_removed"] == 1


def test_a_retention_for_all_history_spares_what_facts_need(product):
    product.configure("[retention]\nhistory_days = 10")
    session = product.transcript(days_ago=20).say("Jobs?")
    session.reply("I recommend Celery for background jobs. Shall I go with Celery?").say(
        "yes, go with that"
    )
    session.reply("Done.")
    ingest()
    before = facts()
    operate("maintenance.sweep")
    operate("maintenance.rebuild")
    assert len(kept()) == 2
    assert facts() == before


def test_a_proposal_expires_two_weeks_after_it_was_learned(product, clock):
    fact = {
        "predicate": "convention",
        "object": "x",
        "text": "X",
        "quote": "x",
        "strength": "inferred",
    }
    operate("corrections.store_extraction", product.project(), facts=[fact])
    clock.advance(days=13.9)
    assert operate("maintenance.sweep")["facts_expired"] == 0
    clock.advance(days=0.2)
    assert operate("maintenance.sweep")["facts_expired"] == 1
    assert texts("expired") == ["X"]


def test_sweeps_that_run_out_of_budget_add_up(product):
    session = product.transcript(days_ago=40)
    for number in range(2500):
        session.tool("Read", {"file_path": f"/file{number}"})
    ingest()
    results = [operate("maintenance.sweep", budget_seconds=0) for _ in range(3)]
    assert not any(result["finished"] for result in results)
    assert sum(result["messages_removed"] for result in results) == 2500


def test_a_changed_policy_is_applied(product):
    for value in ("Kafka", "NATS"):
        fact = {"predicate": "queue", "object": value, "quote": value}
        operate("corrections.store_extraction", product.project(), facts=[fact])
    product.configure('[predicates.queue]\nvalues = "one"')
    operate("maintenance.sweep")
    assert len(operate("facts.conflicts")["conflicts"]) == 1


def test_sweeps_with_no_budget_at_all_come_to_an_end(product):
    product.transcript().say("Hello.")
    ingest()
    assert any(operate("maintenance.sweep", budget_seconds=0)["finished"] for _ in range(10))
