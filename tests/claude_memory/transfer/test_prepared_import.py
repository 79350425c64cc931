"""An import does its disk work before its transaction, and gives way to other writes."""

import shutil
from contextlib import ExitStack, closing

import pytest

from claude_memory.errors import UserError
from claude_memory.records.projects import RepoLocation
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store import llm_queue, messages, projects
from claude_memory.store.database import empty_store
from claude_memory.transfer import merge
from claude_memory.transfer.detect import ImportRequest, prepare_import
from tests.support.in_memory_profile import NOW, SHOP, Machine


def import_without(folder, machine, path):
    """Prepare an import, delete the folder, and then merge."""
    with ExitStack() as resources, closing(empty_store()) as scratch:
        prepared = prepare_import(ImportRequest(path), machine.settings, scratch, resources)
        shutil.rmtree(folder)
        with machine.unit() as work:
            prepared.merge(work)


def test_markdown_is_read_and_its_project_located_ahead(home):
    root, machine = home.resolve() / "blog", Machine(home)
    (root / "notes").mkdir(parents=True)
    (root / "AGENTS.md").touch()
    (path := root / "notes" / "MEMORY.md").write_text("- We use MySQL.\n")
    import_without(root, machine, path)
    assert machine.held() == {str(root): {"We use MySQL."}}


def test_an_export_is_read_ahead(home):
    other, machine = Machine(home), Machine(home)
    other.hear("We use MySQL.")
    (folder := home / "usb").mkdir()
    (path := folder / "memory.jsonl").write_bytes(other.export())
    import_without(folder, machine, path)
    assert machine.held() == {SHOP.root: {"We use MySQL."}}


TURNS = ["We use MySQL.", "Never push to main.", "We switched to SQLite."]


@pytest.fixture
def export(home, monkeypatch):
    """An export of three turns, each of which is a batch of its own."""
    monkeypatch.setattr(merge, "RECORDS_AT_ONCE", 1)
    other = Machine(home)
    said = [other.hear(text, second) for second, text in enumerate(TURNS)]
    llm_queue.mark_done(other.db, [said[0].id])
    (path := home / "memory.jsonl").write_bytes(other.export())
    return path


def import_among(machine, path, other_write):
    """Import, while another write is waiting each time that the import gives way."""

    def give_way():
        machine.db.commit()
        other_write()
        machine.db.execute("BEGIN")

    with ExitStack() as resources, closing(empty_store()) as scratch:
        prepared = prepare_import(ImportRequest(path), machine.settings, scratch, resources)
        with machine.unit() as work:
            prepared.merge(work, give_way)


def test_other_writes_see_the_messages_arrive_but_no_fact_before_the_end(home, export):
    machine, seen = Machine(home), []
    import_among(machine, export, lambda: seen.append((len(machine.texts()), machine.facts())))
    assert seen == [(1, []), (2, []), (3, [])]
    assert machine.held() == {SHOP.root: set(TURNS[1:])}


def test_damage_at_the_end_is_found_before_anything_is_stored(home, export):
    export.write_bytes(export.read_bytes()[:-5])
    machine = Machine(home)
    with pytest.raises(UserError, match="nothing was imported"):
        import_among(machine, export, lambda: None)
    assert (machine.texts(), projects.load(machine.db)) == ([], {})


def test_repeating_an_import_that_was_cut_short_finishes_it(home, export):
    machine = Machine(home)
    with pytest.raises(ZeroDivisionError):
        import_among(machine, export, lambda: 1 / 0)
    [stored] = messages.select(machine.db, "true")
    assert llm_queue.reading_of(machine.db, stored).done
    machine.take(export)
    assert machine.held() == {SHOP.root: set(TURNS[1:])}


def test_a_purge_during_an_import_covers_the_rest_of_it(home, export):
    machine = Machine(home)
    import_among(
        machine, export, lambda: machine.bury(Tombstone(TombstoneKind.SESSION, "one", NOW))
    )
    assert (machine.texts(), machine.facts()) == ([], [])


def test_an_import_leaves_an_empty_project_that_another_write_added(home, export):
    machine = Machine(home)
    import_among(machine, export, lambda: machine.project(RepoLocation("/elsewhere/blog")))
    assert set(projects.roots(machine.db).values()) == {SHOP.root, "/elsewhere/blog"}
