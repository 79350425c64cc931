"""Putting entries into the agents' files and taking them out, without the command line."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from claude_memory.agents import AGENTS, application_folder
from claude_memory.delivery.channels import channel_of
from claude_memory.errors import UsageError, UserError
from claude_memory.install.agent_configs import agent_configs, choose_agents
from claude_memory.install.config_files.document import ConfigFile
from claude_memory.install.connect import ConnectOptions, ConnectPlan
from claude_memory.install.disconnect import DisconnectPlan
from claude_memory.install.journal import InstallJournal
from claude_memory.install.launch import Launch

EVERY_AGENT = list(AGENTS)
THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
THEIR_FILES = {
    ".claude.json": '{"theme":"dark","mcpServers":{"other":{"command":"x"}}}',
    ".claude/settings.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}, indent=4),
    ".codex/config.toml": '# mine\r\nmodel = "x"  # why\r\n[tui]\r\nmouse = true',
    ".gemini/settings.json": '\ufeff{\n\t// mine\n\t"mcpServers": { },\n}\n',
    ".cursor/mcp.json": "",
    ".hermes/config.yaml": "# mine\r\nmcp_servers:  # none yet\r\nmodel: x",
    ".openclaw/openclaw.json": '{"mcp": {"other": 1}}',
}


@pytest.fixture
def connect(home):
    def run(*names, hooks=False, program="/opt/bin/claude-memory", **wishes):
        hooked = frozenset(names if hooks else ())
        wanted = ConnectOptions(choose_agents(list(names)), hooks=hooked, **wishes)
        launch = Launch(program, Launch.current().env)
        connection = ConnectPlan(wanted, launch, InstallJournal.load(home / "memory"))
        connection.apply()
        return connection

    return run


@pytest.fixture
def disconnect(home):
    launch = Launch("/opt/bin/claude-memory", Launch.current().env)
    return lambda: DisconnectPlan(launch, InstallJournal.load(home / "memory")).apply()


def tree(home):
    paths = (path for path in home.rglob("*") if not path.is_relative_to(home / "memory"))
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in paths}


def edit_json(path, change):
    change(data := json.loads(path.read_text()))
    path.write_text(json.dumps(data, indent=2))


@pytest.mark.parametrize("files", [{}, THEIR_FILES], ids=["new", "used"])
@pytest.mark.parametrize("in_project", [False, True])
def test_disconnecting_restores_every_byte_of_the_agents_files(
    home, write, repository, connect, disconnect, files, in_project
):
    for name, text in files.items():
        write(name, text).chmod(0o640)
    before, project = tree(home), str(repository) if in_project else None
    connect(*EVERY_AGENT, project=project)
    connect(*EVERY_AGENT, project=project, hooks=True, skill=True)
    changed = {path for path, state in tree(home).items() if before.get(path) != state}
    assert {path.is_relative_to(repository) for path in changed} == {in_project}
    assert disconnect() == []
    assert tree(home) == before
    assert channel_of(home / "memory", "codex", str(repository)) is None


def test_a_second_run_writes_nothing_and_keeps_the_hooks(home, connect):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in home.rglob("*")}

    connect(*EVERY_AGENT, hooks=True)
    before = stamps()
    assert connect(*EVERY_AGENT).changes == []
    assert stamps() == before


def test_disconnecting_keeps_changes_made_since_connecting(home, write, connect, disconnect):
    state, hooks = write(".claude.json", "{}"), home / ".claude/settings.json"
    connect("claude_code", "codex", hooks=True)
    edit_json(state, lambda data: data.update(theme="light"))
    edit_json(hooks, lambda data: data["hooks"]["Stop"][0]["hooks"].extend(THEIR_HOOK["hooks"]))
    with (codex := home / ".codex/config.toml").open("a") as file:
        file.write("\n[mcp_servers.claude-memory.tools.x]\napprove = true\n\n[tui]\nmouse = true\n")
    assert connect("codex").changes == []
    disconnect()
    assert json.loads(state.read_text()) == {"theme": "light"}
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [THEIR_HOOK]}}
    assert tomllib.loads(codex.read_text()) == {"tui": {"mouse": True}}


def test_disconnecting_restores_the_entries_that_ours_replaced(write, connect, disconnect):
    by_hand = {"hooks": [{"type": "command", "command": "claude-memory hook"}]}
    theirs = {"mcpServers": {"claude-memory": {"url": "x"}}, "hooks": {"SessionStart": [by_hand]}}
    path = write(".gemini/settings.json", json.dumps(theirs))
    connect("gemini", hooks=True)
    ours = json.loads(path.read_text())
    assert "url" not in ours["mcpServers"]["claude-memory"]
    assert len(ours["hooks"]["SessionStart"]) == 1
    edit_json(path, lambda data: data.update(theme="light"))
    disconnect()
    assert json.loads(path.read_text()) == theirs | {"theme": "light"}


def test_a_moved_program_replaces_its_old_entries(home, connect, disconnect):
    connect("gemini", hooks=True, program="/old/claude-memory")
    connect("gemini")
    text = (home / ".gemini/settings.json").read_text()
    assert "/old/" not in text
    assert text.count("/opt/bin/claude-memory") == 6
    disconnect()
    assert tree(home) == {}


@pytest.mark.parametrize("set_up_again", [False, True])
def test_entries_are_found_after_the_data_is_deleted(
    home, write, connect, disconnect, set_up_again
):
    path = write(".gemini/settings.json", '{"theme": "dark"}')
    connect("gemini", hooks=True)
    shutil.rmtree(home / "memory")
    if set_up_again:
        connect("gemini", hooks=True)
    disconnect()
    assert path.read_text() == '{"theme": "dark"}'


def test_entries_that_another_profile_took_over_stay(home, connect, disconnect):
    connect("gemini", hooks=True)
    other = Launch("/opt/bin/claude-memory", {"CLAUDE_MEMORY_HOME": f"{home}/memory/other"})
    wishes = ConnectOptions(choose_agents(["gemini"]), hooks=frozenset(["gemini"]))
    ConnectPlan(wishes, other, InstallJournal.load(home / "memory/other")).apply()
    theirs = tree(home)
    disconnect()
    assert tree(home) == theirs


def test_a_link_stays_a_link_and_the_backup_is_private(home, write, connect):
    target = write("dotfiles/claude.json", '{"theme": "dark"}')
    (link := home / ".claude.json").symlink_to(target)
    connect("claude_code")
    assert link.is_symlink()
    assert "serve-mcp" in target.read_text()
    [backup] = (home / "memory/setup/backups").iterdir()
    assert backup.read_text() == '{"theme": "dark"}'
    assert backup.stat().st_mode & 0o777 == 0o600


def test_one_bad_file_stops_all_changes(home, write, connect):
    write(".gemini/settings.json", "{oops")
    before = tree(home)
    with pytest.raises(UserError, match=r"settings\.json is not valid JSON"):
        connect("claude_code", "gemini")
    assert tree(home) == before


def test_a_file_that_broke_later_is_cleaned_once_it_is_mended(home, connect, disconnect):
    connect("claude_code", "gemini")
    sound = (path := home / ".gemini/settings.json").read_text()
    path.write_text(sound + "oops")
    [problem] = disconnect()
    assert str(path) in problem
    assert not (home / ".claude.json").exists()
    path.write_text(sound)
    assert disconnect() == []
    assert tree(home) == {}


def test_each_agent_gets_the_brief_through_one_channel(home, connect):
    connect("claude_code", "cursor", hooks=True)
    connect("codex")
    channels = [channel_of(home / "memory", a, "/x") for a in ("claude_code", "cursor", "codex")]
    assert channels == ["hook", "instructions", "instructions"]


def test_the_plugin_and_a_skill_of_theirs_are_left_alone(home, write, connect):
    skill = write(".claude/skills/memory/SKILL.md", "mine")
    assert "exists already" in connect("claude_code", skill=True).notes[0]
    assert skill.read_text() == "mine"
    write(".claude/settings.json", '{"enabledPlugins": {"agent-memory@agent-memory": true}}')
    assert connect("claude_code", hooks=True).changes == []


def test_folder_variables_decide_the_files_and_are_carried(home, monkeypatch, connect):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/work")
    monkeypatch.setenv("CODEX_HOME", "codex here")
    connect("claude_code", "codex")
    assert "serve-mcp" in (home / "work/.claude.json").read_text()
    codex = tomllib.loads((home / "codex here/config.toml").read_text())
    assert codex["mcp_servers"]["claude-memory"]["env"] == {
        "CLAUDE_MEMORY_HOME": f"{home}/memory",
        "CLAUDE_CONFIG_DIR": f"{home}/work",
        "CODEX_HOME": f"{home}/codex here",
    }


def test_a_hook_runs_from_an_odd_path_and_is_silent_once_that_is_gone(write):
    program = write("it's $HOME/claude-memory", '#!/bin/sh\necho "$CODEX_HOME" "$@"\n')
    program.chmod(0o755)
    line = Launch(str(program), {"CODEX_HOME": "/a 'b'"}).hook_line("codex")

    def run():
        done = subprocess.run(["/bin/sh", "-c", line], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert run() == (0, "/a 'b' hook --agent codex\n")
    program.unlink()
    assert run() == (0, "")


def test_agents_are_found_by_folder_or_on_the_path(home, manager):
    (home / ".codex").mkdir()
    (manager.folder / "gemini").touch(0o755)
    assert [agent.name for agent in choose_agents([])] == ["codex", "gemini"]
    assert {agent.name for agent in agent_configs()} == set(EVERY_AGENT)
    with pytest.raises(UsageError, match="not 'emacs'"):
        choose_agents(["emacs"])


def test_variables_that_a_person_gave_the_server_stay(home, connect):
    connect("gemini")
    path = home / ".gemini/settings.json"
    edit_json(path, lambda data: data["mcpServers"]["claude-memory"]["env"].update(MY_KEY="abc"))
    assert connect("gemini").changes == []
    connect("gemini", program="/new/claude-memory")
    assert json.loads(path.read_text())["mcpServers"]["claude-memory"]["env"]["MY_KEY"] == "abc"


def test_a_profile_that_takes_the_server_takes_the_hooks(home, connect):
    connect("gemini", hooks=True)
    other = Launch("/opt/bin/claude-memory", {"CLAUDE_MEMORY_HOME": f"{home}/other"})
    ConnectPlan(
        ConnectOptions(choose_agents(["gemini"])), other, InstallJournal.load(home / "other")
    ).apply()
    assert f"{home}/memory" not in (home / ".gemini/settings.json").read_text()


def test_settings_that_would_keep_the_memory_out_are_named(home, write, connect):
    write(".claude/settings.json", '{"disableAllHooks": true}')
    write(".gemini/settings.json", '{"mcp": {"allowed": ["other"]}}')
    hooks, server = connect("claude_code", "gemini", hooks=True).notes
    assert "disableAllHooks" in hooks
    assert "mcp.allowed" in server
    assert channel_of(home / "memory", "claude_code", str(home)) == "instructions"


@pytest.mark.parametrize("theirs", [[], THEIR_HOOK["hooks"]])
def test_a_hook_that_saw_only_file_reads_is_widened_and_no_other(home, connect, theirs):
    connect("claude_code", hooks=True)
    path = home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    (group,) = settings["hooks"]["PostToolUse"]
    settings["hooks"]["PostToolUse"] = [{"matcher": "Read", "hooks": group["hooks"] + theirs}]
    path.write_text(json.dumps(settings))
    connect("claude_code")
    kept = [{"matcher": "Read", "hooks": theirs}] if theirs else []
    assert json.loads(path.read_text())["hooks"]["PostToolUse"] == [*kept, group]


def test_gemini_with_its_hooks_off_gets_the_brief_in_the_instructions(home, write, connect):
    write(".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
    [note] = connect("gemini", hooks=True).notes
    assert "hooksConfig.enabled is false" in note
    assert channel_of(home / "memory", "gemini", str(home)) == "instructions"


@pytest.mark.parametrize(
    ("name", "file", "table"),
    [
        ("pi", "mcp.json", ["mcpServers"]),
        ("antigravity", "mcp_config.json", ["mcpServers"]),
        ("copilot_chat", "mcp.json", ["servers"]),
        ("cline", "data/settings/cline_mcp_settings.json", ["mcpServers"]),
        ("roo", "settings/mcp_settings.json", ["mcpServers"]),
        ("kilo", "kilo.json", ["mcp"]),
        ("hermes", "config.yaml", ["mcp_servers"]),
        ("openclaw", "openclaw.json", ["mcp", "servers"]),
        ("qwen", "settings.json", ["mcpServers"]),
        ("kiro", "settings/mcp.json", ["mcpServers"]),
    ],
)
def test_the_server_is_registered_where_the_agent_looks(connect, name, file, table):
    connect(name)
    document = ConfigFile.read(f"{AGENTS[name].settings_folder()}/{file}")
    assert f"'serve-mcp', '--agent', '{name}'" in repr(document.get((*table, "claude-memory")))


def test_nested_and_yaml_entries_go_from_files_that_changed_since(write, connect, disconnect):
    hermes, claw = write(".hermes/config.yaml", "# mine\n"), write(".openclaw/openclaw.json", "{}")
    connect("hermes", "openclaw")
    hermes.write_text(hermes.read_text() + "# why\nmodel: x\n")
    edit_json(claw, lambda data: data.update(theme="light"))
    disconnect()
    assert hermes.read_text() == "# mine\n# why\nmodel: x\n"
    assert json.loads(claw.read_text()) == {"theme": "light"}


def test_clines_extension_is_found_and_connected_too(connect, disconnect):
    folder = Path(application_folder("Code/User/globalStorage/saoudrizwan.claude-dev").path())
    folder.mkdir(parents=True)
    assert "cline" in [agent.name for agent in connect().connected]
    assert "serve-mcp" in (folder / "settings/cline_mcp_settings.json").read_text()
    disconnect()
    assert list(folder.iterdir()) == []


def test_json5_in_openclaws_file_stops_no_other_agent(write, connect):
    write(".openclaw/openclaw.json", "{gateway: {mode: 'local'}}")
    plan = connect("openclaw", "qwen")
    assert [agent.name for agent in plan.connected] == ["qwen"]
    assert "openclaw mcp set claude-memory" in plan.notes[0]


def test_an_agent_without_settings_in_a_repository_is_named(repository, connect):
    plan = connect("hermes", project=str(repository))
    assert plan.changes == []
    assert "leave out --project" in plan.notes[0]
