"""The budget, and each way in which a call can fail."""

import threading
import time
from email.utils import formatdate

import pytest

from claude_memory.pipeline.llm import outcomes
from claude_memory.records.times import DAY, SECOND, now
from claude_memory.store import llm_budget
from tests.support.model_server import TOKENS_A_CALL, CutOff, adding
from tests.support.scripted_server import Raw

pytestmark = pytest.mark.anyio

TURN = "fix it, prices are integer cents"
GOOD = adding("prices are integer cents")


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(outcomes, "FIRST_BACKOFF", 20)


async def hold_of(ops):
    return await ops.memory.database.read(llm_budget.hold, ops.memory.settings.model)


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "bad",
    [
        f"Sure! They said: {TURN}",
        '{"facts": [{"predicate": "conv',
        CutOff('{"facts": []}'),
        "[]",
        {"answer": TURN},
        {"add": TURN},
        {"add": [{"text": "x", TURN: 1}]},
        adding("prices are integer cents", kind="cents"),
        Raw(200, "<html>Welcome</html>"),
        Raw(200, {}),
    ],
)
async def test_an_unusable_reply_is_parked_after_three_tries(product, server, ops, backend, bad):
    product.configure(server.config(backend=backend))
    product.transcript().say(TURN)
    server.otherwise = bad
    result = await ops.distill()

    assert (len(server.requests), result["turns"], result["parked"]) == (3, 0, 1)
    assert result["tokens"] > 0
    assert "cents" not in result["problem"]


async def test_a_second_try_that_works_is_a_success(product, server, ops):
    product.transcript().say(TURN)
    server.script = ["Prose.", GOOD]
    result = await ops.distill()
    assert (result["facts"], result["tokens"], result["problem"]) == (1, 2 * TOKENS_A_CALL, None)


@pytest.mark.parametrize("bad", ["Prose.", Raw(500), Raw(413)])
async def test_what_fails_blocks_nothing_and_is_not_lost(product, server, ops, bad):
    product.transcript("blog", days_ago=2).say("poison")
    product.transcript().say(TURN)
    server.otherwise = lambda request: bad if "poison" in request.talk else GOOD
    result = await ops.distill()
    assert (result["facts"], result["waiting"] + result["parked"]) == (1, 1)
    assert result["problem"]

    server.otherwise = {}
    result = await ops.distill()
    assert (result["requests"], result["turns"], result["problem"]) == (1, 1, None)


async def test_a_batch_whose_reply_is_cut_off_is_halved(product, server, ops):
    product.configure(server.config(request_tokens=3000))
    session = product.transcript()
    for number in range(8):
        session.say(f"{number} " + "words " * 70)
    server.otherwise = lambda request: CutOff("{") if request.talk.count("person:") > 4 else {}
    result = await ops.distill()
    assert (result["requests"], result["turns"], result["problem"]) == (3, 8, None)


async def test_a_model_that_can_do_nothing_is_not_paid_for_everything(product, server, ops):
    for number in range(15):
        product.transcript(f"shop{number}").say(TURN)
    server.otherwise = "Prose."
    await ops.distill()

    assert len(server.requests) == outcomes.MAX_UNUSABLE_IN_A_ROW
    assert "distilling waits until" in (await ops.status())["problem"]


@pytest.mark.parametrize("busy", [Raw(429), Raw(500), Raw(529), Raw(200, {"error": {"code": 502}})])
async def test_a_busy_server_is_tried_ever_later_at_no_cost(product, server, ops, busy):
    product.transcript().say(TURN)
    server.otherwise = busy
    result = await ops.distill()

    first, second, third = (request.at for request in server.requests)
    assert second - first >= 0.019
    assert third - second >= 0.039
    assert (result["tokens"], result["waiting"], result["parked"]) == (0, 1, 0)
    assert "HTTP" in result["problem"]


async def test_a_short_retry_after_is_waited_for(product, server, ops):
    product.transcript().say(TURN)
    server.script = [Raw(429, "", [("Retry-After", "1")]), GOOD]
    result = await ops.distill()

    assert server.requests[1].at - server.requests[0].at >= 0.99
    assert (result["facts"], result["problem"]) == (1, None)


@pytest.mark.parametrize("as_date", [False, True])
async def test_a_long_retry_after_holds_for_later_runs(product, server, ops, as_date):
    product.transcript().say(TURN)
    wait = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    server.script = [Raw(503, "", [("Retry-After", wait)])]
    await ops.distill()

    assert "asked for no call before" in (await ops.distill())["problem"]
    assert len(server.requests) == 1
    assert "waits until" in product.status()["model"]["problem"]
    assert 500 * SECOND < (await hold_of(ops)).until - now() <= 600 * SECOND


async def test_a_dropped_connection_and_a_time_out_are_retried(product, server, ops):
    product.configure(server.config(timeout_seconds=1))
    product.transcript().say(TURN)
    over = threading.Event()
    server.script = [Raw(0), lambda request: over.wait(30) and Raw(0), GOOD]
    result = await ops.distill()
    over.set()

    assert (result["facts"], result["problem"]) == (1, None)
    assert result["tokens"] > 2 * TOKENS_A_CALL


async def test_a_server_that_is_down_loses_nothing(product, server, ops):
    product.transcript().say(TURN)
    server.__exit__()
    result = await ops.distill()
    assert result["problem"].startswith("cannot connect to 127.0.0.1:")
    assert (result["tokens"], result["waiting"]) == (0, 1)


@pytest.mark.parametrize(
    ("refusal", "hint"),
    [
        (Raw(401, {"error": {"message": f"bad key; you sent {TURN}"}}), "api_key_env"),
        (Raw(403), "api_key_env"),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "api_key_env"),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), "no credit"),
        (Raw(404), "model.name"),
        (Raw(307, "", [("Location", "/elsewhere")]), "model.base_url"),
    ],
)
async def test_a_refusal_pauses_until_distill_is_run(product, server, ops, refusal, hint):
    product.transcript().say(TURN)
    server.script = [refusal, GOOD]
    assert hint in (await ops.distill())["problem"]
    problem = (await ops.status())["problem"]
    assert "paused" in problem
    assert "cents" not in problem

    assert (await ops.distill())["facts"] == 1
    assert (await ops.status())["problem"] is None


async def test_the_cap_stops_the_run_and_a_new_day_resumes_it(product, server, ops):
    product.configure(server.config(daily_tokens=3000))
    for number in range(3):
        product.transcript(f"shop{number}").say(TURN)
    result = await ops.distill()
    assert (result["capped"], result["waiting"], result["problem"]) == (True, 1, None)
    assert (await ops.status())["tokens_today"] == 2 * TOKENS_A_CALL
    assert (await ops.distill())["requests"] == 0

    await ops.memory.database.write(llm_budget.spend, 2500, now() - DAY)
    assert (await ops.distill())["turns"] == 1


async def test_a_server_that_reports_no_usage_is_charged_an_estimate(product, server, ops):
    product.transcript().say(TURN)
    server.script = [Raw(200, {"choices": [{"message": {"content": "{}"}}]})]
    tokens = (await ops.distill())["tokens"]
    assert 0.7 < tokens / (len(server.requests[0].data) / 4) < 1


async def test_a_single_turn_that_is_declined_is_not_sent_again(product, server, ops):
    product.transcript().say(TURN)
    server.otherwise = Raw(200, {"choices": [{"finish_reason": "content_filter"}]})
    assert ((await ops.distill())["parked"], len(server.requests)) == (1, 1)
