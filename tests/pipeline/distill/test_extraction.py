import re

import pytest

from claude_memory.errors import UsageError
from claude_memory.pipeline.distill.extraction import parse_extraction

FACT = {"predicate": "uses_database", "object": "postgres", "quote": "we use postgres"}


def test_a_fact_needs_only_three_keys():
    (said,) = parse_extraction({"facts": [FACT]})
    assert said.subject == "project"
    assert said.object == "PostgreSQL"
    assert said.text == "The project uses PostgreSQL as its database."
    assert not said.proposed


def test_entities_signals_and_decisions_are_read():
    fact, decision = parse_extraction(
        {
            "entities": [{"type": "tool", "name": "Zorblax", "aliases": ["zb"]}],
            "facts": [FACT | {"object": "ZB", "subject": "repo", "strength": "inferred"}],
            "decisions": [{"title": "Keep one region", "summary": "It is cheaper; token=abc123"}],
            "signals": [{"kind": "supersession", "value": True}],
        }
    )
    assert fact.object == "Zorblax"
    assert fact.proposed is True
    assert fact.supersedes is True
    assert decision.text == "Keep one region: It is cheaper; token=[REDACTED]"


@pytest.mark.parametrize(
    ("document", "field"),
    [
        ([], "an extraction"),
        ({"fact": []}, "fact is not a field"),
        ({"facts": {}}, "facts must"),
        ({"facts": [FACT, "x"]}, "facts[1]"),
        ({"facts": [FACT, {"predicate": "a", "object": "b"}]}, "facts[1].quote"),
        ({"facts": [FACT | {"object": 5}]}, "facts[0].object"),
        ({"facts": [FACT | {"polarity": "maybe"}]}, "facts[0].polarity"),
        ({"facts": [FACT | {"polarty": "negative"}]}, "facts[0].polarty"),
        ({"facts": [FACT | {"confidence": 7}]}, "facts[0].confidence"),
        ({"facts": [FACT | {"text": "x" * 3000}]}, "facts[0].text"),
        ({"entities": [{"aliases": "pg"}]}, "entities[0].aliases"),
        ({"decisions": [{"emits_fact_indexes": [0]}]}, "decisions[0].emits_fact_indexes"),
    ],
)
def test_an_invalid_extraction_is_refused_by_the_name_of_its_field(document, field):
    with pytest.raises(UsageError, match=re.escape(field)):
        parse_extraction(document)


def test_a_fact_takes_one_decisions_summary_however_often_it_is_named():
    decision = {"summary": "It is fast.", "emits_fact_indexes": [0, 0]}
    (said,) = parse_extraction({"facts": [FACT], "decisions": [decision, decision]})
    assert said.text.count("It is fast.") == 1
