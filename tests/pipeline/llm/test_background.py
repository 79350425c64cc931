"""The background loop, and `distill` as people run it."""

import json
import re
import threading
from contextlib import asynccontextmanager

import anyio
import pytest

from claude_memory.pipeline.llm.runs import run_in_background
from claude_memory.service.tasks.llm import distill_in_background, queue_session
from tests.support.model_server import TOKENS_A_CALL, adding
from tests.support.product import wait_for
from tests.support.scripted_server import Raw

pytestmark = pytest.mark.anyio

TURN = "drop the avatar upload, our kiosks have no camera"
GOOD = adding("our kiosks have no camera", "No camera")


@asynccontextmanager
async def background(ops):
    await ops.call("capture.ingest")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(distill_in_background, ops.memory)
        yield
        tasks.cancel_scope.cancel()


async def one_pass(ops):
    await ops.call("capture.ingest")
    return await run_in_background(ops.memory.database, ops.memory.live_settings, anyio.Lock())


def waiting(ops, count):
    async def holds():
        return (await ops.status())["waiting"] == count

    return holds


async def test_a_live_session_waits_until_it_is_queued(product, server, ops):
    product.transcript("blog").say("idle turn")
    live = product.transcript(days_ago=60 / 86400).say("live turn")
    await one_pass(ops)
    assert ["idle" in request.talk for request in server.requests] == [True]

    async with background(ops):
        await queue_session(ops.memory, live.id)
        await ops.until(waiting(ops, 0))
    assert "live turn" in server.requests[-1].talk


async def test_with_no_back_end_queueing_writes_nothing(product, ops):
    product.configure('[model]\nbackend = "off"')
    await queue_session(ops.memory, "any")
    assert (await ops.status())["backend"] == "off"
    assert not ops.memory.settings.database.exists()


async def test_the_latest_project_comes_first_and_each_oldest_first(product, server, ops):
    for project, days in (("shop", 2), ("blog", 30), ("shop", 40), ("blog", 31)):
        product.transcript(project, days_ago=days).say(f"{days} days")
    await one_pass(ops)
    assert [re.findall(r"(\d+) days", r.talk) for r in server.requests] == [
        ["40", "2"],
        ["31", "30"],
    ]


@pytest.mark.parametrize(
    ("failure", "calls"), [(Raw(401), 1), (Raw(429, "", [("Retry-After", "600")]), 1), ("Prose", 3)]
)
async def test_the_background_leaves_a_failure_alone(product, server, ops, failure, calls):
    product.transcript().say(TURN)
    server.otherwise = failure
    for _ in range(3):
        await one_pass(ops)
    assert len(server.requests) == calls


@pytest.mark.parametrize(("sessions", "is_problem"), [(1, False), (2, True)])
async def test_parking_one_session_after_another_is_a_problem(
    product, server, ops, sessions, is_problem
):
    for number in range(sessions):
        product.transcript(f"shop{number}").say(TURN)
    server.otherwise = "Prose"
    await one_pass(ops)
    status = await ops.status()
    assert (status["parked"], bool(status["problem"])) == (sessions, is_problem)


async def test_the_background_comes_back_after_a_busy_server(product, server, ops):
    product.transcript().say(TURN)
    server.script = [Raw(503), GOOD]
    async with background(ops):
        await ops.until(ops.facts)
    assert len(server.requests) == 2


async def test_nothing_is_sent_while_the_settings_cannot_be_read(product, server, ops):
    product.transcript().say(TURN)
    product.configure(server.config() + '[capture]\nexclude = ["~/code/shop"')
    await one_pass(ops)
    assert not server.requests


async def test_distill_and_the_background_never_send_the_same_turn(product, server, ops):
    for number in range(10):
        product.transcript(f"shop{number % 5}").say(f"turn {number}")
    async with background(ops), anyio.create_task_group() as tasks:
        for _ in range(2):
            tasks.start_soon(ops.call, "distill.run")

    assert sorted(re.findall(r"turn \d", "".join(r.talk for r in server.requests))) == [
        f"turn {n}" for n in range(10)
    ]


def test_the_service_follows_the_settings_and_logs_no_text(product, server):
    product.configure('[model]\nbackend = "off"')
    product.transcript().say(TURN)
    server.script = [f"Prose about {TURN}", GOOD]
    product.serve()
    product.configure(server.config())
    wait_for(lambda: len(server.requests) == 2)

    assert product.json("distill")["waiting"] == 0
    assert [fact["text"] for fact in product.facts("active")] == ["No camera"]
    log = (product.data / "logs" / "service.jsonl").read_text()
    assert log.count("model.called") == 2
    assert "kiosks" not in log


def test_the_command_exits_1_when_work_failed(product, server):
    product.transcript().say(TURN)
    product.run("ingest")
    server.script = [Raw(401), GOOD]
    failed = product.attempt("distill", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["waiting"]) == (1, 1)
    assert "HTTP 401" in failed.stderr
    assert any("HTTP 401" in problem for problem in product.status()["problems"])

    assert (
        product.run("distill") == f"Read 1 turn and found 1 fact, for {TOKENS_A_CALL:,} tokens.\n"
    )


def test_the_command_needs_a_back_end(product):
    done = product.attempt("distill")
    assert done.returncode == 1
    assert "[model]" in done.stderr


def test_a_call_that_is_killed_is_charged_and_not_done(product, server):
    product.transcript().say(TURN)
    product.run("ingest")
    killed = threading.Event()
    server.script = [lambda request: killed.wait(30) and Raw(0)]
    process = product.start("distill")
    wait_for(lambda: server.requests)
    process.kill()
    process.wait()
    killed.set()

    model = product.status()["model"]
    assert model["waiting"] == 1
    assert model["tokens_today"] > 500
