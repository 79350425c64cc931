"""Each agent's configuration: its files, and the form of an MCP server and a hook in them."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from claude_memory.agents import AGENTS, CLAUDE_CODE_STATE, Agent, canonical_name
from claude_memory.errors import UsageError
from claude_memory.files.bundled import bundled_folder
from claude_memory.install.config_entries import FileEntry, HookEntry, ServerEntry
from claude_memory.install.config_files.document import ConfigFile
from claude_memory.install.launch import Launch
from claude_memory.paths import NAME
from claude_memory.records.text import Json
from claude_memory.watchers.json_values import items, table

PLUGIN_NAME = "agent-memory"
HOOK_SECONDS = 3

_PLUGIN = bundled_folder("plugin")
PLUGIN_LAUNCHER = _PLUGIN / "run.sh"
_LEARN_SKILL = {"memory-learn skill": "skills/memory-learn/SKILL.md"}
_EXTRAS = {
    "claude_code": {
        "/memory skill": "skills/memory/SKILL.md",
        "memory-aware output style": "output-styles/memory-aware.md",
        **_LEARN_SKILL,
    },
    **dict.fromkeys(("codex", "gemini", "cursor"), _LEARN_SKILL),
}
_MATCHERS = {
    "PostToolUse": "Read|Edit|Write|Bash|apply_patch",
    "PostToolUseFailure": "Bash",
    "AfterTool": "read_file|write_file|replace|run_shell_command",
    "Notification": "idle_prompt",
}


class ConfigFiles(NamedTuple):
    """The files in which an agent keeps its MCP servers and its hooks."""

    servers: str
    hooks: str = ""


@dataclass(frozen=True)
class AgentConfig:
    """How to detect one agent, and the entries that `init` writes to connect it."""

    agent: Agent
    user_files: ConfigFiles
    """Absolute, or relative to `folder`."""
    project_files: ConfigFiles
    table: str
    """The key that holds the servers."""
    shape: Callable[[str, list[str], dict[str, str]], Json]
    """Builds the agent's form of a server entry from a program, arguments and environment."""
    events: tuple[str, ...] = ()
    hook_timeout: int = HOOK_SECONDS

    @property
    def name(self) -> str:
        return self.agent.name

    @property
    def title(self) -> str:
        return self.agent.title

    @property
    def commands(self) -> tuple[str, ...]:
        return self.agent.commands

    @property
    def folder(self) -> str:
        return self.agent.settings_folder()

    def is_installed(self) -> bool:
        own_files = (self.folder, self.files(None).servers)
        return any(map(os.path.exists, own_files)) or any(map(shutil.which, self.commands))

    def files(self, project: str | None) -> ConfigFiles:
        names = self.project_files if project else self.user_files
        return ConfigFiles(*(name and os.path.join(project or self.folder, name) for name in names))

    def server(
        self, launch: Launch, project: str | None, *, on_demand: bool = False
    ) -> ServerEntry:
        value = self.shape(launch.program, launch.server_arguments(self.name), launch.env)
        if self.name == "claude_code":
            # Else it does not wait for a service that must start first, and misses the brief.
            value["alwaysLoad"] = on_demand
        return ServerEntry(self.files(project).servers, self.table, value)

    def hooks(self, launch: Launch, project: str | None) -> list[HookEntry]:
        line, path = launch.hook_line(self.name), self.files(project).hooks
        handler = {"type": "command", "command": line, "timeout": self.hook_timeout}
        return [HookEntry(path, event, _MATCHERS.get(event, ""), handler) for event in self.events]

    def extras(self, project: str | None) -> list[FileEntry]:
        """The plugin's skills and output style, as files to install without the plugin."""
        project_folder = os.path.dirname(self.project_files.hooks or self.project_files.servers)
        folder = os.path.join(project, project_folder) if project else self.folder
        return [
            FileEntry(f"{folder}/{name}", label, (_PLUGIN / name).read_text("utf-8"))
            for label, name in _EXTRAS.get(self.name, {}).items()
        ]

    def has_plugin(self, project: str | None) -> bool:
        if self.name != "claude_code":
            return False
        own = [f"{project}/.claude/settings.json", self.files(project).hooks] if project else []
        enabled: Json = {}
        for path in (self.files(None).hooks, *own):
            plugins = ConfigFile.read(path).get(("enabledPlugins",))
            enabled |= plugins if isinstance(plugins, dict) else {}
        return any(on and name.startswith(f"{PLUGIN_NAME}@") for name, on in enabled.items())

    def hooks_are_off(self, project: str | None) -> bool:
        paths = {self.files(scope).hooks for scope in (None, project)} if self.events else set()
        return any(ConfigFile.read(path).get(("disableAllHooks",)) for path in paths)

    def server_ban(self, project: str | None) -> str | None:
        """Why the agent will not start the server, although it is registered."""
        for scope in dict.fromkeys((project, None)) if self.name == "gemini" else ():
            lists = ConfigFile.read(path := self.files(scope).servers).get(("mcp",))
            allowed, excluded = (items(table(lists).get(key)) for key in ("allowed", "excluded"))
            if NAME in excluded or (allowed and NAME not in allowed):
                return f"mcp.allowed or mcp.excluded in {path} shuts {NAME} out"
        return None


def agent_configs() -> list[AgentConfig]:
    return [_claude_code(), _codex(), _gemini(), _copilot(), _cursor(), _opencode()]


def choose_agents(names: list[str]) -> list[AgentConfig]:
    """The agents with these names or, with no names, those that are installed."""
    agents = {agent.name: agent for agent in agent_configs()}
    wanted = dict.fromkeys(map(canonical_name, names))
    for name in wanted.keys() - agents.keys():
        raise UsageError(f"--agent takes {', '.join(agents)}, not {name!r}")
    installed = (agent for agent in agents.values() if agent.is_installed())
    return [agents[name] for name in wanted] or list(installed)


def _claude_code() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["claude_code"],
        user_files=ConfigFiles(CLAUDE_CODE_STATE.path(), "settings.json"),
        project_files=ConfigFiles(".mcp.json", ".claude/settings.local.json"),
        table="mcpServers",
        shape=lambda *parts: {"type": "stdio", **_stdio_server(*parts)},
        events=(
            "SessionStart",
            "UserPromptSubmit",
            "PostToolUse",
            "PostToolUseFailure",
            "Stop",
            "PreCompact",
            "SessionEnd",
            "Notification",
        ),
    )


def _codex() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["codex"],
        user_files=ConfigFiles("config.toml", "hooks.json"),
        project_files=ConfigFiles(".codex/config.toml", ".codex/hooks.json"),
        table="mcp_servers",
        shape=_stdio_server,
        events=(
            "SessionStart",
            "UserPromptSubmit",
            "PostToolUse",
            "Stop",
            "PreCompact",
            "SessionEnd",
        ),
    )


def _gemini() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["gemini"],
        user_files=ConfigFiles("settings.json", "settings.json"),
        project_files=ConfigFiles(".gemini/settings.json", ".gemini/settings.json"),
        table="mcpServers",
        shape=_stdio_server,
        # Not PreCompress, which fires before every call to the model.
        events=("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"),
        hook_timeout=HOOK_SECONDS * 1000,
    )


def _copilot() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["copilot"],
        user_files=ConfigFiles("mcp-config.json"),
        project_files=ConfigFiles(".github/mcp.json"),
        table="mcpServers",
        shape=lambda *parts: {"type": "local", **_stdio_server(*parts), "tools": ["*"]},
    )


def _cursor() -> AgentConfig:
    def shape(program: str, arguments: list[str], env: dict[str, str]) -> Json:
        # Cursor may start a server in the home folder, but it fills this variable in.
        here = ["--project", "${workspaceFolder}"]
        return {"type": "stdio", **_stdio_server(program, [*arguments, *here], env)}

    return AgentConfig(
        agent=AGENTS["cursor"],
        user_files=ConfigFiles("mcp.json"),
        project_files=ConfigFiles(".cursor/mcp.json"),
        table="mcpServers",
        shape=shape,
    )


def _opencode() -> AgentConfig:
    def shape(program: str, arguments: list[str], env: dict[str, str]) -> Json:
        return {"type": "local", "command": [program, *arguments], "environment": env}

    # It merges opencode.json with opencode.jsonc, so either file will do.
    return AgentConfig(
        agent=AGENTS["opencode"],
        user_files=ConfigFiles("opencode.json"),
        project_files=ConfigFiles("opencode.json"),
        table="mcp",
        shape=shape,
    )


def _stdio_server(program: str, arguments: list[str], env: dict[str, str]) -> Json:
    return {"command": program, "args": arguments, "env": env}
