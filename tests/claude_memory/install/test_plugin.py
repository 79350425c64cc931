import json
import subprocess

from claude_memory import __version__
from claude_memory.install.agent_config import PLUGIN_LAUNCHER, PLUGIN_NAME
from claude_memory.install.agent_configs import choose_agents
from claude_memory.install.launch import Launch
from tests.support.product import PROGRAM

PLUGIN = PLUGIN_LAUNCHER.parent


def test_the_plugin_has_the_packages_version_and_the_hooks_of_init():
    manifest = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())
    assert manifest["name"] == PLUGIN_NAME
    assert manifest["version"] == __version__
    events = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    hooks = choose_agents(["claude_code"])[0].hooks(Launch(PROGRAM, {}), None)
    matchers = {event: group.get("matcher", "") for event, [group] in events.items()}
    assert matchers == {hook.event: hook.matcher for hook in hooks}


def test_the_launcher_finds_the_program_where_uv_and_pipx_put_it(home):
    (folder := home / ".local/bin").mkdir(parents=True)
    (folder / "claude-memory").symlink_to(PROGRAM)
    command, env = ["/bin/sh", PLUGIN_LAUNCHER, "--version"], {"HOME": home, "PATH": "/nowhere"}
    assert __version__ in subprocess.check_output(command, env=env, text=True)
