from claude_memory.pipeline import refold
from claude_memory.pipeline.unit_of_work import UnitOfWork
from tests.support.in_process import ingest, read, texts
from tests.support.product import wait_for


def cut_short_before_settling(product, monkeypatch):
    product.transcript("old", days_ago=30).say("We use MySQL.")
    product.transcript("live", days_ago=0).say("We use SQLite.")
    with monkeypatch.context() as patch:
        patch.setattr(UnitOfWork, "catch_up", lambda *_: None)
        ingest()
    assert texts() == ["We use SQLite."]


def test_the_next_ingest_derives_the_facts_that_a_backfill_left(product, monkeypatch):
    cut_short_before_settling(product, monkeypatch)
    assert ingest()["facts"] == 2
    assert read(refold.postponed) == set()


def test_the_service_derives_the_facts_that_a_backfill_left(product, monkeypatch):
    cut_short_before_settling(product, monkeypatch)
    product.serve()
    assert wait_for(lambda: len(product.facts()) == 2)


def test_facts_follow_talk_that_takes_many_batches(product, monkeypatch):
    monkeypatch.setattr("claude_memory.capture.lane.FILES_IN_BATCH", 1)
    for day in range(30):
        product.transcript(days_ago=40 - day).say(f"Never edit the files in src/gen{day}.")
    assert ingest()["facts"] == 30
