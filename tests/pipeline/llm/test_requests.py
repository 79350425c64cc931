"""What is sent to a model, and what never is."""

import subprocess
import sys

import pytest

from claude_memory.records.messages import Rewind
from claude_memory.records.text import count_tokens
from claude_memory.records.times import now
from claude_memory.store import messages
from tests.support.model_server import adding

pytestmark = pytest.mark.anyio


def everything_sent(server):
    return b"".join(request.data for request in server.requests).decode()


async def test_typed_turns_go_with_a_little_prose_and_no_tool_call(product, server, ops):
    session = product.transcript().say("fix the cart").reply("Looking at it.")
    session.run("cat cart.py", "TOOL OUTPUT", failed=True)
    session.reply("Opening words. " + "filler " * 500 + "Shall I round down?").say("round up")
    await ops.distill()

    [request] = server.requests
    for words in ("fix the cart", "Shall I round down?", "round up"):
        assert request.talk.count(words) == 1
    assert len(request.talk) < 900
    for words in ("Looking at it", "cart.py", "TOOL OUTPUT"):
        assert words not in everything_sent(server)


async def test_secrets_and_private_spans_are_in_no_request(product, server, ops):
    token = "ghp_" + "a1B2c3D4e5" * 4
    session = product.transcript().say(f"push with {token} <private>my zeppelin</private> today")
    session.reply(f"Pushed with {token} to postgres://shop:hunter2hunter2@db/shop").say("thanks")
    await ops.distill()

    assert "push with" in everything_sent(server)
    for planted in (token, "zeppelin", "hunter2"):
        assert planted not in everything_sent(server)


async def test_headless_and_rewound_turns_are_not_sent(product, server, ops):
    script = product.transcript()
    script.say("scripted prompt", entrypoint="sdk-cli", promptSource="sdk", origin=None)
    session = product.transcript().say("kept turn").reply("Done.").say("regretted turn")
    await ops.call("capture.ingest")
    database = ops.memory.database
    *_, last = await database.read(lambda db: list(messages.of_session(db, session.id)))
    await database.write(messages.add_rewinds, [Rewind(session.id, last.position, now())])
    await ops.distill()

    assert [request.talk.count("person:") for request in server.requests] == [1]
    assert "kept turn" in everything_sent(server)


async def test_a_project_excluded_after_capture_is_not_sent(product, server, ops):
    product.transcript("client").say("their merger")
    product.transcript("shop").say("our cart")
    await ops.call("capture.ingest")
    product.configure(server.config() + '[capture]\nexclude = ["~/code/client"]')

    assert (await ops.call("distill.estimate"))["turns"] == 1
    await ops.distill()
    assert "our cart" in everything_sent(server)
    assert "merger" not in everything_sent(server)


async def test_only_the_projects_own_facts_are_shown(product, server, ops):
    await ops.call("corrections.remember", product.project("shop"), text="We use MySQL.")
    await ops.call("corrections.remember", product.project("blog"), text="We use MongoDB.")
    product.transcript("shop").say("wir ziehen um")
    await ops.distill()

    assert " w2 locked: We use MySQL." in server.requests[-1].talk
    assert "MongoDB" not in server.requests[-1].talk


async def test_a_long_session_is_split_and_each_turn_is_sent_once(product, server, ops):
    product.configure(server.config(request_tokens=5000))
    session = product.transcript()
    for number in range(60):
        session.say(f"turn {number:02} " + "words " * 60).reply("Done. " * 30)
    await ops.call("capture.ingest")
    estimate = await ops.call("distill.estimate")
    assert not server.requests
    await ops.distill()

    assert 1 < len(server.requests) == estimate["requests"] < 6
    assert all(count_tokens(r.data.decode()) < 5000 for r in server.requests)
    assert all(everything_sent(server).count(f"turn {number:02} ") == 1 for number in range(60))
    assert 1 < estimate["tokens"] / count_tokens(everything_sent(server)) < 1.3


@pytest.mark.parametrize("filler", ["word ", "言葉"])
async def test_a_huge_turn_is_sent_by_its_ends(product, server, ops, filler):
    product.transcript().say("the start " + filler * 15_000 + " the end")
    await ops.distill()

    [request] = server.requests
    assert "the start" in request.talk
    assert "the end" in request.talk
    assert count_tokens(request.talk) < 200


async def test_nothing_is_paid_for_twice(product, server, ops):
    session = product.transcript().say("fix it, prices are integer cents")
    server.script = [adding("prices are integer cents")]
    await ops.distill()
    await ops.call("maintenance.rebuild")
    await ops.call("capture.ingest", reread=True)
    assert (await ops.distill())["requests"] == 0
    assert (await ops.statuses())["Integer cents"] == "active"

    session.say("one more thing")
    await ops.distill()
    assert server.requests[-1].talk.count("person:") == 1


async def test_since_and_project_leave_the_rest_waiting(product, server, ops):
    product.transcript("shop", days_ago=30).say("old turn")
    product.transcript("shop").say("new turn")
    product.transcript("blog").say("other turn")
    await ops.distill(since="1w", folder=product.project("shop"))

    assert [request.talk.count("turn") for request in server.requests] == [1]
    assert "new turn" in server.requests[0].talk
    assert (await ops.status())["waiting"] == 2


WATCHED_BACKFILL = """
import sys
from claude_memory.cli.app import build_app

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and not isinstance(arguments[1], str):
        print("OUTSIDE", event)
    elif event.startswith(("socket.get", "subprocess.", "os.exec", "os.fork", "os.posix_spawn")):
        print("OUTSIDE", event)

sys.addaudithook(watch)
for command in (["ingest"], ["status"], ["distill", "--dry-run"]):
    build_app()(command, standalone_mode=False)
"""


def test_with_defaults_there_is_no_network_call_and_no_child(product):
    product.transcript().say("We use PostgreSQL.").reply("Noted.")
    done = subprocess.run([sys.executable, "-c", WATCHED_BACKFILL], capture_output=True, text=True)

    assert "Reading 1 turn of 1 session would take 1 request" in done.stdout, done.stderr
    assert "OUTSIDE" not in done.stdout


async def test_many_short_turns_do_not_outgrow_a_batch(product, server, ops):
    product.configure(server.config(request_tokens=3000))
    session = product.transcript()
    for _ in range(400):
        session.say("go on").reply("Done.")
    await ops.distill()

    assert max(count_tokens(request.talk) for request in server.requests) <= 1500


async def test_a_cap_below_a_full_batch_still_lets_the_work_begin(product, server, ops):
    product.configure(server.config(daily_tokens=4000))
    session = product.transcript()
    for number in range(40):
        session.say(f"Step {number}: " + "tidy the cart " * 20)
    result = await ops.distill()

    assert result["capped"]
    assert 0 < result["turns"] < 40
