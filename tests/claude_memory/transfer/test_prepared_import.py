"""An import does its disk work before its transaction."""

import shutil
from contextlib import ExitStack, closing

from claude_memory.store.database import empty_store
from claude_memory.transfer.detect import ImportRequest, prepare_import
from tests.support.in_memory_profile import SHOP, Machine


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
