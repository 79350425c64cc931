"""What `serve-mcp` does itself: cancellation, batches and roots."""

import json
import signal

import pytest

from tests.support.bridge import Bridge
from tests.support.in_process import ingest


def message(**fields):
    return {"jsonrpc": "2.0", **fields}


def line(value):
    return json.dumps(value).encode()


def test_a_cancelled_request_gets_no_reply(product):
    service = product.serve()
    bridge = Bridge(product)
    bridge.greet()
    service.send_signal(signal.SIGSTOP)
    try:
        bridge.tell(line(message(id="gone", method="ping")))
        bridge.tell(line(message(id="kept", method="ping")))
        bridge.tell(line(message(method="notifications/cancelled", params={"requestId": "gone"})))
        bridge.send(b"Its refusal shows that the lines before it were read.")
    finally:
        service.send_signal(signal.SIGCONT)
    bridge.process.stdin.close()
    assert [json.loads(reply)["id"] for reply in bridge.process.stdout] == ["kept"]


def test_a_batch_is_answered_only_in_the_version_that_has_them(product):
    product.serve()
    bridge = Bridge(product)
    batch = [message(id="a", method="ping"), message(method="notifications/initialized"), 7]
    bridge.greet("2025-03-26")
    assert [reply["id"] for reply in bridge.send(line(batch))] == ["a", None]
    assert bridge.send(b"[]")["error"]["code"] == -32600
    bridge.greet("2025-06-18")
    assert bridge.send(line(batch))["error"]["code"] == -32600


@pytest.mark.parametrize(("start", "database"), [("elsewhere", "PostgreSQL"), ("blog", "MySQL")])
def test_an_editors_project_is_its_first_root_unless_it_started_in_one(product, start, database):
    product.transcript("my shop").say("We use PostgreSQL.")
    product.transcript("blog").say("We use MySQL.")
    ingest()
    product.serve()
    bridge = Bridge(product, product.project(start), "--agent", "copilot_chat")
    bridge.greet(roots={})
    question = bridge.send(line(message(method="notifications/initialized")))
    roots = [{"uri": product.project(name).as_uri()} for name in ("my shop", "blog")]
    bridge.tell(line(message(id=question["id"], result={"roots": roots})))
    facts = bridge.call("memory_recall", query="which database?")["facts"]
    assert [fact["object"] for fact in facts] == [database]
