import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from claude_memory.errors import UserError
from claude_memory.records.facts import Status
from claude_memory.records.projects import RepoLocation
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store.connection import StoreError
from tests.support.in_memory_profile import NOW, Machine

SAMPLES = Path(__file__).parents[2] / "samples" / "peers"
SESSION = "11111111-1111-4111-8111-111111111111"
SECRET = "ghp_" + "a1B2" * 9
GEM_ROOT = "/home/dev/shop"


@pytest.fixture
def sample(home):
    """A copy of a sample, dated in the past and changed by some SQL."""

    def copy(name, sql="", to=None):
        path = to or home / "peer" / f"{name}.db"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(SAMPLES / f"{name}.sqlite3", path)
        with closing(sqlite3.connect(path)) as db:
            db.executescript(sql)
        return path

    return copy


def gem_fact(id, predicate, value, status="active", confidence=0.9, strength="stated", content=7):
    return f"""
        INSERT INTO facts (id, subject_entity_id, predicate, object_literal, status, confidence,
                           valid_from, created_at, scope, project_path)
        VALUES ({id}, 2, '{predicate}', '{value}', '{status}', {confidence},
                '2025-01-0{id - 5}', '2025-01-01', 'project', '{GEM_ROOT}');
        INSERT INTO provenance (fact_id, content_item_id, quote, strength)
        VALUES ({id}, {content}, 'said {value}', '{strength}');"""


def statuses(machine):
    return {fact.statement.object: fact.status for fact in machine.facts()}


def test_claude_mem_becomes_history_and_few_facts(machine, sample):
    report = machine.take(sample("claude-mem"))

    assert report["found"] == {"sessions": 2, "observations": 4, "summaries": 1, "prompts": 1}
    assert report["unmatched_projects"] == ["shop"]
    stored = machine.records("message")
    assert sorted(m["via"] for m in stored) == ["direct", *["observation"] * 4, "summary"]
    assert [m["role"] for m in stored].count("user") == 1
    assert sum(m["session_id"] == SESSION for m in stored) == 5
    assert any("Learned: The JWKS cache outlived key rotation\n" in m["text"] for m in stored)
    assert any(m["text"].startswith("bugfix: Fixed jwt") for m in stored)
    assert machine.held() == {"shop": {"Always run ruff before committing."}}
    assert machine.held(Status.PROPOSED) == {"shop": {"Chose PostgreSQL for the orders database."}}


def test_claude_mem_adds_no_second_copy_of_a_transcripts_prompts(machine, sample):
    machine.hear("Pick the orders database and fix the login bug", session_id=SESSION)
    report = machine.take(sample("claude-mem"))
    assert report["messages"] == 5
    assert report["projects"] == ["/elsewhere/shop"]


def test_claude_mem_does_not_bring_back_what_was_purged_from_a_transcript(machine, sample):
    said = machine.hear("Orders need row locks", session_id=SESSION)
    machine.bury(Tombstone(TombstoneKind.MESSAGE, said.id, NOW))
    assert machine.take(sample("claude-mem"))["skipped"] == {"withheld": 5}
    assert b"row locks" not in machine.export()


def test_a_sessions_folder_tells_two_projects_of_one_name_apart(machine, sample, home):
    for owner in ("mine", "theirs"):
        (home / owner / "shop" / "src").mkdir(parents=True)
        machine.project(RepoLocation(str(home / owner / "shop")))
    report = machine.take(
        sample("claude-mem", f"UPDATE tool_uses SET cwd = '{home}/mine/shop/src'")
    )
    assert report["projects"] == [f"{home}/mine/shop", "shop"]


@pytest.mark.parametrize("sql", ["", "DROP TABLE tool_uses"], ids=["by folder", "by name"])
def test_an_excluded_project_is_not_imported(home, sample, sql):
    (home / "clients" / "shop").mkdir(parents=True)
    machine = Machine(home, exclude=[f"{home}/clients/**", GEM_ROOT])
    machine.take(sample("claude-mem", sql))
    machine.take(sample("gem-project"))
    assert machine.records("project", "message", "claim") == []


def test_odd_rows_cost_only_themselves(machine, sample):
    sql = """UPDATE observations SET facts = 'not json', narrative = NULL, text = x'6f6c64ff00'
             WHERE id = 2;
             UPDATE observations SET created_at = '?', created_at_epoch = -1 WHERE id = 3;
             UPDATE observations SET project = 'shop/feature-x' WHERE id = 1;"""
    report = machine.take(sample("claude-mem", sql))
    assert report["messages"] == 5
    assert report["skipped"] == {"incomplete": 1}
    assert report["projects"] == ["shop"]
    assert any(text.endswith("old\ufffd\ufffd\n- not json") for text in machine.texts())


def test_the_gem_keeps_its_history_and_receipts(machine, sample):
    report = machine.take(sample("gem-project"))

    assert report["found"] == {"facts": 5, "receipts": 5, "supersessions": 1, "conflicts": 1}
    assert report["facts_by_status"] == {"active": 3, "superseded": 1, "disputed": 1}
    by_object = {fact.statement.object: fact for fact in machine.facts()}
    assert by_object["MySQL"].superseded_by == by_object["PostgreSQL"].id
    assert by_object["MongoDB"].disputes == by_object["PostgreSQL"].id
    [fact] = [fact for fact in machine.records("fact") if fact["object"] == "PostgreSQL"]
    assert fact["project"] == GEM_ROOT
    assert [(r["by"], r["quote"]) for r in fact["receipts"]] == [
        ("import", "We moved to PostgreSQL")
    ]


def test_the_gems_global_facts_are_global(machine, sample):
    machine.take(sample("gem-global"))
    assert machine.held() == {None: {"Prefers 4-space indentation."}}


def test_the_gems_database_belongs_to_the_folder_that_it_lies_in(machine, sample, home):
    path = sample("gem-project", to=home / "moved" / ".claude" / "memory.sqlite3")
    assert machine.take(path)["projects"] == [str(home / "moved")]


def test_the_gems_guesses_are_only_proposed(machine, sample):
    sql = gem_fact(6, "uses_framework", "react", "active", 0.7, "inferred", 1)
    sql += gem_fact(7, "uses_database", "redis", "disputed", 0.7, "inferred", 3)
    sql += gem_fact(8, "uses_database", "sqlite", "superseded", 0.7, "inferred", 3)
    report = machine.take(sample("gem-project", sql))
    assert report["skipped"]["dropped_guess"] == 1
    assert {f.statement.object for f in machine.facts(Status.PROPOSED)} == {"React", "Redis"}


def test_what_the_gem_had_ended_does_not_hold(machine, sample):
    sql = gem_fact(6, "uses_framework", "vue", "superseded")
    sql += gem_fact(7, "uses_framework", "react")
    sql += (
        "INSERT INTO fact_links (from_fact_id, to_fact_id, link_type) VALUES (7, 6, 'supersedes');"
    )
    sql += gem_fact(8, "uses_framework", "svelte", "disputed")
    sql += gem_fact(9, "primary_language", "ruby", "expired")
    sql += gem_fact(10, "auth_method", "cookies", "rejected")
    sql += gem_fact(11, "uses_framework", "react", "rejected")
    machine.take(sample("gem-project", sql))
    assert statuses(machine).items() >= {
        ("Vue", Status.SUPERSEDED),
        ("React", Status.ACTIVE),
        ("Svelte", Status.PROPOSED),
        ("Ruby", Status.EXPIRED),
        ("cookies", Status.FORGOTTEN),
    }


def test_a_later_gems_observations_become_history(machine, sample):
    sql = f"""CREATE TABLE observations (id, body, kind, project_path, session_id, observed_at);
              INSERT INTO observations
              VALUES (1, 'CI is slow', 'event', '{GEM_ROOT}', 's', '2025-01-01')"""
    machine.take(sample("gem-project", sql))
    assert machine.texts() == ["event: CI is slow"]


def test_an_import_never_displaces_what_a_person_typed(machine, sample):
    machine.hear("We use SQLite.", place=RepoLocation(GEM_ROOT), at=1000)
    machine.take(sample("gem-project"))
    assert statuses(machine)["SQLite"] is Status.ACTIVE


@pytest.mark.parametrize(
    ("name", "sql"),
    [
        ("claude-mem", f"UPDATE observations SET narrative = 'Use {SECRET}', title = '{SECRET}'"),
        ("claude-mem", f"UPDATE user_prompts SET prompt_text = 'Always send {SECRET}'"),
        ("gem-project", f"UPDATE provenance SET quote = '{SECRET}'"),
        ("gem-project", f"UPDATE facts SET object_literal = 'Use {SECRET}'"),
    ],
)
def test_secrets_are_redacted_and_a_repeat_changes_nothing(machine, sample, name, sql):
    machine.take(path := sample(name, sql))
    first = machine.export()
    machine.take(path)
    assert machine.export() == first
    assert b"[REDACTED]" in first
    assert SECRET.encode() not in first


@pytest.mark.parametrize("left", [(), ("-wal",), ("-wal", "-shm")])
def test_the_source_and_its_folder_stay_untouched(machine, sample, home, left):
    """Rows that are still in the log count too."""
    running = sample("claude-mem", "PRAGMA journal_mode = WAL")
    (folder := home / "source #1?").mkdir()
    with closing(sqlite3.connect(running)) as db:
        db.executescript("UPDATE session_summaries SET notes = 'only in the log'")
        for suffix in ("", *left):
            shutil.copyfile(f"{running}{suffix}", folder / f"peer.db{suffix}")
    before = {path: path.read_bytes() for path in folder.iterdir()}

    machine.take(folder / "peer.db")

    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert (b"only in the log" in machine.export()) == bool(left)


def test_a_damaged_peer_is_not_taken_for_our_own_damage(machine, sample):
    path = sample("claude-mem")
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(UserError, match=f"cannot read {path}") as refusal:
        machine.take(path)
    assert not isinstance(refusal.value, StoreError)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (bytes(range(256)), "is not an export"),
        (b"", "is not an export"),
        (b'{"type":"user","message":{}}\n', "use `ingest`"),
    ],
)
def test_what_cannot_be_imported_is_named(machine, home, content, cause):
    (path := home / "memory.sqlite3").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        machine.take(path)


def test_an_unknown_database_is_refused(machine, sample):
    with pytest.raises(UserError, match="no database of claude-mem"):
        machine.take(sample("gem-global", "DROP TABLE facts"))
