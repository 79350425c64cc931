"""The `claude` back end's child process. tests/real_agents runs it with the real client."""

import json
import os
import sys
from pathlib import Path

import pytest

from claude_memory.pipeline.llm import outcomes
from tests.support.model_server import adding
from tests.support.product import wait_for

pytestmark = pytest.mark.anyio

RECORD = """
import json, os, sys
seen = {"arguments": sys.argv, "env": dict(os.environ), "cwd": os.getcwd(), "in": sys.stdin.read()}
json.dump(seen, open(os.path.expanduser("~/seen.json"), "w"))
"""
RESULT = {
    "type": "result",
    "usage": {"input_tokens": 5, "cache_read_input_tokens": 700, "output_tokens": 50},
    "structured_output": adding("prices are integer cents"),
}


@pytest.fixture
def install(home, product, server, monkeypatch):
    """Puts a stand-in for the client where its installer does, and names it in the settings."""
    monkeypatch.setattr(outcomes, "FIRST_BACKOFF", 1)
    product.transcript().say("fix it, prices are integer cents")

    def put(code, **settings):
        program = home / ".local" / "bin" / "claude"
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!{sys.executable} -IS\n{code}")
        program.chmod(0o755)
        product.configure(
            server.config(**{"backend": "claude", "command": str(program)} | settings)
        )

    return put


def printing(result, status=0):
    return f"{RECORD}print({json.dumps(result)!r}); sys.exit({status})"


async def test_it_is_found_under_a_bare_path_and_isolated(home, install, ops, monkeypatch):
    install(printing(RESULT), command="")
    monkeypatch.setenv("PATH", str(home / "nothing"))
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "unnamed-key")
    result = await ops.distill()

    seen = json.loads((home / "seen.json").read_text())
    assert (result["facts"], result["tokens"]) == (1, 755)
    assert {"--safe-mode", "--no-session-persistence", "--tools", ""} < set(seen["arguments"])
    assert "integer cents" in seen.pop("in")
    assert "integer cents" not in str(seen)
    assert "unnamed-key" not in str(seen)
    assert not os.path.exists(seen["cwd"])


@pytest.mark.parametrize(
    ("named", "passed"),
    [("MY_KEY", "ANTHROPIC_API_KEY"), ("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")],
)
async def test_a_named_key_is_passed_on(home, install, ops, monkeypatch, named, passed):
    install(printing([{"type": "system"}, RESULT]), api_key_env=named)
    monkeypatch.setenv(named, "named-key")
    assert (await ops.distill())["facts"] == 1

    variables = json.loads((home / "seen.json").read_text())["env"]
    assert [name for name, value in variables.items() if value == "named-key"] == [passed]


@pytest.mark.parametrize(
    ("code", "problem", "requests"),
    [
        (
            printing({"is_error": True, "result": "Not logged in · Please run /login"}, 1),
            "/login",
            1,
        ),
        (printing({"is_error": True, "result": "cents", "api_error_status": 401}), "HTTP 401", 1),
        (printing({"is_error": True, "result": "cents", "api_error_status": 429}), "HTTP 429", 3),
        (printing({"is_error": True, "result": "You've hit your limit"}, 1), "usage limit", 3),
        (printing({"result": "It is about cents. Please run /login."}), "one JSON object", 3),
        ("raise SystemExit(\"error: unknown option '--safe-mode'\")", "too old", 1),
        ("raise SystemExit('crashed on cents')", "status 1", 3),
    ],
    ids=["no login", "bad key", "busy", "plan limit", "prose", "old client", "crash"],
)
async def test_a_failure_is_named_and_quotes_nothing(install, ops, code, problem, requests):
    install(code)
    result = await ops.distill()
    assert problem in result["problem"]
    assert "cents" not in result["problem"]
    assert (result["requests"], result["turns"]) == (requests, 0)


async def test_a_missing_client_is_named(home, install, ops):
    install("", command=str(home / "nothing"))
    assert "model.command" in (await ops.distill())["problem"]


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_a_child_that_hangs_is_ended_with_its_own_children(home, install, ops, monkeypatch):
    hang = "import os, time\nos.fork()\nopen(f'{os.environ[\"HOME\"]}/{os.getpid()}.pid', 'w')"
    install(f"{hang}\ntime.sleep(60)", timeout_seconds=2)
    monkeypatch.setattr(outcomes, "FIRST_BACKOFF", 60_000)
    assert "timeout_seconds" in (await ops.distill())["problem"]

    pids = [int(path.stem) for path in home.glob("*.pid")]
    assert len(pids) == 2
    wait_for(lambda: not any(map(is_running, pids)))
    for pid in pids:
        with pytest.raises(ChildProcessError):
            os.waitpid(pid, os.WNOHANG)
