"""When the service reads new talk, and what a busy day costs."""

import json
import random
from datetime import UTC, datetime

import anyio
import pytest

from claude_memory.pipeline.llm.runs import run_in_background
from claude_memory.records.times import DAY, now
from claude_memory.store import llm_budget
from tests.support.model_server import numbers_of
from tests.support.scripted_server import Raw

pytestmark = pytest.mark.anyio

MINUTE = 1 / 1440


async def look(ops):
    await run_in_background(ops.memory.database, ops.memory.live_settings, anyio.Lock())


async def say(ops, session, text, reply="Done."):
    session.at = datetime.fromtimestamp(now() / 1000 - 1, UTC)
    session.say(text).reply(reply)
    await ops.call("capture.ingest")


@pytest.mark.parametrize(
    ("turn", "minutes"), [("no, why is this mocked?", 2), ("now the footer", 11)]
)
async def test_a_correction_is_read_at_the_next_pause(product, server, ops, clock, turn, minutes):
    await say(ops, product.transcript(), turn)
    clock.advance(days=(minutes - 1.5) * MINUTE)
    await look(ops)
    assert not server.requests
    clock.advance(days=1.5 * MINUTE)
    await look(ops)
    assert len(server.requests) == 1


async def test_a_session_that_never_pauses_is_read_within_the_hour(product, server, ops, clock):
    session = product.transcript()
    for number in range(12):
        await say(ops, session, f"step {number}")
        clock.advance(days=4.9 * MINUTE)
        await look(ops)
    assert len(server.requests) == 1


async def test_a_backlog_leaves_room_in_the_day_for_new_talk(product, server, ops):
    product.transcript(days_ago=30).say("old turn")
    product.transcript(days_ago=0.1).say("new turn")
    await ops.call("capture.ingest")
    await ops.memory.database.write(llm_budget.spend, 150_000, now())
    await look(ops)
    assert [("new turn" in r.talk, "old turn" in r.talk) for r in server.requests] == [
        (True, False)
    ]


async def test_a_busy_day_of_100_turns_costs_under_60000_tokens(product, server, ops, clock):
    """Ten hours, ten sessions, four corrections in ten turns, and a memory of 80 facts."""
    clock.advance(days=1 - now() % DAY / DAY)
    chance = random.Random(1)
    words = [f"w{number:04}" for number in range(400)]

    def prose(count):
        return " ".join(chance.choices(words, k=count)) + "."

    memory = [{"predicate": "context", "object": prose(20), "quote": "x"} for _ in range(80)]
    await ops.call("corrections.store_extraction", product.project(), facts=memory)

    def answer(request):
        """One fact and one summary, with no usage, so that all the text is counted."""
        number = numbers_of(request.talk, "please")[0]
        evidence = [{"message": number, "quote": "could you please"}]
        fact = {"evidence": evidence, "kind": "rule", "text": prose(20), "backing": "stated"}
        summary = {"session": 1, "request": prose(15), "learned": prose(15), "done": prose(30)}
        content = json.dumps({"add": [fact | {"reason": prose(12)}], "summaries": [summary]})
        return Raw(200, {"choices": [{"message": {"content": content}}]})

    server.otherwise = lambda r: answer(r) if "<talk>" in r.talk else "{}"
    sessions = [product.transcript() for _ in range(10)]
    for turn in range(100):
        session = sessions[turn // 10]
        opening = "no, " if chance.random() < 0.4 else ""
        await say(ops, session, f"{opening}could you please {prose(25)}", prose(200))
        clock.advance(days=chance.choice((2, 3, 4, 6, 15)) * MINUTE)
        await look(ops)
    clock.advance(days=60 * MINUTE)
    await look(ops)

    status = await ops.status()
    assert status["waiting"] == 0
    assert 20_000 < status["tokens_today"] < 60_000
