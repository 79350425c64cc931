"""Purges, project merges and undos give one result in any order of imports."""

import json
from itertools import permutations

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from claude_memory.corrections.apply import ChangeRequest, correction_claim, undo_claim
from claude_memory.records.claims import Act
from claude_memory.records.facts import Status
from claude_memory.records.projects import RepoLocation
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from tests.support.in_memory_profile import SHOP, START, Machine
from tests.support.in_process import ingest, operate, typed

BLOG, WIKI = RepoLocation("/elsewhere/blog"), RepoLocation("/elsewhere/wiki")
PLACES = (SHOP, BLOG, WIKI)
TURNS = ("We use MySQL.", "Never push to main.", "We deploy to Heroku.", "Always use tabs.")
PROJECT_OF_TURN = (SHOP, BLOG, WIKI, SHOP)


def hear(machine, number, place, saying=0):
    second = 30 * saying + 10 * PLACES.index(place) + number
    session = f"{place.root}-{number % 2}-{saying}"
    return machine.hear(TURNS[number], second, place, session_id=session)


def tombstone_of(kind, home, number, at):
    """For the second saying of a turn, or for its session."""
    message = hear(Machine(home), number, PROJECT_OF_TURN[number], saying=1)
    return Tombstone(
        TombstoneKind(kind), message.id if kind == "message" else message.session_id, at
    )


def exports_of(home, history):
    """Two machines take these steps. Each exports after its purges, and at the end."""
    machines, exports = [Machine(home), Machine(home)], []
    for count, (side, step, place, number) in enumerate(history):
        machine, at = machines[side], START + 100_000 + count
        if step == "hear":
            hear(machine, number, PROJECT_OF_TURN[number])
        elif step == "repeat":
            hear(machine, number, PROJECT_OF_TURN[number], saying=1)
        elif step in ("message", "session"):
            machine.bury(tombstone_of(step, home, number, at))
            exports.append(machine.export())
        elif step == "purge":
            machine.purge(place, at)
            exports.append(machine.export())
        elif step == "merge":
            machine.merge(PLACES[number % 3], place)
        elif step == "import":
            machine.take(machines[1 - side])
        elif step == "undo":
            machine.add_claims([undo_claim(f"{side} {number}", at)])
        elif fact := next(iter(machine.facts(Status.ACTIVE)), None):
            new = correction_claim(
                machine.db, ChangeRequest(f"{side} {number}", at), Act.FORGET, fact
            )
            machine.add_claims(new)
    return [*exports[:1], *(machine.export() for machine in machines)]


steps = st.tuples(
    st.integers(0, 1),
    st.sampled_from(
        ["hear", "repeat", "forget"] * 2
        + ["purge", "message", "session", "merge", "import", "undo"]
    ),
    st.sampled_from(PLACES),
    st.integers(0, len(TURNS) - 1),
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(history=st.lists(steps, min_size=5, max_size=14))
@example([(0, "hear", BLOG, 1), (1, "hear", SHOP, 0), (0, "purge", SHOP, 0), (0, "merge", SHOP, 1)])
@example([(0, "hear", BLOG, 1), (0, "merge", SHOP, 1), (0, "hear", SHOP, 0), (1, "purge", SHOP, 0)])
def test_the_order_of_imports_does_not_matter(home, history):
    outcomes = []
    for order in permutations(exports_of(home, history)):
        machine = Machine(home)
        for export in order:
            machine.take(export)
        facts = sorted((fact.id, fact.status) for fact in machine.facts())
        outcomes.append((sorted(m["id"] for m in machine.records("message")), facts))
    assert all(outcome == outcomes[0] for outcome in outcomes)


@pytest.mark.parametrize("kind", ["message", "session"])
@pytest.mark.parametrize("knew_both", [True, False])
def test_a_forget_outlives_the_purge_of_the_saying_that_it_quotes(home, kind, knew_both):
    forgetter, other, purger = Machine(home), Machine(home), Machine(home)
    hear(forgetter if knew_both else other, 1, BLOG)
    hear(forgetter, 1, BLOG, saying=1)
    request, [fact] = ChangeRequest("forget", START + 100_000), forgetter.facts()
    forgetter.add_claims(correction_claim(forgetter.db, request, Act.FORGET, fact))
    purger.bury(tombstone_of(kind, home, 1, START + 200_000))
    for order in permutations([forgetter, other, purger]):
        machine, third = Machine(home), Machine(home)
        for source in order:
            machine.take(source)
        third.take(machine)
        assert [fact.status for fact in third.facts()] == [Status.FORGOTTEN]


@pytest.mark.parametrize(
    ("earlier", "purged", "status"),
    [
        ("Never push to main.", "Don't ever push to main.", Status.FORGOTTEN),
        ("We use Postgres.", "We use PostgreSQL 16.", Status.FORGOTTEN),
        ("We use PostgreSQL 15.", "We use PostgreSQL 16.", Status.ACTIVE),
        ("We use MySQL.", "We use SQLite.", Status.ACTIVE),
        ("Always use tabs.", "Never use tabs.", Status.ACTIVE),
    ],
)
def test_a_forget_passes_only_to_a_saying_of_the_same_fact(home, earlier, purged, status):
    machine = Machine(home)
    message, [fact] = machine.hear(purged, 5), machine.facts()
    request = ChangeRequest("forget", START + 100_000)
    machine.add_claims(correction_claim(machine.db, request, Act.FORGET, fact))
    machine.bury(Tombstone(TombstoneKind.MESSAGE, message.id, START + 200_000))
    assert fact.statement.object.encode() not in machine.export()
    machine.hear(earlier, 1)
    assert [fact.status for fact in machine.facts()] == [status]


def as_released(export):
    records = map(json.loads, export.splitlines())
    return "\n".join(json.dumps({k: v for k, v in r.items() if k != "said_in"}) for r in records)


@pytest.mark.parametrize("merged_first", [True, False])
def test_a_merge_in_a_released_export_is_not_erased_by_an_older_purge(home, merged_first):
    purger, merger, machine = Machine(home), Machine(home), Machine(home)
    purger.purge(SHOP, START + 100_000)
    hear(merger, 2, BLOG)
    merger.merge(BLOG, SHOP)
    exports = [purger.export(), as_released(merger.export()).encode()]
    for export in reversed(exports) if merged_first else exports:
        machine.take(export)
    assert machine.texts() == [TURNS[2]]

    machine.purge(SHOP, START + 200_000)
    assert machine.texts() == []


def test_a_purge_spares_what_is_merged_in_and_still_holds_for_its_own(product):
    shop, blog = str(product.project("shop")), str(product.project("blog"))
    product.transcript("shop").say("Purged.")
    product.transcript("blog").say("Kept.")
    ingest()
    operate("purge.purge", id=shop, folder=shop)
    operate("projects.merge", sources=[blog], target=shop)
    product.transcript("shop").say("Purged, and read late.")
    product.transcript("blog").say("Kept, and read late.")
    ingest()
    operate("backups.restore", path=operate("backups.backup")["path"])
    assert sorted(typed()) == ["Kept, and read late.", "Kept."]

    operate("purge.purge", id=shop, folder=shop)
    assert typed() == []
