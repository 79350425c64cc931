from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_memory.pipeline.resolve.fold import resolve
from claude_memory.records.claims import Act, By, Claim, Origin, Polarity, Statement, Trust
from claude_memory.records.facts import Status
from claude_memory.records.predicates import POLICIES, PredicatePolicy
from claude_memory.records.times import DAY
from claude_memory.settings import RetentionSettings

NO = Polarity.NEGATIVE


def claim(value, predicate="uses_database", *, trust=Trust.TYPED, act=Act.STATE, **said):
    statement = Statement(predicate=predicate, object=value, text=value, quote=value, **said)
    return Claim(
        id="",
        project_id=1,
        statement=statement,
        by=By.USER if trust >= Trust.TYPED else By.AGENT,
        trust=trust,
        origin=Origin.LOCAL,
        said_at=0,
        learned_at=0,
        act=act,
    )


def rule(value, **said):
    return claim(value, "convention", **said)


def order(value, act, predicate="uses_database"):
    return claim(value, predicate, act=act, trust=Trust.COMMAND)


def in_turn(claims):
    return [
        replace(c, id=f"c{n:03}", said_at=n + 1, message_id=f"m{n}", session_id=f"s{n}")
        for n, c in enumerate(claims)
    ]


def fold(*claims, now=0, policies=POLICIES):
    return resolve(in_turn(claims), policies, RetentionSettings(), now)


def outcome(*claims, **options):
    return [f"{fact.statement.object}: {fact.status}" for fact in fold(*claims, **options)]


def test_a_switch_closes_the_old_fact_and_links_the_two():
    old, new = fold(claim("MySQL"), claim("PostgreSQL", supersedes=True))
    assert old.status == "superseded"
    assert old.valid_to == new.valid_from
    assert old.superseded_by == new.id
    assert new.status is Status.ACTIVE


def test_a_bare_contradiction_is_one_conflict_however_often_it_is_said():
    first, second = fold(claim("MySQL"), claim("MongoDB"), claim("MongoDB"), claim("MySQL"))
    assert first.status == "active"
    assert second.status == "disputed"
    assert second.disputes == first.id


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        pytest.param(
            [claim("MySQL", trust=Trust.AGENT), claim("SQLite")],
            ["MySQL: superseded", "SQLite: active"],
            id="a stronger source displaces",
        ),
        pytest.param(
            [claim("MySQL"), claim("SQLite", trust=Trust.AGENT, supersedes=True)],
            ["MySQL: active", "SQLite: disputed"],
            id="a weaker one never does",
        ),
        pytest.param(
            [claim("MySQL"), claim("SQLite", proposed=True, supersedes=True)],
            ["MySQL: active", "SQLite: proposed"],
            id="a proposal disturbs nothing",
        ),
        pytest.param(
            [claim("MySQL"), claim("MongoDB"), claim("SQLite", supersedes=True)],
            ["MySQL: superseded", "MongoDB: superseded", "SQLite: active"],
            id="a switch settles a conflict",
        ),
        pytest.param(
            [claim("MySQL"), claim("MongoDB"), claim("MySQL", supersedes=True)],
            ["MySQL: active", "MongoDB: superseded"],
            id="so does a switch back",
        ),
        pytest.param(
            [claim("MySQL"), claim("MongoDB"), claim("MySQL", polarity=NO, replaces="MySQL")],
            ["MySQL: superseded", "MongoDB: active", "MySQL: active"],
            id="the challenger takes over from one that is no longer used",
        ),
        pytest.param(
            [claim("MySQL", subject="tests"), claim("SQLite", subject="production")],
            ["MySQL: active", "SQLite: active"],
            id="subjects are apart",
        ),
        pytest.param(
            [claim("PostgreSQL 16", subject="orders"), claim("SQLite", replaces="PostgreSQL")],
            ["PostgreSQL 16: superseded", "SQLite: active"],
            id="a named value is closed under any subject",
        ),
        pytest.param(
            [
                claim("MySQL", subject="orders"),
                claim("MySQL", subject="billing"),
                claim("SQLite", replaces="MySQL"),
            ],
            ["MySQL: active", "MySQL: active", "SQLite: active"],
            id="but only when one matches",
        ),
        pytest.param(
            [claim("PostgreSQL"), claim("PostgreSQL 16"), claim("PostgreSQL 14")],
            ["PostgreSQL 16: active", "PostgreSQL 14: disputed"],
            id="a version refines a name and another contradicts it",
        ),
        pytest.param(
            [rule("use single quotes"), rule("use double quotes", replaces="single quotes")],
            ["use single quotes: superseded", "use double quotes: active"],
            id="rules are replaced too",
        ),
        pytest.param(
            [rule("push to main", polarity=NO), rule("use trunk", replaces="main")],
            ["push to main: active", "use trunk: active"],
            id="a ban on the old value stays",
        ),
        pytest.param(
            [rule("squash commits"), claim("squash commits", "decision", polarity=NO)],
            ["squash commits: active", "squash commits: disputed"],
            id="opposite rules conflict",
        ),
        pytest.param(
            [claim("MySQL"), claim("MongoDB"), order("MongoDB", Act.SETTLE)],
            ["MySQL: superseded", "MongoDB: active"],
            id="settling picks a winner",
        ),
        pytest.param(
            [claim("MySQL"), order("MySQL", Act.FORGET), claim("MySQL", trust=Trust.AGENT)],
            ["MySQL: forgotten"],
            id="an agent cannot bring back what was forgotten",
        ),
        pytest.param(
            [claim("MySQL"), order("MySQL", Act.FORGET), claim("MySQL")],
            ["MySQL: forgotten", "MySQL: active"],
            id="the person can",
        ),
        pytest.param(
            [claim("MySQL"), claim("MySQL", act=Act.FORGET, trust=Trust.AGENT)],
            ["MySQL: active"],
            id="an agent cannot forget what a person said",
        ),
        pytest.param(
            [rule("use tabs", passage="p")] * 3,
            ["use tabs: proposed"],
            id="boilerplate asserts nothing",
        ),
    ],
)
def test_a_sequence_of_claims_gives_the_expected_statuses(claims, expected):
    assert outcome(*claims) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("run the linter before committing", "run the linter before you commit"),
        ("run the linter before committing", "before each commit, run the linter"),
        ("push directly to main", "push straight to the main branch"),
        ("edit generated files by hand", "manually modify the generated files"),
        ("write unit tests for new endpoints", "write tests for new endpoints"),
        ("4-space indentation", "4 space indentation"),
        ("rebase before opening a PR", "rebase before you open a pull request"),
        ("use snake_case for columns", "use snake case for columns"),
    ],
)
def test_a_rewording_is_one_more_receipt(one, other):
    (fact,) = fold(rule(one), rule(other))
    assert fact.statement.text == one
    assert len(fact.claim_ids) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("run ruff before committing", "run mypy before committing"),
        ("run the tests before merging", "run the tests after merging"),
        ("run the slow tests before merging", "run the slow tests and zorblax before merging"),
        ("keep lines under 100 characters", "keep lines under 120 characters"),
        ("edit the generated files in src/gen", "edit the generated files in src/api"),
        ("review large schema changes", "review large Stripe schema changes"),
        ("prefer tabs over spaces", "prefer spaces over tabs"),
        ("push to main", "force push to main"),
        ("store nightly snapshots in zone a", "store nightly snapshots in zone b"),
        ("価格は整数で保存する", "日付はUTCで保存する"),
    ],
)
def test_a_different_rule_never_merges(one, other):
    assert len(fold(rule(one), rule(other))) == 2


def test_proposals_and_agents_disputes_lapse_but_a_persons_dispute_does_not():
    claims = (
        *(claim("MySQL"), claim("MongoDB"), claim("SQLite", trust=Trust.AGENT)),
        rule("use tabs", proposed=True),
    )
    statuses = {day: [f.status for f in fold(*claims, now=day * DAY)[1:]] for day in (13, 14, 30)}
    assert statuses == {
        13: ["disputed", "disputed", "proposed"],
        14: ["disputed", "disputed", "expired"],
        30: ["disputed", "expired", "expired"],
    }


def test_a_configured_predicate_holds_one_value():
    claims = claim("Kafka", "queue"), claim("NATS", "queue")
    assert outcome(*claims) == ["Kafka: active", "NATS: active"]
    assert outcome(*claims, policies={"queue": PredicatePolicy("one")}) == [
        "Kafka: active",
        "NATS: disputed",
    ]


VALUES = ["MySQL", "SQLite", "PostgreSQL", "Jest", "Vitest", "PostgreSQL 14", "PostgreSQL 16"]
histories = st.lists(
    st.builds(
        claim,
        st.sampled_from(VALUES),
        st.sampled_from(["uses_database"] * 3 + ["uses_tool", "convention"]),
        trust=st.sampled_from(Trust),
        act=st.sampled_from([Act.STATE] * 8 + [Act.FORGET, Act.APPROVE, Act.SETTLE, Act.PROMOTE]),
        subject=st.sampled_from(["project", "project", "tests", "api"]),
        polarity=st.sampled_from([Polarity.POSITIVE] * 3 + [NO]),
        proposed=st.sampled_from([False, False, False, True]),
        supersedes=st.booleans(),
        replaces=st.sampled_from(["", "", "", *VALUES]),
    ),
    max_size=14,
).map(in_turn)


@given(histories, st.randoms(use_true_random=False))
def test_any_order_and_repetition_gives_the_same_facts(claims, chance):
    tied = [replace(c, said_at=c.said_at // 2) for c in claims]
    shuffled = tied + chance.sample(tied, len(tied) // 2)
    chance.shuffle(shuffled)
    assert resolve(shuffled, POLICIES, RetentionSettings(), 0) == resolve(
        tied, POLICIES, RetentionSettings(), 0
    )


@settings(max_examples=400)
@given(histories)
def test_the_facts_are_always_consistent(claims):
    facts = resolve(claims, POLICIES, RetentionSettings(), 0)
    active = {fact.id: fact.statement for fact in facts if fact.status is Status.ACTIVE}
    holders = Counter(
        said.subject
        for said in active.values()
        if said.predicate == "uses_database" and said.polarity is Polarity.POSITIVE
    )
    assert max(holders.values(), default=0) <= 1
    statements = {c.id for c in claims if c.act is Act.STATE}
    for fact in facts:
        assert fact.id in statements
        assert fact.id == fact.claim_ids[0]
        assert (fact.status is Status.DISPUTED) == (fact.disputes in active)
        assert (fact.valid_to is None) == (fact.status in ("active", "proposed", "disputed"))


def teammates(said, author):
    words = replace(said.statement, author=author, supersedes=False, replaces="")
    return replace(said, statement=words, by=By.TEAM, trust=Trust.PROSE, origin=Origin.TEAM)


_MATTERS = [
    *(("uses_database", name, Polarity.POSITIVE) for name in ("MySQL", "PostgreSQL", "SQLite")),
    *(("uses_tool", name, Polarity.POSITIVE) for name in ("npm", "pnpm", "yarn")),
    *(("convention", "squash commits", polarity) for polarity in Polarity),
]
_SAYINGS = st.tuples(
    st.sampled_from(_MATTERS),
    st.sampled_from([Trust.AGENT, Trust.TYPED, Trust.COMMAND]),
    st.booleans(),
    st.sampled_from(["", "", "alice", "bob"]),
)


@settings(max_examples=300)
@given(st.lists(_SAYINGS, max_size=10))
def test_teammates_change_none_of_the_persons_facts_and_lose_none_in_silence(sayings):
    said = []
    for (predicate, value, polarity), trust, is_change, author in sayings:
        one = claim(value, predicate, trust=trust, polarity=polarity, supersedes=is_change)
        said.append(teammates(one, author) if author else one)

    def own_active(found):
        held = (f.statement for f in found if f.status is Status.ACTIVE)
        return {(s.object, s.polarity) for s in held if not s.author}

    found = fold(*said)
    assert own_active(found) == own_active(fold(*(c for c in said if not c.statement.author)))
    active = {fact.id for fact in found if fact.status is Status.ACTIVE}
    for fact in found:
        assert not fact.statement.author or fact.id in active or fact.disputes in active
