"""Two people with a memory each, and one checked-in snapshot."""

import pytest

from claude_memory.instructions.targets import CLAUDE_RULE
from tests.support.devices import Devices, rule, rules
from tests.support.in_process import facts, ingest, operate

pytestmark = pytest.mark.usefixtures("published_by_ann")


@pytest.fixture
def shop(home):
    (folder := home / "shop").mkdir(exist_ok=True)
    return folder


@pytest.fixture
def people(home, monkeypatch):
    return Devices(home, monkeypatch)


@pytest.fixture
def published_by_ann(people, shop):
    talk = people.transcript("ann").say("We use PostgreSQL.").say("I prefer tabs.")
    ingest(talk.say(rule("red")).path)
    operate("publish.publish", shop)
    people.use("bob")


def recalled(shop, query):
    return [
        line["text"] for line in operate("search.recall", shop, query=query).get("published", [])
    ]


@pytest.mark.parametrize("query", ["which database do we use?", "postgres"])
def test_recall_finds_what_the_snapshot_says(shop, query):
    result = operate("search.recall", shop, query=query, as_agent=True)
    assert result["published"] == [{"text": "We use PostgreSQL.", "path": CLAUDE_RULE}]
    assert "note" not in result
    assert recalled(shop, "tabs") == facts() == []


def test_the_command_shows_it_from_a_subfolder(shop, product):
    (shop / ".git").mkdir()
    (shop / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (shop / "src").mkdir()
    shown = product.run("recall", "red", cwd=shop / "src")
    assert rule("red") in shown
    assert "No history" not in shown


def test_recall_repeats_none_of_the_persons_own_facts(people, shop):
    people.say("bob", "red")
    assert recalled(shop, "red") == []
    people.use("ann")
    ingest(people.transcript("ann", days_ago=0).say("We switched from PostgreSQL to MySQL.").path)
    assert recalled(shop, "database") == []


def test_a_line_that_is_deleted_is_no_longer_found(shop):
    assert recalled(shop, "red") == rules("red")
    file = shop / CLAUDE_RULE
    file.write_text(file.read_text().replace(f"- {rule('red')}\n", ""))
    assert recalled(shop, "red") == []


@pytest.mark.parametrize(
    "formatted",
    [
        lambda text: text,
        lambda text: text.replace("\n- ", "\n*   "),
        lambda text: text.replace("the red", "the\n  red"),
        lambda text: "\ufeff" + text.replace("\n", " \r\n"),
    ],
    ids=["plain", "bullets", "wrapped", "windows"],
)
def test_neither_publishing_nor_a_refresh_loses_a_teammates_line(people, shop, formatted):
    file = shop / CLAUDE_RULE
    people.say("bob", "blue")
    file.write_bytes(formatted(file.read_text()).encode())
    result = operate("publish.publish", shop)
    assert (result["added"], result["removed"]) == (rules("blue"), [])
    file.write_bytes(formatted(file.read_text("utf-8-sig")).encode())
    assert recalled(shop, "red") == rules("red")
    operate("corrections.forget", id=facts()[0]["id"])
    assert rule("red") in file.read_text()
    assert "blue" not in file.read_text()


def test_a_private_fact_goes_though_another_device_published_it(people, shop):
    people.join("ann", "laptop")
    people.sync("ann", "laptop")
    operate("corrections.mark_private", id=next(f["id"] for f in facts() if "red" in f["text"]))
    assert operate("publish.publish", shop)["removed"] == rules("red")
