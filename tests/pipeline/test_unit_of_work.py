"""The unit of work, and the change log that its writes fill."""

import pytest

from claude_memory.corrections.apply import ChangeRequest, statement_claim, undo_claim
from claude_memory.pipeline import refold
from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.rebuild import redistill
from claude_memory.records.clues import ClueKind, ProjectClue
from claude_memory.records.messages import Rewind, Title
from claude_memory.records.projects import RepoLocation
from claude_memory.records.tombstones import Pause, Tombstone, TombstoneKind
from claude_memory.store import change_log, claims, clues, messages, pauses, schema
from claude_memory.store.record_kinds import RECORD_KINDS
from claude_memory.transfer.export_format import LINE_FORMATS
from tests.support.in_memory_profile import SHOP, START, Machine

BLOG = RepoLocation("/elsewhere/blog")


@pytest.fixture
def machine(home):
    return Machine(home)


@pytest.fixture
def claim(machine):
    [said] = read_as_stated("We use MySQL.")
    return statement_claim(ChangeRequest("remember", START), said, machine.project(SHOP))


@pytest.fixture
def full(machine):
    """A store with a record of every kind."""
    machine.hear("We use MySQL.")
    machine.bury(Tombstone(TombstoneKind.SESSION, "other", START))
    with machine.unit() as work:
        work.add_rewinds([Rewind("one", 9, START + 9)])
        pauses.put_pause(work.db, Pause(START - 9, START - 8))
        messages.set_titles(work.db, [Title("one", "About MySQL")])
        clues.add(work.db, [ProjectClue(machine.project(SHOP), ClueKind.PUSH, "0123456789abcdef")])
    machine.hear("Hello.", place=BLOG, session_id="two")
    machine.merge(BLOG, SHOP)
    return machine


def logged(machine, after=0):
    return change_log.after(machine.db, after)


def test_a_fold_knows_that_claims_were_only_added(machine, claim):
    with machine.unit() as work:
        work.add_claims([claim, claim])
        assert work.pending[claims.fold_of(claim)].added == [claim]
        assert work.pending[claims.fold_of(claim)].only_added


def test_an_undo_is_more_than_an_addition(machine, claim):
    machine.add_claims([claim])
    with machine.unit() as work:
        work.add_claims([undo_claim(claim.action, START + 1)])
        assert not work.pending[claims.fold_of(claim)].only_added


def test_postponed_facts_wait_for_a_unit_that_catches_up(machine, claim):
    with machine.unit() as work:
        work.add_claims([claim], postpone=True)
    assert machine.facts() == []
    with machine.unit() as work:
        work.catch_up()
    assert len(machine.facts()) == 1
    assert refold.postponed(machine.db) == set()


def test_a_failed_unit_leaves_no_entry_in_the_log(machine, claim):
    def fail():
        with machine.unit() as work:
            work.add_claims([claim])
            raise ZeroDivisionError

    before = logged(machine)
    with pytest.raises(ZeroDivisionError):
        fail()
    assert logged(machine) == before


def test_every_kind_of_record_is_logged_and_has_a_line_format(full):
    names = {kind.name for kind in RECORD_KINDS}
    assert {change.kind for change in logged(full)} == names
    assert LINE_FORMATS.keys() == names


def test_the_log_holds_no_text_or_path(full):
    assert "MySQL" not in repr(logged(full))
    assert "shop" not in repr(logged(full))


def test_the_log_tells_imported_records_from_those_that_arose_here(home):
    other = Machine(home)
    with other.unit() as work:
        work.mark_imported()
        work.add_rewinds([Rewind("one", 1, 10)])
    imported = logged(other)
    other.hear("Never push to main.", 20)
    assert [change.imported for change in imported] == [True]
    assert {change.imported for change in logged(other, imported[-1].seq)} == {False}


def test_what_changes_nothing_is_not_logged_again(full):
    before = logged(full)
    full.take(full)
    with full.unit() as work:
        redistill(work, ["one"])
        messages.set_titles(work.db, [Title("one", "About MySQL")])
    assert logged(full) == before


def test_the_migration_logs_what_was_stored_before_it(full):
    later_kinds = ("clue", "link")
    expected = sorted({(c.kind, c.key) for c in logged(full) if c.kind not in later_kinds})
    [migration] = (path for path in schema.MIGRATIONS if path.stem.endswith("_changes"))
    full.db.executescript(f"DROP TABLE changes; {migration.read_text()}")
    assert sorted((change.kind, change.key) for change in logged(full)) == expected


def test_a_rebuild_keeps_the_claims_of_a_message_that_the_distiller_fails_on(machine, monkeypatch):
    machine.hear("We use MySQL.")
    monkeypatch.setattr("claude_memory.pipeline.rebuild.local_claims", lambda *_: 1 / 0)
    with machine.unit() as work:
        redistill(work, ["one"], keep_on_bug=True)
    assert machine.held() == {SHOP.root: {"We use MySQL."}}


def test_after_a_purge_a_claim_is_stored_without_going_through_every_project(
    full, claim, monkeypatch
):
    monkeypatch.delattr("claude_memory.store.projects.load")
    full.add_claims([claim])
    assert claims.with_ids(full.db, [claim.id]) == [claim]
