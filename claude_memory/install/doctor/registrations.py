"""Checks of each agent's registration and hooks."""

import os
import shlex
import shutil
from collections.abc import Iterator

from claude_memory.delivery.channels import PLUGIN, channel_of
from claude_memory.errors import UserError
from claude_memory.files.disk import checkout_of
from claude_memory.install.agent_config import PLUGIN_LAUNCHER, AgentConfig
from claude_memory.install.agent_configs import agent_configs
from claude_memory.install.config_entries import environment_of, profile_of
from claude_memory.install.config_files.document import ConfigFile
from claude_memory.install.doctor.check import Check
from claude_memory.install.doctor.handshake import count_tools
from claude_memory.install.journal import InstallJournal
from claude_memory.install.launch import Launch
from claude_memory.paths import HOME_VARIABLE, NAME
from claude_memory.records.text import Json
from claude_memory.settings import Settings


def agents(settings: Settings, folder: str) -> Iterator[Check]:
    launch, journal = Launch.current(), InstallJournal.load(settings.data)
    recorded = {item.agent for item in journal.placed}
    found = [agent for agent in agent_configs() if agent.is_installed() or agent.name in recorded]
    unconnected, connected = [], False
    for agent in found:
        try:
            checks = list(_Examination(agent, launch, journal, folder).checks())
        except UserError as error:
            checks = [Check(agent.name, "fail", str(error), "mend that file")]
        connected |= bool(checks)
        unconnected += [] if checks else [agent]
        yield from checks
    for agent in unconnected:
        fix = f"run `claude-memory init --agent {agent.name}`"
        # Once any agent has been connected, leaving one out may have been a choice.
        yield Check(agent.name, "warn" if connected or recorded else "fail", "not connected", fix)
    if not found:
        yield Check("agents", "warn", "none was found", "run `claude-memory init --agent NAME`")


class _Examination:
    """Of one agent, as it would start in `folder`. It finds nothing if that was never connected."""

    def __init__(
        self, agent: AgentConfig, launch: Launch, journal: InstallJournal, folder: str
    ) -> None:
        self._agent, self._launch, self._journal, self._folder = agent, launch, journal, folder
        self._project = (
            checkout_of(os.path.realpath(folder)) if agent.project_files.servers else None
        )
        self._scopes = list(dict.fromkeys((self._project, None)))

    def checks(self) -> Iterator[Check]:
        if self._agent.has_plugin(self._project):
            yield self._plugin()
            return
        if reason := self._agent.why_left_alone(self._launch, None):
            yield Check(self._agent.name, "warn", "not connected", reason)
            return
        if server := self._server():
            yield server
        if hooks := self._hooks():
            yield hooks

    def _registration(self) -> tuple[Json, str | None] | None:
        for scope in self._scopes:
            entry = self._agent.server(self._launch, scope)
            if found := entry.found_in(ConfigFile.read(entry.path)):
                return found, scope
        return None

    def _plugin(self) -> Check:
        if self._registration():
            detail = "both the plugin and `init` connect it, so facts arrive twice"
            fix = "run `claude-memory uninstall`, then `claude-memory init`, which sees the plugin"
            return Check(self._agent.name, "fail", detail, fix)
        command = ["/bin/sh", str(PLUGIN_LAUNCHER), *self._launch.server_arguments(PLUGIN)]
        fix = f"put {NAME} on the PATH; if it is, `claude-memory serve` shows what is wrong"
        return self._handshake(command, self._launch.env, "the plugin", fix)

    def _server(self) -> Check | None:
        name = self._agent.name
        if not (registration := self._registration()):
            for scope in self._recorded("server"):
                detail = f"the MCP server is gone from {self._agent.files(scope).servers}"
                return Check(name, "fail", detail, self._fix(scope))
            return None
        found, scope = registration
        path = self._agent.files(scope).servers
        command, ours = _command_of(found), self._agent.server(self._launch, scope).value
        as_written = (command, environment_of(found)) == (_command_of(ours), environment_of(ours))
        # A repository's file may come from anyone, so only our own command is run from there.
        if not command or (scope and not as_written):
            return Check(name, "fail", f"{path} does not start this program", self._fix(scope))
        if profile_of(found) != self._launch.env.get(HOME_VARIABLE):
            return Check(name, "fail", f"{path} names another profile", self._fix(scope))
        if ban := self._agent.server_ban(self._project):
            return Check(name, "fail", ban, f"allow {NAME} there")
        for entry in self._agent.companions(self._launch, scope):
            if entry.add_to(document := ConfigFile.read(entry.path)) != document:
                detail = f"the {entry.label} in {entry.path} is missing or out of date"
                return Check(name, "warn", detail, self._fix(scope))
        fix = "run `claude-memory serve`, which shows why" if as_written else self._fix(scope)
        return self._handshake(command, environment_of(found), path, fix)

    def _handshake(self, command: list[str], env: dict[str, str], where: str, fix: str) -> Check:
        try:
            tools = count_tools(command, env, self._folder)
        except UserError as error:
            return Check(self._agent.name, "fail", str(error), fix)
        return Check(self._agent.name, "ok", f"{tools} tools, through {where}")

    def _hooks(self) -> Check | None:
        name = f"{self._agent.name} hooks"
        for scope in self._scopes if self._agent.events else []:
            path, fix = self._agent.files(scope).hooks, self._fix(scope, "--hooks")
            document = ConfigFile.read(path)
            hooks = self._agent.hooks(self._launch, scope)
            found = {hook.event: hook.found_in(document) for hook in hooks}
            installed = {item.slot for item in self._journal.placed}
            absent = [hook for hook in hooks if not found[hook.event]]
            if missing := [hook.event for hook in absent if (path, hook.label) in installed]:
                return Check(name, "fail", f"gone from {path}: {', '.join(missing)}", fix)
            for handler in filter(None, found.values()):
                if not shutil.which(program := _program_in(handler["command"])):
                    return Check(name, "fail", f"{path} runs {program}, which is gone", fix)
            if any(found.values()):
                check = Check(name, "ok", f"in {path}")
                is_behind = absent or any(hook.is_outdated_in(document) for hook in hooks)
                if is_behind and scope in self._recorded("hook"):
                    detail = "set up by an earlier version: no fact comes with a command or error"
                    check = Check(name, "warn", detail, fix)
                return self._obstacle(name, document) or check
        return None

    def _obstacle(self, name: str, hooks: ConfigFile) -> Check | None:
        """What keeps installed hooks from running, which matters if they are to give the brief."""
        if channel_of(self._journal.data, self._agent.name, self._folder) != "hook":
            return None
        if ban := self._agent.hook_ban(self._project):
            return Check(name, "fail", ban, "remove that setting")
        if self._agent.name == "codex":
            trusted = ConfigFile.read(self._agent.files(None).servers).get(("hooks", "state")) or {}
            if not any(key.startswith(f"{hooks.path}:session_start:") for key in trusted):
                fix = "start `codex`, and trust the hooks when it asks"
                return Check(name, "warn", "not yet trusted, so Codex gets no brief", fix)
        return None

    def _recorded(self, kind: str) -> list[str | None]:
        return [s for s in self._scopes if self._journal.has(self._agent.name, s, kind)]

    def _fix(self, scope: str | None, *flags: str) -> str:
        options = ["--agent", self._agent.name, *flags, *(["--project"] if scope else [])]
        return f"run `claude-memory init {' '.join(options)}`"


def _command_of(server: Json) -> list[str]:
    parts = (server.get("command"), server.get("args"))
    return [str(w) for part in parts for w in (part if isinstance(part, list) else [part]) if w]


def _program_in(line: str) -> str:
    try:
        words = shlex.split(line)
        return os.path.expandvars(os.path.expanduser(words[words.index("hook") - 1]))
    except ValueError:
        return line
