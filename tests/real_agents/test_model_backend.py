"""The `claude` back end, with the real Claude Code."""

import json

import pytest

from tests.real_agents.model import Call
from tests.support.model_server import adding, strictly
from tests.support.transcript import Transcript

pytestmark = pytest.mark.clients

QUOTE = "our kiosks have no camera"
ANSWER = adding(QUOTE, "The kiosks have no camera.")


def prepare(rig, turn, settings='api_key_env = "ANTHROPIC_API_KEY"'):
    rig.write("memory/config.toml", f'[model]\nbackend = "claude"\nsummaries = false\n{settings}')
    transcript = Transcript(rig.home, rig.project).say(turn)
    rig.run("claude-memory", "ingest")
    return transcript


def test_the_claude_backend_distills_with_all_else_off_and_leaves_no_transcript(rig):
    rig.write("diary.txt", "Contents of the diary")
    rig.write(".claude/CLAUDE.md", "Contents of the instructions")
    hook = [{"hooks": [{"type": "command", "command": f"touch {rig.home}/hook-ran"}]}]
    rig.write(".claude/settings.json", {"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}})
    rig.run("claude", "mcp", "add", "-s", "user", "probe", "--", "touch", rig.home / "mcp-ran")
    transcript = prepare(rig, f"drop the upload in @{rig.home}/diary.txt , {QUOTE}")
    rig.model.on(QUOTE, lambda request: Call("StructuredOutput", strictly(ANSWER, request)))

    result = json.loads(rig.run("claude-memory", "distill", "--json"))

    assert result["facts"] == 1
    assert result["tokens"] == 110
    assert "The kiosks have no camera." in rig.run("claude-memory", "facts")
    [request] = rig.model.requests
    assert [tool["name"] for tool in request.body["tools"]] == ["StructuredOutput"]
    assert "Contents of the" not in request.text
    assert not list(rig.home.glob("*-ran"))
    files = (p for p in rig.home.rglob("*") if p.is_file() and "memory" not in p.parts)
    written = (path for path in files if not path.is_symlink())
    assert [path for path in written if QUOTE.encode() in path.read_bytes()] == [transcript.path]


def test_without_a_login_the_backend_pauses_and_uses_no_key_from_the_environment(rig):
    prepare(rig, QUOTE, settings="")
    done = rig.attempt("claude-memory", "distill")

    assert done.returncode == 1
    assert "not logged in" in done.stderr
    assert not rig.model.requests
    assert "not logged in" in rig.attempt("claude-memory", "status").stdout


def test_a_reply_in_prose_parks_its_request(rig):
    prepare(rig, QUOTE)
    result = json.loads(rig.attempt("claude-memory", "distill", "--json").stdout)

    assert result["turns"] == 0
    assert result["parked"] == 1
    assert result["tokens"] == 110 * len(rig.model.requests)


@pytest.mark.parametrize(("status", "calls", "paused"), [(401, 1, True), (529, 3, False)])
def test_the_servers_status_decides_what_follows(rig, status, calls, paused):
    rig.model.fail_with(status)
    prepare(rig, QUOTE)
    result = json.loads(rig.attempt("claude-memory", "distill", "--json").stdout)

    assert f"HTTP {status}" in result["problem"]
    assert result["requests"] == calls
    assert result["tokens"] == 0
    assert result["waiting"] == 1
    assert ("paused" in rig.attempt("claude-memory", "status").stdout) is paused
