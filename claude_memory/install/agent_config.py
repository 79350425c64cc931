"""`AgentConfig`: how an agent is detected, and the entries that connect it."""

import json
import os
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from claude_memory.agents import Agent
from claude_memory.client.roots import EDITORS
from claude_memory.errors import UserError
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
_PI_EXTENSION = Path(__file__).with_name("pi_extension.js")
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


class HookSwitch(NamedTuple):
    """The setting that turns all of an agent's hooks off, and the value that does so."""

    keys: tuple[str, ...]
    off: bool


@dataclass(frozen=True)
class AgentConfig:
    """How to detect one agent, and the entries that `init` writes to connect it."""

    agent: Agent
    user_files: ConfigFiles
    """Absolute, or relative to `folder`."""
    project_files: ConfigFiles
    """Empty if the agent takes no server from a repository."""
    table: str
    """The key that holds the servers."""
    shape: Callable[[str, list[str], dict[str, str]], Json]
    """Builds the agent's form of a server entry from a program, arguments and environment."""
    events: tuple[str, ...] = ()
    hook_timeout: int = HOOK_SECONDS
    hook_switch: HookSwitch | None = None
    second_copy: tuple[str, str] | None = None
    """The folder of the agent's editor extension, and the file there that lists its own servers."""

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
        own_files = [self.folder, self.agent.home.path(), self.files(None).servers]
        own_files += self.second_copy[:1] if self.second_copy else ()
        return any(map(os.path.exists, own_files)) or any(map(shutil.which, self.commands))

    def files(self, project: str | None) -> ConfigFiles:
        names = self.project_files if project else self.user_files
        return ConfigFiles(*(name and os.path.join(project or self.folder, name) for name in names))

    def server(
        self, launch: Launch, project: str | None, *, on_demand: bool = False
    ) -> ServerEntry:
        arguments = launch.server_arguments(self.name)
        if project and self.name in EDITORS:
            arguments += ["--project", project]
        value = self.shape(launch.program, arguments, launch.env)
        if self.name == "claude_code":
            # Else it does not wait for a service that must start first, and misses the brief.
            value["alwaysLoad"] = on_demand
        return ServerEntry(self.files(project).servers, self.table, value)

    def companions(self, launch: Launch, project: str | None) -> list[ServerEntry | FileEntry]:
        """What the agent needs besides `server`."""
        if self.name == "pi":
            path = f"{os.path.dirname(self.files(project).servers)}/extensions/{NAME}.js"
            return [FileEntry(path, "extension for the brief", _PI_EXTENSION.read_text("utf-8"))]
        if self.second_copy and not project and os.path.isdir(self.second_copy[0]):
            return [replace(self.server(launch, None), path=os.path.join(*self.second_copy))]
        return []

    def why_left_alone(self, launch: Launch, project: str | None) -> str | None:
        """Why `init` cannot register the server, if that is no fault of the agent's files."""
        if project and not self.project_files.servers:
            return "it takes no MCP server from a repository, so leave out --project"
        if self.name == "openclaw":
            server = self.server(launch, None)
            try:
                ConfigFile.read(server.path).get(())
            except UserError as error:  # It allows all of JSON5, and we edit JSON with comments.
                value = shlex.quote(json.dumps(server.value))
                return f"{error}. If that is JSON5, run `openclaw mcp set {NAME} {value}`"
        return None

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

    def hook_ban(self, project: str | None) -> str | None:
        """Why the agent will run no hook. A project's setting overrides the user's."""
        if not (switch := self.hook_switch):
            return None
        for scope in dict.fromkeys((project, None)):
            value = ConfigFile.read(path := self.files(scope).hooks).get(switch.keys)
            if value is not None:
                ban = f"{'.'.join(switch.keys)} is {json.dumps(value)} in {path}"
                return ban if bool(value) == switch.off else None
        return None

    def server_ban(self, project: str | None) -> str | None:
        """Why the agent will not start the server, although it is registered."""
        for scope in dict.fromkeys((project, None)) if self.name in ("gemini", "qwen") else ():
            lists = ConfigFile.read(path := self.files(scope).servers).get(("mcp",))
            allowed, excluded = (items(table(lists).get(key)) for key in ("allowed", "excluded"))
            if NAME in excluded or (allowed and NAME not in allowed):
                return f"mcp.allowed or mcp.excluded in {path} shuts {NAME} out"
        return None
