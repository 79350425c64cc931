"""Nothing was said later than it was read."""

from datetime import UTC, datetime, timedelta

import pytest

from claude_memory.records.messages import Rewind
from claude_memory.records.times import DAY, now
from claude_memory.records.tombstones import Pause, Tombstone, TombstoneKind
from claude_memory.store import future_times, messages, pauses, tombstones
from tests.support.in_memory_profile import NOW, SHOP, Machine
from tests.support.in_process import ingest, operate, stored_messages, typed

AHEAD = NOW + 365 * DAY


def active(product):
    return [fact["object"] for fact in product.facts("active")]


def test_turns_dated_ahead_keep_their_order_and_give_way_to_later_ones(product):
    talk = product.transcript(days_ago=-365)
    talk.say("We switched to MySQL.").say("We switched to MongoDB.")
    ingest()
    assert active(product) == ["MongoDB"]

    talk.at = datetime.now(UTC)
    talk.say("We switched to PostgreSQL.")
    operate("capture.ingest", reread=True)
    assert active(product) == ["PostgreSQL"]


def test_a_rewind_dated_ahead_takes_back_nothing_that_follows_it(product):
    talk = product.transcript(days_ago=-365).say("First.").reply("Yes.")
    parent = talk.last_uuid
    talk.say("Taken back.").last_uuid = parent
    talk.say("Instead.")
    ingest()
    talk.say("Later.")
    ingest()
    operate("capture.ingest", reread=True)
    assert [m.text for m in stored_messages() if m.rewound] == ["Taken back."]


@pytest.mark.parametrize("whole_project", [True, False])
def test_capture_goes_on_after_the_purge_of_a_turn_dated_ahead(product, whole_project):
    talk = product.transcript(days_ago=-365).say("Ahead.")
    ingest()
    target = str(talk.project) if whole_project else talk.id
    operate("purge.purge", id=target, folder=target)
    talk.at = datetime.now(UTC) + timedelta(milliseconds=1)
    talk.say("After.")
    product.run("ingest", "--reread")
    assert typed() == ["After."]


def ahead_of_time(home):
    """A store as the release left it: it stored times as they came."""
    machine = Machine(home)
    machine.hear("We switched to MySQL.", 1, at=AHEAD, learned=NOW - DAY)
    machine.hear("We switched to MongoDB.", 2, at=AHEAD + 1, learned=NOW - DAY)
    machine.hear("We switched to PostgreSQL.", 3, at=NOW - 1000, session_id="two")
    with machine.unit() as work:
        work.add_rewinds([Rewind("one", 2, AHEAD + 2)])
    tombstones.add(machine.db, [Tombstone(TombstoneKind.SESSION, "purged", AHEAD)])
    pauses.put_pause(machine.db, Pause(AHEAD, AHEAD + DAY))
    return machine


@pytest.mark.parametrize("way", ["stored", "imported"])
def test_records_dated_ahead_are_moved_to_when_they_were_read(home, way):
    machine = ahead_of_time(home)
    if way == "stored":
        with machine.unit() as work:
            work.redate_future(NOW)
    else:
        export, machine = machine.export(), Machine(home)
        machine.take(export)
    assert machine.held() == {SHOP.root: {"We switched to PostgreSQL."}}
    assert [m.position for m in messages.select(machine.db, "true") if m.rewound] == [2]
    assert tombstones.of_scopes(machine.db) == {"purged": NOW}
    assert pauses.all_pauses(machine.db) == []


def test_a_repeated_import_does_not_move_a_purge_forward(home):
    export, machine = ahead_of_time(home).export(), Machine(home)
    machine.take(export)
    machine.hear("Said since.", at=NOW + 1000, session_id="purged")
    before = machine.export()
    for later in (NOW + DAY, AHEAD + DAY // 2):
        machine.take(export, now=later)
        assert machine.export() == before


def test_a_pause_begun_under_a_clock_that_was_ahead_holds_now(home):
    db = Machine(home).db
    pauses.put_pause(db, Pause(AHEAD))
    future_times.redate_future(db, now())
    assert pauses.open_pause(db).covers(now())


def test_a_clock_that_is_not_set_redates_nothing(home):
    machine = ahead_of_time(home)
    before = machine.export()
    future_times.redate_future(machine.db, DAY)
    assert machine.export() == before
