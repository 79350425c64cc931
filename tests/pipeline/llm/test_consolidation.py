"""The request over the memory alone, and the listing of a memory that is too large."""

import pytest

from claude_memory.pipeline.llm.requests import MIN_ADDED_TO_CONSOLIDATE
from tests.support.in_process import operate, texts

TOPICS = [
    "amber",
    "birch",
    "cedar",
    "dune",
    "ember",
    "fjord",
    "grove",
    "heath",
    "inlet",
    "jade",
    "kelp",
    "loam",
]


def rule_for(topic):
    return f"Check the {topic} module by hand."


@pytest.fixture
def consolidation(product, reader):
    for place, topic in enumerate(TOPICS[:MIN_ADDED_TO_CONSOLIDATE]):
        product.transcript(days_ago=30 - place).say(f"mind the {topic} thing")
    reader.next()
    reader.answer(add=[reader.rule(rule_for(topic), f"the {topic} thing") for topic in TOPICS])
    return reader.next()


def test_it_follows_a_backfill_once_and_holds_no_talk(reader, consolidation):
    assert "<talk>" not in consolidation
    reader.answer()
    assert reader.next() is None


def test_a_merge_gives_one_fact_the_receipts_of_both(reader, consolidation):
    merged = "Check amber and birch by hand."
    edit = {"id": reader.id_of("amber"), "merges": [reader.id_of("birch")], "text": merged}
    reader.answer(edit=[edit | {"weight": 3}])

    fact = reader.fact(merged)
    assert (fact["sessions"], fact["weight"], len(fact["receipts"])) == (2, 3, 2)
    assert reader.fact(rule_for("birch"))["status"] == "superseded"


def test_a_merge_into_the_later_fact_can_be_undone(reader, consolidation):
    before, birch = texts(), reader.id_of("birch")
    reader.answer(edit=[{"id": birch, "merges": [reader.id_of("amber")], "text": "Both."}])
    assert len(texts()) == len(before) - 1
    operate("corrections.restore", id=birch)
    assert texts() == before


def test_two_facts_merged_into_each_other_leave_one(reader, consolidation):
    amber, birch = reader.id_of("amber"), reader.id_of("birch")
    reader.answer(edit=[{"id": amber, "merges": [birch]}, {"id": birch, "merges": [amber]}])
    assert rule_for("amber") in texts()


def test_it_ranks_and_retires_with_no_evidence(reader, consolidation):
    reader.answer(
        edit=[{"id": reader.id_of("amber"), "text": "", "weight": 1}],
        retire=[{"id": reader.id_of("birch"), "why": "a one-off"}],
    )
    assert reader.fact(rule_for("amber"))["weight"] == 1
    assert rule_for("birch") not in texts()


def test_a_large_memory_is_narrowed_to_what_bears_on_the_talk(product, reader):
    for first in TOPICS:
        for second in TOPICS[:4]:
            text = f"The {first}{second} service reads its {second}{first} queue each night."
            operate("corrections.remember", product.project(), text=text)
    product.transcript().say("the jadecedar service seems stuck")
    listed = reader.next().partition("</memory>")[0]

    assert "jadecedar" in listed
    assert listed.count("service") < 30
