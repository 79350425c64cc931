"""What users stored with a release opens, whole, in this version."""

import json
import shutil

import pytest

from tests.support.release_sample import CLAUDE_SETTINGS, HOME_MARK, RELEASES, SHOP

STATUSES = {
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


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def release(request, product, home):
    files = (request.param / "home.json").read_text().replace(HOME_MARK, str(home))
    for name, text in json.loads(files).items():
        (home / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / name).write_text(text)
    shutil.copyfile(request.param / "memory.db", product.data / "memory.db")
    return request.param


def statuses(product):
    return {fact["text"]: fact["status"] for fact in product.facts()}


def test_every_record_is_still_there(release, product):
    records = product.export()
    for line in (release / "export.jsonl").read_text().splitlines():
        kept = json.loads(line)
        if kept["type"] not in ("header", "end"):
            assert any(kept.items() <= record.items() for record in records), kept


def test_the_history_is_searchable(release, product):
    for query in ("cafe", "订单", "ImportError stripe"):
        assert len(product.json("search", query, "--project", SHOP)["results"]) == 2, query


def test_corrections_and_paid_for_facts_outlive_a_rebuild(release, product):
    assert statuses(product) == STATUSES
    product.run("rebuild")
    assert statuses(product) == STATUSES


def test_new_talk_changes_old_facts(release, product):
    product.transcript(SHOP, days_ago=0).say("We switched to SQLite.")
    product.run("ingest")
    assert statuses(product) == STATUSES | {
        "We switched to PostgreSQL.": "superseded",
        "We switched to SQLite.": "active",
    }


def test_its_export_imports(release, product):
    (product.data / "memory.db").unlink()
    product.run("import", release / "export.jsonl")
    assert statuses(product) == STATUSES


def test_what_its_init_put_in_is_taken_out(release, product, home):
    product.run("uninstall", "--yes")
    assert (home / ".claude/settings.json").read_text() == CLAUDE_SETTINGS
    assert not (home / ".claude.json").exists()
