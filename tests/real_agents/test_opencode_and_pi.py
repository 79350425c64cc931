"""The real opencode 2 and the real pi share one memory."""

import json

import pytest

from tests.real_agents.model import Call
from tests.real_agents.rig import MADE_UP_KEY

pytestmark = pytest.mark.clients

STATEMENT = "We use PostgreSQL 16 for the orders service."
FACT = "PostgreSQL 16"
TASK = "Add a refunds endpoint."
REPLY = "That is done."
QUERY = {"query": "which database do we use?"}
OPENCODE_SCRIPT = f'return await tools["claude-memory"].memory_recall({json.dumps(QUERY)})'


@pytest.fixture(autouse=True)
def connected(rig):
    url = f"{rig.model.origin}/v1"
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": MADE_UP_KEY},
        "models": {"scripted": {"limit": {"context": 200_000, "output": 8000}}},
    }
    own = {"model": "scripted/scripted", "provider": {"scripted": provider}}
    rig.write(".config/opencode/opencode.jsonc", f"// The user's own file.\n{json.dumps(own)}")

    rig.env |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"}
    provider = {
        "baseUrl": url,
        "api": "openai-completions",
        "apiKey": MADE_UP_KEY,
        "models": [{"id": "scripted"}],
    }
    rig.write(".pi/agent/models.json", {"providers": {"scripted": provider}})
    rig.write(
        ".pi/agent/settings.json", {"defaultProvider": "scripted", "defaultModel": "scripted"}
    )
    rig.run("claude-memory", "init", "--yes", "--no-service", "--agent=opencode", "--agent=pi")


def in_opencode(rig, prompt):
    """`opencode run` states no facts, and does not wait for MCP servers."""
    terminal = rig.terminal("opencode2", "--standalone")
    terminal.expect("1 MCP")
    terminal.enter(prompt)
    terminal.expect(REPLY)


def in_pi(rig, prompt):
    rig.run("pi", "-p", prompt)


@pytest.mark.parametrize(
    ("told", "asked", "recall"),
    [
        (in_opencode, in_pi, Call("mcp__claude_memory__memory_recall", QUERY)),
        (in_pi, in_opencode, Call("execute", {"code": OPENCODE_SCRIPT})),
    ],
    ids=["opencode to pi", "pi to opencode"],
)
def test_a_fact_told_to_one_is_in_the_others_brief_and_recall(rig, told, asked, recall):
    rig.model.on(STATEMENT, REPLY)
    told(rig, STATEMENT)

    rig.model.on(TASK, recall, REPLY)
    asked(rig, TASK)

    first, *_, last = rig.model.turns(TASK)
    assert first.text.count(FACT) == 1
    [result] = [message for message in last.body["messages"] if message["role"] == "tool"]
    assert FACT in json.dumps(result)
