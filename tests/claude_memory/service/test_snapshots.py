"""Snapshots follow corrections and purges, and a purge names those that it could not clean."""

import pytest

from claude_memory.instructions.blocks import BEGIN, END
from claude_memory.instructions.snapshot_text import inert
from tests.support.in_process import operate

FACT = "The zeppelin launches in May"


def remember(project, text=FACT):
    return operate("corrections.remember", project, text=text)


@pytest.fixture
def page(product):
    remember(product.project(), "Always pin images.")
    operate("publish.publish", product.project(), target="agents")
    return product.project() / "AGENTS.md"


@pytest.mark.parametrize("lost", [[END], [BEGIN], [BEGIN, END]])
def test_a_purge_names_a_snapshot_with_damaged_markers(page, lost):
    id = remember(page.parent)["fact"]["id"]
    for marker in lost:
        page.write_text(page.read_text().replace(marker, ""))
    (problem,) = operate("purge.purge", id=id)["problems"]
    assert str(page) in problem


def test_a_purge_that_leaves_text_fails(product, page):
    id = remember(page.parent)["fact"]["id"]
    page.write_text(page.read_text().replace(END, ""))
    done = product.attempt("forget", "--purge", "--yes", id)
    assert done.returncode == 1
    assert "Erased" not in done.stdout


def test_a_purge_names_the_snapshot_of_a_moved_project(page):
    id = remember(page.parent)["fact"]["id"]
    page.parent.rename(page.parent.with_name("moved"))
    assert str(page) in operate("purge.purge", id=id)["out_of_reach"][0]


def test_a_purge_names_a_copy_that_was_never_published(page):
    id = remember(page.parent)["fact"]["id"]
    (copy := page.with_name("GEMINI.md")).write_text(page.read_text())
    (problem,) = operate("purge.purge", id=id)["problems"]
    assert str(copy) in problem


def test_a_damaged_snapshot_without_the_text_is_not_named(page):
    page.write_text(page.read_text().replace(END, ""))
    assert operate("purge.purge", id=remember(page.parent)["fact"]["id"])["problems"] == []


def test_each_correction_refreshes_the_snapshot(page):
    id = remember(page.parent)["fact"]["id"]
    assert FACT in page.read_text()
    operate("corrections.forget", id=id)
    operate("corrections.restore", id=id)
    assert FACT in page.read_text()
    edited = operate("corrections.edit", id=id, text="The zeppelin launches in June")
    assert FACT not in page.read_text()
    operate("corrections.undo", action=edited["action"])
    assert FACT in page.read_text()
    operate("corrections.promote", id=id)
    assert FACT not in page.read_text()


@pytest.mark.parametrize("hidden", ["\x1b", "\x9b", "\u200b", "\u202e", "\ufeff", "\U000e0041"])
def test_an_invisible_character_is_dropped_and_hides_no_marker(hidden):
    assert inert(f"a {hidden} <!{hidden}-- b") == r"a <\!-- b"


THEIRS = "## Known Constraints\n\n- Never deploy on Fridays.\n"


def publish_beside_a_teammate(page):
    page.write_text(page.read_text().replace(END, f"\n{THEIRS}{END}"))
    remember(page.parent)
    return operate("publish.publish", page.parent, target="agents")


def test_publish_keeps_a_teammates_line_under_its_heading(page):
    publish_beside_a_teammate(page)
    assert THEIRS in page.read_text()


def test_publish_names_the_facts_that_it_added(page):
    assert publish_beside_a_teammate(page)["added"] == [f"{FACT}."]


def test_publishing_again_beside_a_teammate_changes_nothing(page):
    publish_beside_a_teammate(page)
    assert not operate("publish.publish", page.parent, target="agents")["changed"]


def test_a_shared_snapshot_leaves_out_preferences(page):
    remember(page.parent, "I prefer tabs.")
    operate("publish.publish", page.parent, target="agents")
    assert "tabs" not in page.read_text()
