"""One session left out of capture and briefing, by a command or by the agent's environment."""

import json

import pytest

from claude_memory.delivery.session_start import PAUSED
from claude_memory.errors import UserError
from claude_memory.store import session_pauses
from tests.support.in_process import ingest, operate, typed


def test_a_paused_session_is_left_out_until_it_is_resumed(product, clock):
    own, other = product.transcript(days_ago=3).say("Before."), product.transcript()
    clock.advance(days=-2)
    assert operate("session_pauses.pause", product.project())["session_id"] == own.id
    product.transcript(days_ago=1, id=own.id).say("During.")
    other.say("Elsewhere.")
    clock.advance(days=1.5)
    assert operate("session_pauses.resume", session=own.id[:8])["was_paused"]
    product.transcript(days_ago=0.25, id=own.id).say("After.")
    clock.advance(days=0.5)
    ingest()
    assert sorted(typed()) == ["After.", "Before.", "Elsewhere."]


def test_an_unknown_session_cannot_be_paused(product):
    with pytest.raises(UserError, match="no session has the id"):
        operate("session_pauses.pause", session="beef")


def start_event(product, session):
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": session.id}
    return json.dumps(event | {"cwd": str(product.project())})


def test_a_paused_session_gets_no_brief(product):
    own = product.transcript().say("We use PostgreSQL.")
    product.run("pause", "--session", own.id[:8])
    assert product.run("hook", stdin=start_event(product, own)) == ""


def test_an_agent_started_with_the_variable_is_neither_briefed_nor_captured(product):
    product.transcript().say("We use PostgreSQL.")
    own = product.transcript().say("A private matter.")
    product.env["CLAUDE_MEMORY_PAUSE"] = "1"
    assert product.run("hook", stdin=start_event(product, own)) == ""
    ingest()
    assert typed() == ["We use PostgreSQL."]


def test_without_hooks_the_mcp_server_pauses_the_session_that_its_client_names(product):
    product.transcript().say("We use PostgreSQL.")
    own = product.transcript(days_ago=0)
    ingest()
    product.env |= {"CLAUDE_MEMORY_PAUSE": "1", "CLAUDE_CODE_SESSION_ID": own.id}
    product.serve()
    client = {"name": "claude-code", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    greeting = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    assert json.loads(product.run("serve-mcp", stdin=greeting))["result"]["instructions"] == PAUSED
    assert session_pauses.is_paused(product.data, own.id)
