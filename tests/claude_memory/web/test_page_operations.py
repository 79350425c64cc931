"""What the page is told."""

import http.client
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from claude_memory.log import Event
from claude_memory.service.context import Caller, open_memory
from claude_memory.service.dispatch import perform
from claude_memory.web import operations  # noqa: F401 (importing it registers them)

pytestmark = pytest.mark.anyio


@pytest.fixture
async def call():
    async with open_memory() as memory:

        async def perform_on(name, folder=None, **arguments):
            caller = Caller(folder=folder and str(folder), all_projects=folder is None)
            return await perform(memory, caller, name, arguments)

        yield perform_on


def objects(facts):
    return [fact["object"] for fact in facts]


async def test_facts_are_grouped_filtered_and_paged(call, product):
    shop, blog = product.project("shop"), product.project("blog")
    await call("corrections.remember", shop, text="We use Redis")
    await call("corrections.remember", shop, text="Never rename the Übersicht page by 100%")
    await call("corrections.remember", shop, text="We use Django", scope="global")
    await call("corrections.remember", blog, text="We use SQLite")

    async def listed(folder=None, **filters):
        found = await call("web.fact_list", folder, **filters)
        return [(fact["project"], fact["kind"]) for fact in found["facts"]], found["total"]

    order = [(str(blog), "stack"), (str(shop), "stack"), (str(shop), "rules"), (None, "stack")]
    assert await listed() == (order, 4)
    assert await listed(limit=2, offset=1) == (order[1:3], 4)
    assert await listed(shop, kind="stack") == ([order[1], order[3]], 2)
    for words in ("PAGE übersicht", "%"):
        assert await listed(words=words) == ([order[2]], 1)
    assert await listed(status="forgotten") == ([], 0)


async def test_a_slot_holds_forerunners_successors_and_rivals(call, product):
    product.transcript(days_ago=9).say("We use MySQL. We use Jest.")
    product.transcript(days_ago=6).say("We switched from MySQL to PostgreSQL.")
    product.transcript(days_ago=5).say("We switched from Jest to Vitest.")
    product.transcript(days_ago=3).say("Our database is MongoDB.")
    await call("capture.ingest")
    ids = {f["object"]: f["id"] for f in (await call("facts.listing", status="all"))["facts"]}

    for name in ("MySQL", "MongoDB"):
        slot = (await call("web.slot", id=ids[name]))["facts"]
        assert objects(slot) == ["MySQL", "PostgreSQL", "MongoDB"]
    assert slot[0]["superseded_by"] == ids["PostgreSQL"]
    assert slot[2]["active_from"] is None
    assert objects((await call("web.slot", id=ids["Vitest"]))["facts"]) == ["Jest", "Vitest"]

    (conflict,) = (await call("web.waiting"))["conflicts"]["items"]
    assert objects(conflict) == ["PostgreSQL", "MongoDB"]
    assert (await call("web.waiting", limit=0))["conflicts"] == {"items": [], "total": 1}


async def test_a_conversation_is_paged_counted_by_day_and_completes_words(call, product):
    talk = product.transcript(days_ago=2)
    for number in range(9):
        talk.say(f"Kubernetes step {number}")
    product.transcript("blog", days_ago=40).say("Long ago")
    await call("capture.ingest")

    last = await call("web.conversation", session=talk.id, offset=6)
    assert last["title"] == "Kubernetes step 0"
    assert len(last["messages"]) == 3
    assert last["total"] == 9
    middle = last["messages"][0]["id"]
    around = await call("web.conversation", session=talk.id, around=middle, limit=3)
    assert [message["text"][-1] for message in around["messages"]] == ["5", "6", "7"]
    assert (await call("web.conversation", session="gone"))["total"] == 0

    since = (datetime.now(UTC) - timedelta(days=29, hours=12)).isoformat()
    assert (await call("web.activity", since=since))["messages"] == [0] * 27 + [9, 0, 0]
    assert not any((await call("web.activity", product.project("blog"), since=since))["messages"])

    choices = await call("web.choices")
    assert len((await call("web.frame"))["projects"]) == 2
    assert choices["agents"] == ["claude_code"]
    assert await call("web.completion", start="kub") == {"word": "Kubernetes"}
    assert await call("web.completion", product.project("blog"), start="kub") == {"word": None}


async def test_recent_problems_come_once_each_from_a_torn_log(call, product):
    found = '{"event": "%s", "problem": "%s", "timestamp": "%s"}\n'
    entries = [("disk", "1"), ("port", "2"), ("disk", "3")]
    (product.data / "logs").mkdir(parents=True)
    lines = [found % (Event.PROBLEM_FOUND, *entry) for entry in entries]
    (product.data / "logs" / "service.jsonl").write_text("".join(lines) + '{"eve')

    problems = (await call("web.recent_problems"))["problems"]
    assert problems == [{"text": "disk", "at": "3"}, {"text": "port", "at": "2"}]


def test_a_new_turn_is_announced_without_its_text(site, product):
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.request("GET", "/api/events", headers=site.bearer)
        events = connection.getresponse()
        assert events.getheader("Content-Type").startswith("text/event-stream")
        assert events.read1() == b"data: changed\n\n"
        product.transcript().say("Something private")
        assert events.read1() == b"data: changed\n\n"
