"""The hooks that speak in the middle of a conversation, with the real Claude Code."""

import pytest

from claude_memory.delivery.reminders import EXTRACTION_REQUEST
from tests.real_agents.model import Call
from tests.support.product import wait_for
from tests.support.transcript import Transcript

pytestmark = pytest.mark.clients

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd")


@pytest.fixture
def hooked(rig):
    hooks = {
        name: [{"hooks": [{"type": "command", "command": "claude-memory hook"}]}] for name in EVENTS
    }
    rig.write(".claude/settings.json", {"hooks": hooks, "permissions": {"defaultMode": "default"}})
    rig.write(
        "memory/config.toml",
        "[hooks]\non_prompt = true\non_file_read = true\nextract_on_stop = true",
    )
    rig.terminal("claude-memory", "serve")
    wait_for((rig.home / "memory" / "service.sock").exists)
    return rig


def test_a_resumed_conversation_holds_a_fact_once(hooked):
    hooked.run("claude-memory", "remember", "We use PostgreSQL.")
    hooked.run("claude", "-p", "First ping")
    hooked.run("claude-memory", "remember", "We deploy on Heroku.")
    hooked.run("claude", "-p", "Second ping", "--continue")
    sent = hooked.model.turns("Second ping")[-1].text
    assert sent.count("PostgreSQL") == 1
    assert sent.count("Heroku") == 1


def test_reading_a_file_brings_its_history(hooked):
    Transcript(hooked.home, hooked.project).say("Look around.").say("Fix the rounding.").edit(
        "cart.py"
    ).say("Thanks.")
    hooked.write(hooked.project / "cart.py", "total = 1")
    hooked.run("claude-memory", "ingest")
    hooked.model.on("Ping", Call("Read", {"file_path": str(hooked.project / "cart.py")}), "Pong.")
    hooked.run("claude", "-p", "Ping")
    assert "Earlier changes to cart.py" in hooked.model.turns("Ping")[-1].text


def test_stop_asks_for_an_extraction_once(hooked):
    turn = "From now on, always run the linter first."

    def once_captured(request):
        """The hook waits only briefly for capture, which is slow while the service starts."""
        wait_for(lambda: "batch.stored" in (hooked.home / "memory/logs/service.jsonl").read_text())
        return "Noted."

    hooked.model.on(turn, once_captured, "Stored.", "Done twice.")
    terminal = hooked.terminal("claude")
    terminal.expect("❯")
    terminal.enter(turn)
    terminal.expect("Stored.")
    terminal.enter("Thanks")
    terminal.expect("Done twice.")
    last = hooked.model.turns("Thanks")[-1].text
    assert last.count(EXTRACTION_REQUEST) == 1
