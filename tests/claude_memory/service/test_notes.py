"""Agents' own notes become facts, and stop being facts when they are deleted."""

import os
import re
import time

import pytest

from tests.support.in_process import fact_about, facts, ingest, operate, texts
from tests.support.product import wait_for
from tests.support.transcript import Transcript

CENTS = "Prices are stored as integer cents."
QUEUE = "The queue worker needs a restart after each migration."


@pytest.fixture
def shop(home):
    return project(home, "shop_api")


def project(home, name):
    folder = home / "code" / name
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
    Transcript(home, folder).say("hello")
    return folder


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def claude_note(home, folder, text, name="MEMORY.md"):
    slug = re.sub("[^A-Za-z0-9]", "-", str(folder))
    return save(home / ".claude/projects" / slug / "memory" / name, text)


def brief(folder, agent):
    return operate("brief.context", folder, agent=agent)["text"]


def test_a_note_of_claude_codes_reaches_codex_and_not_its_author(home, shop):
    claude_note(home, shop, "# Memory\n\n- [Money](money.md) — how prices are kept\n")
    claude_note(home, shop, f"---\nname: money\ntype: project\n---\n\n{CENTS}\n", "money.md")
    ingest()
    assert texts() == [CENTS]
    assert CENTS in brief(shop, "codex")
    assert CENTS not in brief(shop, "claude_code")


def test_codex_notes_go_to_the_folder_of_their_group(home, shop):
    blog = project(home, "blog")
    save(
        home / ".codex/memories/MEMORY.md",
        f"# Task Group: billing\nscope: work on the checkout\n"
        f"applies_to: cwd={shop}; reuse_rule=this checkout only\n\n"
        "## Task 1: mend the totals, success\n\n### keywords\n\n- totals, vat, rounding\n\n"
        f"## Reusable knowledge\n\n- {CENTS} [Task 1]\n",
    )
    ingest()
    assert texts(where=shop) == [CENTS]
    assert texts(where=blog) == []


def test_gemini_gives_its_project_notes_and_added_memories_only(home, shop):
    save(home / ".gemini/tmp/shop-api/.project_root", f"{shop}\n")
    save(home / ".gemini/tmp/shop-api/memory/MEMORY.md", f"- {CENTS}\n")
    save(
        home / ".gemini/GEMINI.md",
        "Answer as a pirate would.\n\n## Gemini Added Memories\n- The user works on a Mac.\n",
    )
    ingest()
    assert {fact["text"]: fact["scope"] for fact in facts()} == {
        CENTS: "project",
        "The user works on a Mac.": "global",
    }


def test_a_hermes_note_goes_by_its_tag_or_the_project_that_it_names(home, shop):
    entries = [
        f"[project:shop-api] {CENTS}",
        "shop_api has no staging site.",
        "The laptop has no Docker daemon.",
        f"[project:unknown] {QUEUE}",
    ]
    save(home / ".hermes/memories/MEMORY.md", "\n§\n".join(entries))
    ingest()
    assert {fact["text"]: fact["scope"] for fact in facts()} == {
        CENTS: "project",
        "shop_api has no staging site.": "project",
        "The laptop has no Docker daemon.": "global",
    }


def test_a_tagged_note_waits_for_its_project(home):
    save(home / ".hermes/memories/MEMORY.md", f"[project:blog] {CENTS}")
    ingest()
    blog = project(home, "blog")
    ingest()
    assert texts(where=blog) == [CENTS]


def test_a_note_does_not_displace_what_the_user_said(home, shop):
    Transcript(home, shop).say("We use PostgreSQL.")
    claude_note(home, shop, "- We switched to MySQL.\n")
    ingest()
    assert texts() == ["We use PostgreSQL."]


def test_a_deleted_note_is_retired_and_returns_when_written_again(home, shop):
    claude_note(home, shop, f"- {CENTS}\n- {QUEUE}\n")
    ingest()
    claude_note(home, shop, f"- {CENTS}\n")
    ingest()
    assert texts("superseded") == [QUEUE]
    claude_note(home, shop, f"- {QUEUE}\n- {CENTS}\n")
    ingest()
    assert texts() == [CENTS, QUEUE]


def test_a_deleted_file_retires_its_notes_but_not_what_the_user_also_said(home, shop):
    Transcript(home, shop).say("Never push to main.")
    path = claude_note(home, shop, f"- {CENTS}\n- Never push to main.\n")
    ingest()
    path.unlink()
    ingest()
    assert texts() == ["Never push to main."]


def test_a_note_is_redacted(home, shop):
    token = "ghp_" + "a1B2c3D4e5" * 4
    claude_note(home, shop, f"- The release job signs in with {token} on CI.\n")
    ingest()
    [fact] = facts()
    assert token not in str(fact)


def test_the_notes_of_an_excluded_project_are_left_out(home, shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_MEMORY_CAPTURE_EXCLUDE", str(shop))
    claude_note(home, shop, f"- {CENTS}\n")
    ingest()
    assert facts() == []


def test_a_note_written_in_a_pause_stays_out_after_it(home, shop, clock):
    claude_note(home, shop, f"- {CENTS}\n")
    ingest()
    operate("pausing.pause")
    path = claude_note(home, shop, f"- {CENTS}\n- {QUEUE}\n")
    os.utime(path, (0, time.time() + 60))
    clock.advance(days=1)
    operate("pausing.resume")
    ingest()
    clock.advance(days=2)
    os.utime(path, (0, path.stat().st_mtime + 2 * 86_400))
    ingest()
    assert texts() == [CENTS]


def test_a_purged_note_stays_gone_when_its_file_changes(home, shop):
    claude_note(home, shop, f"- {CENTS}\n")
    ingest()
    operate("purge.purge", shop, id=fact_about("cents")["id"])
    claude_note(home, shop, f"- {CENTS}\n- {QUEUE}\n")
    ingest()
    assert texts("all") == [QUEUE]


def test_the_setting_retires_the_notes_until_it_is_turned_on_again(home, shop, monkeypatch):
    claude_note(home, shop, f"- {CENTS}\n")
    ingest()
    with monkeypatch.context() as off:
        off.setenv("CLAUDE_MEMORY_CAPTURE_NOTES", "false")
        ingest()
        assert texts() == []
    ingest()
    assert texts() == [CENTS]


def test_a_deleted_note_that_the_user_edited_stays(home, shop):
    path = claude_note(home, shop, f"- {CENTS}\n")
    ingest()
    operate("corrections.edit", id=fact_about("cents")["id"], text="Prices are whole cents.")
    path.unlink()
    ingest()
    assert texts() == ["Prices are whole cents."]


def test_notes_stay_out_of_a_shared_snapshot(home, shop, product):
    Transcript(home, shop).say("Never push to main.")
    claude_note(home, shop, f"- {CENTS}\n")
    ingest()
    product.run("publish", "--project", str(shop))
    published = "".join(path.read_text() for path in shop.rglob("*.md"))
    assert "Never push to main." in published
    assert CENTS not in published


def test_the_service_reads_notes_unasked(home, shop, product):
    claude_note(home, shop, f"- {CENTS}\n")
    product.serve()
    assert wait_for(texts) == [CENTS]
