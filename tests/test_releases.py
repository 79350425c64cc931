"""What users stored with a release opens, whole, in this version."""

import json
import shutil

import pytest

from tests.support.release_sample import (
    BLOG,
    CLAUDE_SETTINGS,
    HOME_MARK,
    NOTES,
    OLD_BLOG,
    PURGED_PROJECT,
    PURGED_SESSION,
    RELEASES,
    SHOP,
)

SHOP_STATUSES = {
    "We use MySQL.": "superseded",
    "We switched to PostgreSQL.": "active",
    "We deploy to Heroku.": "superseded",
    "We deploy to Fly.io.": "active",
    "We use JWT for auth.": "active",
    "We use session cookies for auth.": "disputed",
    "Never push to main.": "forgotten",
    "Always write commit messages in English.": "active",
    "Refunds need a second approval.": "active",
    "Prices are whole cents.": "active",
    "Tests run with `make test`.": "active",
}
BLOG_STATUSES = {
    "We use Redis for caching.": "active",
    "Never publish on Fridays.": "active",
    "Always write headings in sentence case.": "active",
}
NOTES_STATUSES = {
    "Never edit the files in gen/.": "active",
    "Never deploy from the attic.": "active",
}
SAMPLES = sorted(RELEASES.iterdir())
SAMPLES_WITH_BLOG = [path for path in SAMPLES if path.name != "format-4"]
with_blog = pytest.mark.parametrize(
    "release", SAMPLES_WITH_BLOG, ids=lambda path: path.name, indirect=True
)
SAMPLES_WITH_SYNC = [path for path in SAMPLES if (path / "remote").exists()]
with_sync = pytest.mark.parametrize(
    "release", SAMPLES_WITH_SYNC, ids=lambda path: path.name, indirect=True
)


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def release(request, product, home):
    files = (request.param / "home.json").read_text().replace(HOME_MARK, str(home))
    for name, text in json.loads(files).items():
        (home / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / name).write_text(text)
    shutil.copyfile(request.param / "memory.db", product.data / "memory.db")
    if request.param in SAMPLES_WITH_SYNC:
        shutil.copytree(request.param / "remote", home / "remote")
    return request.param


@pytest.fixture
def expected(release):
    blog = BLOG_STATUSES if release in SAMPLES_WITH_BLOG else {}
    return SHOP_STATUSES | blog | (NOTES_STATUSES if release in SAMPLES_WITH_SYNC else {})


def statuses(product):
    return {fact["text"]: fact["status"] for fact in product.facts()}


def has_all_of(value, kept):
    """Later releases may add fields, at any depth."""
    if isinstance(kept, dict) and isinstance(value, dict):
        return all(name in value and has_all_of(value[name], kept[name]) for name in kept)
    return value == kept


def test_a_released_database_keeps_every_record(release, product):
    records = product.export()
    for line in (release / "export.jsonl").read_text().splitlines():
        kept = json.loads(line)
        if kept["type"] not in ("header", "end"):
            assert any(has_all_of(record, kept) for record in records), kept


def test_a_released_databases_history_is_searchable(release, product):
    for query in ("cafe", "订单", "ImportError stripe"):
        assert len(product.json("search", query, "--project", SHOP)["results"]) == 2, query


def test_corrections_and_paid_for_facts_outlive_a_rebuild(expected, product):
    assert statuses(product) == expected
    product.run("rebuild")
    assert statuses(product) == expected


def test_new_talk_changes_old_facts(expected, product):
    product.transcript(SHOP, days_ago=0).say("We switched to SQLite.")
    product.run("ingest")
    assert statuses(product) == expected | {
        "We switched to PostgreSQL.": "superseded",
        "We switched to SQLite.": "active",
    }


def test_a_releases_export_can_be_imported(release, expected, product):
    (product.data / "memory.db").unlink()
    product.run("import", release / "export.jsonl")
    assert statuses(product) == expected


def test_uninstall_removes_what_a_releases_init_wrote(release, product, home):
    product.run("uninstall", "--yes")
    assert (home / ".claude/settings.json").read_text() == CLAUDE_SETTINGS
    assert not (home / ".claude.json").exists()


@with_blog
def test_a_merged_folder_still_belongs_to_its_project(release, product):
    product.transcript(OLD_BLOG, days_ago=0).say("The marmalade is ready.")
    product.run("ingest")
    assert len(product.json("search", "marmalade", "--project", BLOG)["results"]) == 1


@with_blog
def test_a_session_keeps_its_title(release, product):
    sessions = product.json("sessions", "--project", BLOG)["sessions"]
    assert "Rules for the blog" in [session["title"] for session in sessions]


@with_blog
def test_purged_sessions_and_projects_stay_out(release, product):
    product.transcript(PURGED_PROJECT, days_ago=10_000).say("The dirigible again.")
    product.transcript(BLOG, days_ago=10_000, id=PURGED_SESSION).say("The blimp again.")
    product.run("ingest")
    assert [text for text in product.typed() if "again" in text] == []


@with_sync
def test_edits_commits_and_saved_searches_are_kept(release, product):
    (edited,) = (fact for fact in product.facts() if "gen/" in fact["text"])
    assert (edited["weight"], edited["reason"]) == (3, "A build overwrites them.")
    assert "1a2b3c4" in product.run("corpus", "show", "importing")
    assert product.json("mode", "--project", NOTES)["mode"] == "research"


@with_sync
def test_a_new_machine_reads_a_releases_segments(release, expected, product, home):
    said, key = product.typed(), json.loads((product.data / "sync.json").read_text())["key"]
    shutil.rmtree(product.data)
    product.run("sync", "setup", home / "remote", stdin=key)
    product.run("sync")
    assert statuses(product) == expected
    assert sorted(product.typed()) == sorted(said)


@with_sync
def test_an_upgraded_machine_goes_on_syncing(release, product, home):
    before = set(home.glob("remote/*/*"))
    product.run("remember", "Invoices are numbered by year.", "--project", SHOP)
    product.run("sync")
    assert set(home.glob("remote/*/*")) - before
    assert product.status()["problems"] == []
