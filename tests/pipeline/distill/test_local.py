import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_memory.pipeline import distill
from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.distill.english.lexicon import phrases
from claude_memory.pipeline.distill.local import MAX_PROPOSED, distill_turn
from claude_memory.records.predicates import POLICIES
from tests.pipeline.distill.notation import asserted

LISTS = [name for name, value in table("words").items() if isinstance(value, str)]
PIECES = st.one_of(
    st.sampled_from(LISTS).flatmap(
        lambda name: st.sampled_from([" ".join(p) for p in phrases(name)])
    ),
    st.sampled_from(["we", "we use", "Postgres", "MySQL 8", "Fly", "Zorb", "don't", "tests"]),
    st.sampled_from([*",.:;?!\n\"'`()-*", "\n- ", "```", "<a>", "</a>"]),
    st.text(max_size=4),
)
TURNS = st.lists(PIECES, max_size=14).map(" ".join)
fuzz = settings(max_examples=400, derandomize=True, deadline=None, database=None)


def texts(turn, reply=""):
    return [statement.text for statement in distill_turn(turn, reply)]


def test_each_fact_of_a_sentence_has_a_text_of_its_own():
    assert texts("we run Postgres for storage and deploy to fly") == [
        "We use PostgreSQL for storage.",
        "We deploy to Fly.io.",
    ]


def test_a_rule_is_lifted_out_of_its_task_with_its_reason():
    turn = "Fix cart.py, and never edit dist/ because CI rebuilds it. Then rerun the tests."
    [rule] = distill_turn(turn)
    assert rule.text == "Never edit dist/ because CI rebuilds it."
    assert rule.quote == "never edit dist/ because CI rebuilds it"
    assert rule.object == "edit dist/"


def test_an_accepted_proposal_keeps_the_reason_and_quotes_the_person():
    [choice] = distill_turn("ok, do it", "I suggest RQ for the queue because it is small. OK?")
    assert choice.text == "We chose RQ for the queue because it is small."
    assert choice.quote == "ok, do it"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_typographic_quotes_and_line_ends_read_the_same(line_end):
    turn = f"House rules:{line_end}- don’t use enums{line_end}- one class per file{line_end}"
    assert asserted(distill_turn(turn)) == "not rule=use enums | rule=one class per file"


def test_only_a_long_passage_has_a_fingerprint_and_it_ignores_distant_text():
    boilerplate = (
        "Review all of the changes for regressions and for missing documentation. "
        "Always wait for my approval before merging. "
        "Report back with a summary of each thing that you have changed."
    )
    [one], [other] = (distill_turn(f"Fix {task}. {boilerplate}") for task in ("a.py", "b.py"))
    assert one.passage == other.passage != ""
    assert distill_turn("Always wait for my approval before merging.")[0].passage == ""


DOCUMENT = "\n".join(f"- Never import module{n} from the core package." for n in range(100))


def test_a_long_document_gives_nothing():
    assert distill_turn(DOCUMENT) == []


def test_a_long_list_of_rules_gives_a_few_proposals():
    statements = distill_turn(f"House rules:\n{DOCUMENT}")
    assert [statement.proposed for statement in statements] == [True] * MAX_PROPOSED


@pytest.mark.parametrize(
    "unit",
    ["we use ", "a", ".", '"', "'a ", "(", "`", "<a>", "<a ", "never x.\n", "log: ", " ", "“"],
)
def test_a_huge_paste_is_read_and_asserts_nothing(unit):
    paste = unit * (200_000 // len(unit))
    assert asserted(distill_turn(paste, paste)) == ""
    assert read_as_stated(paste)[0].quote == paste


@fuzz
@given(TURNS, TURNS)
def test_any_turn_gives_well_formed_statements(turn, reply):
    for statement in distill_turn(turn, reply):
        assert statement.quote
        assert statement.quote in turn
        assert statement.object.strip()
        assert statement.predicate in POLICIES


@fuzz
@given(TURNS)
def test_nothing_in_a_code_block_is_read(turn):
    assert distill_turn(f"```\n{turn.replace('`', '')}\n```") == []


@fuzz
@given(TURNS.filter(str.strip))
def test_a_declared_fact_is_never_dropped_or_doubted(text):
    statements = read_as_stated(text)
    assert statements
    assert all(s.object and s.quote in text and not s.proposed for s in statements)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We switched from MySQL to Postgres", "db=PostgreSQL < MySQL"),
        ("use pnpm", "tool=pnpm"),
        ("Don't mock the clock", "not rule=mock the clock"),
        ("prefer tabs in all my projects", "global rule=prefer tabs"),
        ("deploys happen on Tuesdays", "rule=deploys happen on Tuesdays"),
        ("Die Datenbank ist groß. Nie löschen.", "rule=Die Datenbank ist groß. Nie löschen"),
        ("maybe we use Redis?", "rule=maybe we use Redis?"),
        ("We use Mongo. The replica is slow.", "db=MongoDB | rule=The replica is slow"),
    ],
)
def test_a_declared_fact_is_recognised_where_it_can_be(text, expected):
    assert asserted(read_as_stated(text)) == expected


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ("Never push to main. It deploys at once.", "deploys at once"),
        ("We use Postgres with pgbouncer and deploy to Fly", "pgbouncer"),
        ("Always tag releases.\n```\ngit tag -s\n```", "git tag -s"),
    ],
)
def test_no_part_of_a_declared_fact_is_lost(text, detail):
    assert any(detail in statement.text for statement in read_as_stated(text))


def test_every_word_list_is_used_and_holds_only_lower_case_phrases():
    folder = Path(distill.__file__).parent
    source = "".join(p.read_text() for p in [*folder.rglob("*.py"), folder / "words.toml"])
    used = set(re.findall(r'["<](\w+)[">]', source))
    assert set(LISTS) <= used
    words = " ".join(word for name in LISTS for phrase in phrases(name) for word in phrase)
    assert not re.search("[A-Z{}|]", words)


def test_a_change_keeps_its_relative_time_out_of_its_text():
    (change,) = distill_turn("We switched to SQLite last week because it is simpler.")
    assert change.text == "We switched to SQLite because it is simpler."
    assert change.time_hint == "last week"
