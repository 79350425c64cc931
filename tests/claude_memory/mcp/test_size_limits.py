"""Requests that are too large are refused by their cause, and results keep to their limit."""

import json

import pytest

from claude_memory.client.operations import call_service
from claude_memory.client.wire import MAX_REQUEST_BYTES, post
from claude_memory.errors import UserError
from claude_memory.mcp.results import MAX_RESULT, bounded
from tests.support.bridge import Bridge

HUGE = "x" * (MAX_REQUEST_BYTES + 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ({"name": "memory_remember", "arguments": {"text": HUGE}}, "the limit is 4 MiB"),
        ({"name": "x" * 500_000}, "too long"),
    ],
    ids=["argument", "name"],
)
def test_the_bridge_refuses_a_large_request_by_its_cause(product, call, cause):
    product.serve()
    assert cause in Bridge(product).request("tools/call", call)["error"]["message"]


def test_a_large_command_is_refused_before_it_is_sent():
    with pytest.raises(UserError, match="too large"):
        call_service("corrections.remember", {"text": HUGE})


def test_the_socket_names_its_limit_to_a_client_that_sends_on(product):
    product.serve()
    reply = post("/mcp", HUGE.encode(), {}, 10)
    body = reply.body()
    reply.close()
    assert "the limit is 4 MiB" in json.loads(body)["error"]["message"]


def test_no_tool_echoes_a_long_argument_whole(product):
    product.serve()
    bridge, long = Bridge(product), "ab " * 30_000
    bridge.greet()
    for tool in bridge.request("tools/list", {})["result"]["tools"]:
        schema = tool["inputSchema"]
        required = dict.fromkeys(schema.get("required", ()), "x")
        for name in [*schema["properties"], long]:
            call = {"name": tool["name"], "arguments": required | {name: long}}
            (content,) = bridge.request("tools/call", call)["result"]["content"]
            assert len(content["text"]) <= MAX_RESULT, (tool["name"], name[:20])


def test_an_echoed_argument_does_not_crowd_out_the_results():
    result = bounded({"query": "x" * 100_000, "messages": ["found"]}, "ask for less")
    assert json.loads(result)["messages"] == ["found"]
