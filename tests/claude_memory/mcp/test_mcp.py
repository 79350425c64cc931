import fcntl
import json
import os
import subprocess

import anyio
import mcp
import pytest

from claude_memory.client.on_demand import run_service_once
from claude_memory.mcp.results import MAX_RESULT, bounded
from claude_memory.records.text import count_tokens
from tests.support.bridge import Bridge
from tests.support.in_process import ingest
from tests.support.product import PROGRAM, wait_for


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_the_sdks_client_recalls_across_a_restart(product, mode, version):
    product.transcript().say("We use PostgreSQL.")
    service = product.serve()
    product.run("ingest")
    command = mcp.StdioServerParameters(
        command=PROGRAM, args=["serve-mcp"], env=dict(os.environ), cwd=product.project()
    )

    async def recalled(tool):
        result = await client.call_tool(tool, {"query": "which database?"})
        return json.loads(result.content[0].text)["facts"][0]["object"]

    async with mcp.Client(command, mode=mode) as client:
        assert client.protocol_version == version
        assert "PostgreSQL" in client.instructions
        tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert tools["memory_recall"].read_only_hint
        assert not tools["memory_forget"].read_only_hint
        assert await recalled("memory_recall") == "PostgreSQL"
        assert await anyio.to_thread.run_sync(product.stop, service) == 0
        product.start("serve")
        assert await recalled("memory.recall") == "PostgreSQL"


def test_every_tool_answers_and_the_list_is_cheap(product):
    product.transcript(days_ago=2).say("We use MySQL.")
    product.transcript().say("Our database is MongoDB.").say("mongo is right, keep that one")
    ingest()
    product.serve()
    bridge = Bridge(product)
    bridge.greet()
    listed = bridge.request("tools/list", {})["result"]
    assert count_tokens(json.dumps(listed, separators=(",", ":"))) <= 1600

    hit = bridge.call("memory_search", query="mysql")["results"][0]["id"]
    disputed = bridge.call("memory_conflicts")["conflicts"][0]["fact_ids"][1]
    own = bridge.call("memory_remember", text="Releases go out on Tuesdays.")["fact"]["id"]
    fact = {"predicate": "convention", "object": "pin images", "quote": "pin images"}
    calls = {
        "memory_recall": ({"query": "database"}, "MySQL"),
        "memory_recap": ({"since": "1w"}, "MongoDB"),
        "memory_timeline": ({"id": hit}, "MySQL"),
        "memory_get": ({"ids": [hit]}, "We use MySQL."),
        "memory_resolve": ({"id": disputed, "quote": "keep that one"}, '"active"'),
        "memory_explain": ({"id": disputed}, '"superseded"'),
        "memory_changes": ({"since": "1w"}, '"added"'),
        "memory_promote": ({"id": own}, '"global"'),
        "memory_forget": ({"id": own}, '"forgotten"'),
        "memory_store_extraction": ({"facts": [fact]}, '"agent"'),
        "memory_learn": ({}, "<talk>"),
        "memory_status": ({}, '"running": true'),
        "memory_sweep_now": ({"budget_seconds": 5}, "finished"),
    }
    for tool, (arguments, expected) in calls.items():
        assert expected in json.dumps(bridge.call(tool, **arguments)), tool
    called = {*calls, "memory_search", "memory_conflicts", "memory_remember"}
    assert called == {tool["name"] for tool in listed["tools"]}


def test_bad_requests_get_errors_and_the_bridge_goes_on(product):
    product.serve()
    bridge = Bridge(product)
    bridge.greet()
    assert bridge.send(b"{not json")["error"]["code"] == -32700
    assert bridge.request("tools/call", {"name": "purge"})["error"]["code"] == -32602
    assert bridge.request("no/such", {})["error"]["code"] == -32601
    for tool, arguments, words in (
        ("memory_search", {}, "query is required"),
        ("memory_search", {"query": "x", "limit": "ten"}, "limit must be a whole number"),
        ("memory_explain", {"id": "zz"}, "no fact has the id"),
        ("memory_store_extraction", {"facts": [{"object": "x"}]}, "facts[0].predicate"),
    ):
        result = bridge.request("tools/call", {"name": tool, "arguments": arguments})["result"]
        assert result["isError"]
        assert words in result["content"][0]["text"]
    for query in ("don't", "a/b", "C++", '"', "NOT", "", "\ud83d", "\x00"):
        assert bridge.call("memory_recall", query=query)["messages"] == []


def test_a_service_is_started_on_demand_and_leaves_after_its_last_client(product):
    bridge = Bridge(product)
    assert "result" in bridge.greet()
    status = product.status()
    assert status["on_demand"] is True
    assert os.getsid(status["pid"]) == status["pid"]
    bridge.process.stdin.close()
    assert bridge.process.wait(10) == 0
    wait_for(lambda: not (product.data / "service.sock").exists())


def test_an_on_demand_service_gives_way_to_a_regular_one(product):
    bridge = Bridge(product)
    bridge.greet()
    first = product.status()["pid"]
    regular = product.serve()
    wait_for(lambda: not is_alive(first))
    assert bridge.call("memory_status")["pid"] == regular.pid


def test_a_service_that_cannot_start_is_an_error_not_a_hang(product):
    product.configure("[broken")
    assert "doctor" in Bridge(product).greet()["error"]["message"]


def test_a_long_result_says_what_it_left_out():
    text = bounded({"changes": [{"text": "x" * 1000}] * 100, "since": "then"}, "ask again")
    result = json.loads(text)
    assert len(text) <= MAX_RESULT
    assert (
        result["omitted"]
        == f"{100 - len(result['changes'])} changes left out for length: ask again"
    )


def test_a_broken_character_in_a_tools_name_gets_an_answer(product):
    product.serve()
    bridge = Bridge(product)
    bridge.greet()
    assert bridge.request("tools/call", {"name": "memory_\ud83d"})["error"]["code"] == -32602


def test_a_working_folder_that_is_gone_gets_one_line(product):
    script = f'rmdir "$PWD" && exec "{PROGRAM}" serve-mcp'
    done = subprocess.run(
        ["sh", "-c", script], cwd=product.project(), input="", capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1


def test_only_one_client_at_a_time_starts_a_service(product):
    ingest()
    other_client = os.open(product.data, os.O_RDONLY)
    try:
        fcntl.flock(other_client, fcntl.LOCK_EX)
        assert run_service_once()
    finally:
        os.close(other_client)
    assert not (product.data / "logs").exists()
