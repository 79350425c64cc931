"""Applying claims to a fold's kept state gives the facts that folding all of them does."""

from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest

from claude_memory.pipeline import kept_folds
from claude_memory.pipeline.resolve.detached import detach
from claude_memory.pipeline.resolve.fold import resolve
from claude_memory.records.claims import Act, By, Claim, Origin, Polarity, Statement, Trust
from claude_memory.records.messages import Rewind
from claude_memory.records.times import DAY
from claude_memory.store import claims, facts
from claude_memory.store.connection import dry_run
from tests.support.in_memory_profile import NOW, SHOP, START, Machine

VALUES = {
    "uses_database": ["MySQL", "SQLite", "PostgreSQL", "PostgreSQL 14", "PostgreSQL 16"],
    "uses_tool": ["Jest", "Vitest", "npm", "pnpm"],
    "convention": ["run the slow tests before pushing", "run the tests before pushing", "use npm"],
    "test_command": ["make test", "pytest", "tox"],
}
ACTS = [Act.STATE] * 16 + [act for act in Act if act is not Act.UNDO]


@pytest.fixture
def machine(home):
    return Machine(home)


@pytest.fixture
def whole_refolds(monkeypatch):
    """Grows by one each time that all of a fold's claims are loaded."""
    folds, of_fold = [], claims.of_fold
    monkeypatch.setattr(claims, "of_fold", lambda db, f: folds.append(f) or of_fold(db, f))
    return folds


def random_claim(chance, project_id, at, earlier):
    predicate = chance.choice(list(VALUES))
    value = chance.choice(VALUES[predicate])
    said = Statement(
        predicate=predicate,
        object=value,
        text=f"{value} {at}",
        quote=value,
        subject=chance.choice(["project"] * 3 + ["tests"]),
        polarity=chance.choice([Polarity.POSITIVE] * 4 + [Polarity.NEGATIVE]),
        proposed=chance.random() < 0.2,
        supersedes=chance.random() < 0.4,
        replaces=chance.choice(["", "", "", *VALUES[predicate][:2]]),
        passage=chance.choice(["", "", "", "template", "another"]),
        author=chance.choice([""] * 6 + ["Ada"]),
    )
    claim = Claim(
        id=f"{chance.getrandbits(32):08x}",
        project_id=project_id,
        statement=said,
        by=By.OBSERVED if predicate == "test_command" else chance.choice([By.USER, By.AGENT]),
        trust=chance.choice(list(Trust)),
        origin=chance.choice([Origin.LOCAL] * 3 + [Origin.MODEL, Origin.COMMAND]),
        said_at=at,
        learned_at=at,
        act=chance.choice(ACTS),
        message_id=f"m{at}",
        session_id=f"s{chance.randrange(5)}",
        action=chance.choice(["", "", f"a{chance.randrange(12)}"]),
        waiting=chance.random() < 0.03,
    )
    other = chance.choice(earlier or [claim])
    if claim.act is not Act.STATE:
        claim = replace(claim, statement=other.statement, message_id=other.message_id)
    odd_ones = [
        detach(claim) or claim,
        replace(claim, target=other.id),
        replace(claim, id=other.id, statement=other.statement),
        replace(claim, said_at=other.said_at),
        replace(claim, act=Act.UNDO, project_id=0, action=f"a{chance.randrange(12)}"),
    ]
    return chance.choice(odd_ones) if chance.random() < 0.2 else claim


def assert_as_if_folded_whole(machine, fold, now):
    settings, found = machine.settings, claims.of_fold(machine.db, fold)
    expected = resolve(found, settings.predicates, settings.retention, now)
    assert set(facts.of_fold(machine.db, fold)) == set(expected)


@pytest.mark.parametrize("seed", range(40))
def test_any_history_of_writes_gives_the_facts_of_a_whole_refold(machine, seed, whole_refolds):
    chance, project_id, earlier = Random(seed), machine.project(SHOP), []
    at, checks = START, 0
    for _ in range(60):
        at += chance.choice([0, 1, 1, 1, 5 * DAY])
        now = at + chance.choice([0, 0, 0, 20 * DAY])  # The clock goes back, too.
        new = [
            random_claim(chance, project_id, at, earlier) for _ in range(chance.choice([1, 1, 3]))
        ]
        with suppress(InterruptedError), machine.unit(now) as work:
            if chance.random() < 0.05:
                work.mark_read([claim.message_id for claim in earlier[-3:] if claim.message_id])
            work.add_claims(new)
            changed = list(work.pending)
            work.read(lambda _: None)
            for fold in changed:
                assert_as_if_folded_whole(machine, fold, now)
            checks += len(changed)
            if chance.random() < 0.05:
                raise InterruptedError
        earlier += new
    assert len(whole_refolds) - checks < 0.7 * checks, "the kept state was hardly used"


def test_the_newest_claim_refolds_nothing_and_an_older_one_does(machine, whole_refolds):
    machine.hear("We use MySQL.", 1)
    whole_refolds.clear()
    machine.hear("We switched to SQLite.", 3)
    assert whole_refolds == []
    machine.hear("We switched to MongoDB.", 2)
    assert len(whole_refolds) == 1
    assert [fact.statement.object for fact in machine.facts("active")] == ["SQLite"]


def test_a_claim_that_was_rolled_back_leaves_no_trace(machine):
    machine.hear("We use MySQL.", 1)
    [said] = claims.of_project(machine.db, machine.project(SHOP))
    with machine.unit() as work, dry_run(machine.db):
        work.add_claims([replace(said, id="forgetting", act=Act.FORGET, said_at=said.said_at + 1)])
        assert work.read(facts.find, said.id).status == "forgotten"
    machine.hear("We use SQLite.", 3)
    assert {f.statement.object: f.status for f in machine.facts()} == {
        "MySQL": "active",
        "SQLite": "disputed",
    }


def test_what_another_process_wrote_is_not_missed(machine):
    machine.hear("We use MySQL.", 1)
    with pytest.MonkeyPatch.context() as other_process:
        other_process.setattr(kept_folds, "_kept", {})
        machine.hear("We switched to SQLite.", 2)
    machine.hear("We switched to MongoDB.", 3)
    assert [fact.statement.object for fact in machine.facts("active")] == ["MongoDB"]


def test_a_claim_from_a_turn_that_was_already_rewound_does_not_count(machine):
    machine.hear("We use MySQL.", 1)
    with machine.unit() as work:
        work.add_rewinds([Rewind("one", 2, NOW)])
    machine.hear("We switched to SQLite.", 2)
    assert [fact.statement.object for fact in machine.facts()] == ["MySQL"]


def test_only_the_latest_folds_that_fit_are_kept(machine, whole_refolds, monkeypatch):
    monkeypatch.setattr(kept_folds, "MAX_CLAIMS", 3)
    blog = replace(SHOP, root="/elsewhere/blog", git_dir=None, origin=None, first_commit=None)

    def refolds(second, place):
        whole_refolds.clear()
        machine.hear(f"Never edit gen{second}.py.", second, place, session_id=place.root)
        return bool(whole_refolds)

    places = [SHOP, blog, SHOP, SHOP, blog, SHOP, SHOP]
    expected = [True, True, False, False, True, True, True]
    assert [refolds(second, place) for second, place in enumerate(places)] == expected


def test_a_detached_correction_reaches_an_earlier_saying_that_arrives_after_it(machine):
    machine.hear("We use MySQL.", 1)
    [said] = claims.of_project(machine.db, machine.project(SHOP))
    other = replace(said, id="other", statement=replace(said.statement, object="SQLite"))
    machine.add_claims([detach(replace(other, id="forgetting", act=Act.FORGET, said_at=NOW))])
    machine.add_claims([replace(other, said_at=said.said_at + 1)])
    assert [fact.id for fact in machine.facts("forgotten")] == ["other"]
