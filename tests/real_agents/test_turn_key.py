"""The whole loop with real clients: set up, state a fact, and meet it in another conversation."""

import json

import pytest

from tests.real_agents.install import CHECKOUT
from tests.real_agents.model import DEFAULT_REPLY, Call
from tests.real_agents.rig import MADE_UP_KEY

pytestmark = pytest.mark.clients

STATEMENT = "We use PostgreSQL 16 for the orders service."
FACT = "PostgreSQL 16"
TASK = "Add a refunds endpoint."
QUERY = {"query": "which database do we use?"}
RECALL = "mcp__claude-memory__memory_recall"


def init(rig, *flags):
    rig.run("claude-memory", "init", "--yes", "--no-service", *flags)


def converse(rig, prompt):
    terminal = rig.terminal("claude")
    terminal.expect("❯")
    terminal.enter(prompt)
    terminal.expect(DEFAULT_REPLY)
    terminal.enter("/exit")
    terminal.wait_for_exit()


def remember(rig):
    rig.run("claude-memory", "remember", STATEMENT)


def copies_sent(rig, cue=TASK):
    """How often the fact stands in the first request for the task."""
    return rig.model.turns(cue)[0].text.count(FACT)


def doctor(rig):
    checks = json.loads(rig.run("claude-memory", "doctor", "--json"))["checks"]
    return {check["name"]: check["status"] for check in checks}


@pytest.mark.parametrize("flags", [[], ["--hooks"]], ids=["no hooks", "hooks"])
def test_a_fact_told_to_claude_code_reaches_its_next_conversation_and_codex(rig, flags):
    init(rig, *flags)
    converse(rig, STATEMENT)

    rig.model.on(TASK, Call(RECALL, QUERY))
    rig.run("claude", "-p", TASK, "--allowedTools", RECALL)
    assert copies_sent(rig) == 1
    blocks = (b for m in rig.model.turns(TASK)[-1].body["messages"] for b in m["content"])
    [result] = [b for b in blocks if isinstance(b, dict) and b["type"] == "tool_result"]
    assert FACT in json.loads(result["content"][0]["text"])["facts"][0]["text"]

    script = f"text(await tools.mcp__claude_memory__memory_recall({json.dumps(QUERY)}));"
    rig.model.on("Look it up", Call("exec", script))
    rig.run("codex", "exec", "Look it up")
    items = rig.model.turns("Look it up")[-1].body["input"]
    [output] = [item for item in items if item.get("type") == "custom_tool_call_output"]
    assert STATEMENT in json.dumps(output)


def test_codex_gets_the_brief_from_its_hook_once_that_is_trusted(rig):
    remember(rig)
    init(rig, "--agent", "codex", "--hooks")
    assert doctor(rig)["codex hooks"] == "warn"
    terminal = rig.terminal("codex", "--no-daemon")
    terminal.choose("2. Trust all")
    terminal.expect("Ask Codex")
    assert doctor(rig)["codex hooks"] == "ok"
    rig.run("codex", "exec", TASK)
    assert copies_sent(rig) == 1


@pytest.mark.parametrize("flags", [[], ["--hooks"]], ids=["no hooks", "hooks"])
def test_gemini_gets_the_fact_once(rig, flags):
    remember(rig)
    init(rig, "--agent", "gemini", *flags)
    rig.run("gemini", "-p", TASK)
    assert copies_sent(rig) == 1
    assert "memory_recall" in rig.model.turns(TASK)[0].text


def test_copilot_recalls_the_fact_and_takes_the_brief_if_asked_to(rig):
    rig.env |= {
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": rig.model.origin,
        "COPILOT_PROVIDER_API_KEY": MADE_UP_KEY,
        "COPILOT_MODEL": "claude-sonnet-4",
        "COPILOT_OFFLINE": "true",
    }
    remember(rig)
    init(rig, "--agent", "copilot")
    rig.model.on(TASK, Call("claude-memory-memory_recall", QUERY))
    flags = ("--allow-tool", "claude-memory", "--allow-all-mcp-server-instructions")
    rig.run("copilot", "-p", TASK, *flags)
    assert copies_sent(rig) == 1
    assert FACT in json.dumps(rig.model.turns(TASK)[-1].body["messages"][-1])


def test_opencode_gets_the_fact_once_beside_settings_of_its_own(rig):
    provider = {"anthropic": {"options": {"baseURL": f"{rig.model.origin}/v1"}}}
    rig.write(".config/opencode/opencode.jsonc", {"provider": provider})
    remember(rig)
    init(rig, "--agent", "opencode")
    rig.run("opencode", "run", "--model", "anthropic/claude-sonnet-4-5", TASK)
    assert copies_sent(rig) == 1


def test_the_clients_read_the_settings_that_project_writes(rig):
    rig.write(".copilot/config.json", {"trustedFolders": [str(rig.project)]})
    init(rig, "--project")
    (rig.project / ".mcp.json").rename(claudes := rig.home / "aside.json")  # Copilot reads it too.
    assert "claude-memory" in rig.run("copilot", "mcp", "list")
    claudes.rename(rig.project / ".mcp.json")
    for client in ("claude", "codex", "gemini", "opencode"):
        listing = rig.attempt(client, "mcp", "list")
        assert "serve-mcp" in listing.stdout + listing.stderr, client


def test_the_plugin_is_valid_and_gives_the_fact_once_and_its_skill(rig):
    for folder in (CHECKOUT, CHECKOUT / "plugin"):
        rig.run("claude", "plugin", "validate", "--strict", folder)
    rig.run("claude", "plugin", "marketplace", "add", CHECKOUT)
    rig.run("claude", "plugin", "install", "agent-memory@agent-memory")
    init(rig, "--agent", "claude_code", "--hooks")
    converse(rig, STATEMENT)
    assert doctor(rig)["claude_code"] == "ok"
    rig.run("claude", "-p", f"/agent-memory:memory {TASK}")
    assert copies_sent(rig) == 1
    assert "mcp__plugin_agent-memory_memory__memory_recall" in rig.model.turns(TASK)[0].text
    assert f"with the claude-memory tools: {TASK}" in rig.model.turns(TASK)[0].text


def test_the_skill_and_the_output_style_work_without_the_plugin(rig):
    init(rig, "--agent", "claude_code", "--skill")
    rig.run("claude", "-p", f"/memory {TASK}", "--settings", '{"outputStyle": "memory-aware"}')
    sent = rig.model.turns(TASK)[0].text
    assert f"with the claude-memory tools: {TASK}" in sent
    assert "outrank memory" in sent


def test_the_clients_work_on_when_the_package_is_gone(rig):
    (program := rig.home / "bin/claude-memory").symlink_to(
        rig.run("which", "claude-memory").strip()
    )
    init(rig, "--hooks")
    program.unlink()
    for client in ("claude -p", "codex exec", "gemini -p"):
        assert DEFAULT_REPLY in rig.run(*client.split(), TASK)


def test_uninstall_leaves_what_the_clients_wrote_meanwhile(rig):
    names = (".claude/settings.json", ".codex/config.toml", ".gemini/settings.json")
    before = [(rig.home / name).read_text() for name in names]
    init(rig, "--hooks")
    rig.run("claude", "mcp", "add", "--scope", "user", "theirs", "--", "/bin/true")
    rig.run("claude-memory", "uninstall", "--yes")
    assert [(rig.home / name).read_text() for name in names] == before
    assert list(json.loads((rig.home / ".claude.json").read_text())["mcpServers"]) == ["theirs"]
