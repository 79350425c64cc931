"""The rig itself: what it hides, and that each client reaches the scripted model."""

import os
import pwd

import pytest

from tests.real_agents.model import Call

pytestmark = pytest.mark.clients


def test_the_only_network_interface_is_loopback(rig):
    rows = rig.run("cat", "/proc/net/dev").splitlines()[2:]
    assert [row.split(":")[0].strip() for row in rows] == ["lo"]


def test_the_machines_home_is_covered(rig):
    mounts = [line.split()[1:3] for line in rig.run("cat", "/proc/mounts").splitlines()]
    assert [pwd.getpwuid(os.getuid()).pw_dir, "tmpfs"] in mounts


@pytest.mark.parametrize("client", ["claude -p", "codex exec", "gemini -p"])
def test_a_client_prints_the_scripted_answer(rig, client):
    rig.model.on("Ping", "Pong from the script.")
    assert "Pong from the script." in rig.run(*client.split(), "Ping")


def test_an_interactive_client_runs_a_scripted_tool_call(rig):
    rig.write(rig.project / "notes.txt", "Contents of the notes")
    rig.model.on("Ping", Call("Read", {"file_path": str(rig.project / "notes.txt")}), "Pong.")
    terminal = rig.terminal("claude")
    terminal.expect("❯")
    terminal.enter("Ping")
    terminal.expect("Pong.")
    assert "Contents of the notes" in rig.model.turns("Ping")[-1].text
