"""A correction made in one conversation is in the next one's brief, with the real clients."""

import json

import pytest

from tests.real_agents.model import Call
from tests.real_agents.test_turn_key import TASK, converse, init
from tests.support.model_server import adding, strictly
from tests.support.product import wait_for

pytestmark = pytest.mark.clients

CORRECTION = "why is the database mocked here?? that hides the bug"
RULE = "Test against a real database, since mocks hide bugs."
LEARN = "Learn from our history."


def answer_to(request):
    """The answer to the reader's request that stands last in what the model was sent."""
    return strictly(adding("why is the database mocked", RULE, backing="corrected"), request)


def next_brief(rig):
    rig.run("claude", "-p", TASK)
    return rig.model.turns(TASK)[0].text


def test_a_correction_is_learned_through_the_claude_backend(rig):
    settings = 'api_key_env = "ANTHROPIC_API_KEY"\nidle_seconds = 1\nsummaries = false'
    rig.write("memory/config.toml", f"[model]\n{settings}")
    rig.model.on("Is it ok?", Call("StructuredOutput", {"ok": True}))
    init(rig, "--model", "claude")
    rig.model.on("<talk>", lambda request: Call("StructuredOutput", answer_to(request)))
    rig.terminal("claude-memory", "serve")

    converse(rig, CORRECTION)
    wait_for(lambda: RULE in rig.run("claude-memory", "context"), 60)

    assert RULE in next_brief(rig)


def learn_in_claude_code(rig):
    tool = "mcp__claude-memory__memory_learn"
    rig.model.on(LEARN, Call(tool, {}), lambda request: Call(tool, {"answer": answer_to(request)}))
    rig.run("claude", "-p", LEARN, "--allowedTools", tool)


def learn_in_codex(rig):
    def script(arguments):
        call = f"tools.mcp__claude_memory__memory_learn({json.dumps(arguments)})"
        return Call("exec", f"text(await {call});")

    rig.model.on(LEARN, script({}), lambda request: script({"answer": answer_to(request)}))
    server = "mcp_servers.claude-memory"
    approved, awaited = f'{server}.default_tools_approval_mode="approve"', f"{server}.required=true"
    rig.run("codex", "exec", "-c", approved, "-c", awaited, LEARN)


def learn_in_gemini(rig):
    tool = "mcp_claude-memory_memory_learn"
    rig.model.on(LEARN, Call(tool, {}), lambda request: Call(tool, {"answer": answer_to(request)}))
    rig.run("gemini", "--yolo", "-p", LEARN)


@pytest.mark.parametrize("learn", [learn_in_claude_code, learn_in_codex, learn_in_gemini])
def test_a_correction_is_learned_through_memory_learn(rig, learn):
    init(rig)
    converse(rig, CORRECTION)

    learn(rig)

    assert RULE in next_brief(rig)


@pytest.mark.parametrize("command", [("claude", "-p"), ("codex", "exec"), ("gemini", "-p")])
def test_the_agent_is_offered_the_learn_skill(rig, command):
    init(rig, "--skill")
    rig.run(*command, TASK)
    assert "memory-learn" in rig.model.turns(TASK)[0].text
