"""Real clients on the loopback port, set up as docs/web.md says."""

import json
import subprocess

import pytest

from tests.real_agents.model import Call
from tests.support.web_client import Site

pytestmark = pytest.mark.clients

TASK = "Look it up"
QUERY = {"query": "which database do we use?"}


@pytest.fixture
def site(rig):
    rig.run("claude-memory", "remember", "We use PostgreSQL 16")
    command = rig.sandbox.command("claude-memory", "ui", "--no-open")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        yield Site(ui.stdout.readline())
        ui.terminate()


def add(rig, site, client):
    header = f"Authorization: Bearer {site.token}"
    rig.run(client, "mcp", "add", "-t", "http", "memory", f"{site.origin}/mcp", "-H", header)


def test_claude_code_names_its_project_by_roots(rig, site):
    add(rig, site, "claude")
    rig.model.on(TASK, Call("mcp__memory__memory_recall", QUERY))
    rig.run("claude", "-p", TASK, "--allowedTools", "mcp__memory")
    assert "PostgreSQL 16" in json.dumps(rig.model.turns(TASK)[-1].body["messages"][1:])


def test_gemini_names_its_project_by_roots(rig, site):
    add(rig, site, "gemini")
    rig.model.on(TASK, Call("mcp_memory_memory_recall", QUERY))
    rig.run("gemini", "--yolo", "-p", TASK)
    assert "PostgreSQL 16" in json.dumps(rig.model.turns(TASK)[-1].body["contents"][-1])


def test_codex_names_its_project_by_header(rig, site):
    settings = f"""{(rig.home / ".codex/config.toml").read_text()}
[mcp_servers.memory]
url = "{site.origin}/mcp"
required = true
http_headers = {{ Authorization = "Bearer {site.token}", X-Memory-Project = "{rig.project}" }}
"""
    rig.write(".codex/config.toml", settings)
    script = f"text(await tools.mcp__memory__memory_recall({json.dumps(QUERY)}));"
    rig.model.on(TASK, Call("exec", script))
    rig.run("codex", "exec", TASK)
    assert "PostgreSQL 16" in json.dumps(rig.model.turns(TASK)[-1].body["input"][-1])
