import json
import os
import subprocess
import time

import pytest

from claude_memory.records.messages import Role
from claude_memory.records.times import DAY
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from tests.support.in_memory_profile import NOW, Machine
from tests.support.product import Product, wait_for


@pytest.fixture
def laptop(home):
    """A second profile."""
    with Product(home, forks=True) as second:
        second.data = home / "laptop"
        second.env = {"CLAUDE_MEMORY_HOME": str(second.data)}
        yield second


def saved_export(product):
    (path := product.home / f"{product.data.name}.jsonl").write_text(product.run("export"))
    return path


def test_an_empty_export_and_a_dry_run_create_no_data_folder(product, home):
    (notes := home / "USER.md").write_text("- Answers should be short")
    assert [record["type"] for record in product.export()] == ["header", "end"]
    assert "Would add 0 messages and 1 fact" in product.run("import", notes, "--dry-run")
    assert not product.data.exists()


def test_export_takes_one_project_or_all(product):
    product.transcript("shop").say("We use MySQL.").say("In all my projects, always use tabs.")
    product.transcript("blog").say("Never push to main.")
    product.run("ingest")

    assert len(product.messages()) == 3
    records = list(map(json.loads, product.run("export", "--project", "../blog").splitlines()))
    facts = {record["object"] for record in records if record["type"] == "fact"}
    assert facts == {"push to main", "use tabs"}
    assert "MySQL" not in json.dumps(records)


def test_a_purge_reaches_the_files_of_a_running_service(product, laptop):
    transcript = product.transcript().say("The launch is called Heronfeather").say("We use MySQL.")
    product.run("ingest")
    transcript.path.unlink()
    laptop.serve()
    before = saved_export(product)
    assert laptop.json("import", before)["messages"] == 2
    assert laptop.run("export") == before.read_text()

    product.run("forget", "--purge", "--yes", product.messages()[0]["id"])
    after = saved_export(product)
    assert laptop.json("import", after, "--dry-run")["erased"] == 1
    assert len(laptop.messages()) == 2
    assert "Erased 1 record" in laptop.run("import", after)
    assert b"heronfeath" not in laptop.stored_bytes().lower()


def test_a_brief_holds_global_entries_and_its_own_until_they_are_forgotten(product, home):
    (notes := home / "MEMORY.md").write_text(
        "Answers should be short\n§\n[project:shop] Prices are integer cents\n§\n"
        "[project:blog] Posts are drafted in Org mode\n"
    )
    assert "\n  blog\n" in product.run("import", notes)
    brief = product.run("context")
    assert "short" in brief
    assert "cents" in brief
    assert "Org mode" not in brief

    product.run("forget", next(fact["id"] for fact in product.facts() if "cents" in fact["text"]))
    os.utime(notes)
    product.run("import", notes)
    product.run("projects", "merge", "blog", product.project())
    brief = product.run("context")
    assert "short" in brief
    assert "cents" not in brief
    assert "Org mode" in brief


def test_a_failed_import_or_export_prints_one_line(product, home):
    product.run("remember", "Prices are cents")
    for path, cause in ((home / "nothing", "No such file"), (product.data / "memory.db", "own")):
        done = product.attempt("import", path)
        assert done.returncode == 1
        assert done.stdout == ""
        assert done.stderr.count("\n") == 1
        assert cause in done.stderr


def test_a_killed_import_leaves_all_or_nothing(product, laptop, home):
    source = Machine(home)
    doomed = source.hear("The launch is called Heronfeather", session_id="first")
    (early := home / "early.jsonl").write_bytes(source.export())
    source.bury(Tombstone(TombstoneKind.MESSAGE, doomed.id, NOW - 2 * DAY))
    for second in range(1, 1000):
        source.hear(f"Reply {second} " + "words " * 500, second, role=Role.ASSISTANT)
    source.hear("We use MySQL.", learned=NOW - 2 * DAY)
    (late := home / "late.jsonl").write_bytes(source.export())
    for side in (product, laptop):
        side.run("import", early)
    before = laptop.run("export")
    started = time.monotonic()
    product.run("import", late)
    seconds, unbroken = time.monotonic() - started, product.run("export")

    log = laptop.data / "memory.db-wal"
    process = laptop.start("import", late, stdout=subprocess.DEVNULL)
    wait_for(lambda: log.exists() and log.stat().st_size > 100_000)
    process.kill()
    process.wait()
    assert laptop.run("export") in (before, unbroken)
    for share in (0.4, 0.9):
        process = laptop.start("import", late, stdout=subprocess.DEVNULL)
        time.sleep(seconds * share)
        process.kill()
        process.wait()
        assert laptop.run("export") in (before, unbroken)

    laptop.run("import", late)
    assert laptop.run("export") == unbroken
    assert b"heronfeath" not in laptop.stored_bytes().lower()
