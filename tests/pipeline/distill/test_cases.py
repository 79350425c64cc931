"""The turns of cases.toml give the statements written beside them."""

import tomllib
from pathlib import Path

import pytest

from claude_memory.pipeline.distill.local import distill_turn
from tests.pipeline.distill.notation import asserted

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))
NEAR_MISSES, PROPOSALS = CASES.pop("near_misses"), CASES.pop("proposals")
JUNK = CASES.pop("junk")


@pytest.mark.parametrize("kind", CASES)
def test_plain_statements_are_asserted(kind):
    found = {}
    for case in CASES[kind]:
        reply, _, turn = case.rpartition(" => ")
        statements = distill_turn(turn, reply)
        assert all(statement.quote and statement.quote in turn for statement in statements)
        found[case] = asserted(statements)
    assert found == CASES[kind]


def test_near_misses_assert_nothing():
    assert {turn: junk for turn in NEAR_MISSES if (junk := asserted(distill_turn(turn)))} == {}


@pytest.mark.parametrize("turn", PROPOSALS)
def test_likely_statements_are_only_proposed(turn):
    assert {statement.proposed for statement in distill_turn(turn)} == {True}


@pytest.mark.parametrize("turn", JUNK)
def test_junk_is_not_even_proposed(turn):
    assert distill_turn(turn) == []
