"""Plans and applies the changes that `init` makes to agents' files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from claude_memory.delivery.channels import Channel, record_channel
from claude_memory.errors import UserError
from claude_memory.files.disk import replace_file, up_from
from claude_memory.install.agent_config import AgentConfig
from claude_memory.install.config_entries import ConfigEntry, ServerEntry
from claude_memory.install.config_files.document import ConfigFile, contents
from claude_memory.install.journal import InstalledEntry, InstallJournal
from claude_memory.install.launch import Launch


@dataclass(frozen=True)
class ConnectOptions:
    """The user's choices for `init`: which agents, in what scope, and with which extras."""

    agents: list[AgentConfig]
    project: str | None = None
    hooks: frozenset[str] = frozenset()
    """The names of the agents that are to get hooks."""
    skill: bool = False
    on_demand: bool = False


class FileChange(NamedTuple):
    """A file that a plan changes, with the labels of the entries concerned."""

    path: str
    labels: list[str]


@dataclass
class ConnectPlan:
    """The entries that `init` will add to agents' files. Nothing is written until `apply`.

    Constructing a plan reads the files, and raises UserError if any of them cannot be changed.
    """

    options: ConnectOptions
    launch: Launch
    journal: InstallJournal
    changes: list[FileChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._placed = [item for agent in self.options.agents for item in self._wanted(agent)]
        for path, entries in by_file(self._placed).items():
            document = ConfigFile.read(path)
            if missing := [entry.label for entry in entries if not entry.is_in(document)]:
                with_entries(document, entries).encode()
                require_writable(path)
                self.changes.append(FileChange(path, missing))

    @property
    def connected(self) -> list[AgentConfig]:
        """The chosen agents, less those whose settings are left alone."""
        names = {item.agent for item in self._placed}
        return [agent for agent in self.options.agents if agent.name in names]

    def has_hooks(self, agent: AgentConfig) -> bool:
        """Whether the agent will have a session-start hook, from this plan or from before."""
        if agent.hook_ban(self.options.project):
            return False
        if agent.name in self.options.hooks and agent.events:
            return True
        scopes = {None, self.options.project}
        starts = (hook for scope in scopes for hook in agent.hooks(self.launch, scope)[:1])
        return any(hook.found_in(ConfigFile.read(hook.path)) for hook in starts)

    def apply(self) -> None:
        for path, entries in by_file(self._placed).items():
            self._write(path, entries)
        for agent in self.connected:
            channel: Channel = "hook" if self.has_hooks(agent) else "instructions"
            record_channel(self.journal.data, agent.name, channel, self.options.project)

    def _write(self, path: str, entries: list[ConfigEntry]) -> None:
        """Add entries to a file. The journal is saved first, for `uninstall` after a crash."""
        saved = contents(path)
        changed = with_entries(ConfigFile.of(path, saved), entries).encode() != saved
        if changed or path not in self.journal.originals:
            self.journal.remember_original(path, saved)
        self.journal.note([item for item in self._placed if item.entry.path == path])
        self.journal.save()
        if changed:  # Read once more: a running client may just have written to it.
            edited = with_entries(ConfigFile.read(path), entries)
            replace_file(path, edited.encode(), 0o666 if self.options.project else 0o600)

    def _wanted(self, agent: AgentConfig) -> list[InstalledEntry]:
        options, project = self.options, self.options.project
        if agent.has_plugin(project):
            self.notes.append(f"{agent.title} has the plugin, so its settings are left alone.")
            return []
        if reason := agent.why_left_alone(self.launch, project):
            self.notes.append(f"{agent.title} is not connected: {reason}.")
            return []
        entries: list[ConfigEntry] = [
            agent.server(self.launch, project, on_demand=options.on_demand),
        ]
        hooks = agent.hooks(self.launch, project)
        if agent.name in options.hooks or self.journal.has(agent.name, project, "hook"):
            entries += hooks
            if ban := agent.hook_ban(project):
                self.notes.append(f"{ban}, so {agent.title} will run no hook.")
        else:
            entries += [h for h in hooks if h.is_another_profiles(ConfigFile.read(h.path))]
        if ban := agent.server_ban(project):
            self.notes.append(f"{agent.title} will not connect: {ban}.")
        skills = agent.extras(project) if options.skill else []
        for extra in (*agent.companions(self.launch, project), *skills):
            if isinstance(extra, ServerEntry) or ConfigFile.read(extra.path).text in (
                "",
                extra.text,
            ):
                entries.append(extra)
            else:
                self.notes.append(f"{extra.path} exists already, and is left alone.")
        return [InstalledEntry(agent.name, project, entry) for entry in entries]


def by_file(placed: Iterable[InstalledEntry]) -> dict[str, list[ConfigEntry]]:
    files: dict[str, list[ConfigEntry]] = {}
    for item in placed:
        files.setdefault(item.entry.path, []).append(item.entry)
    return files


def with_entries(document: ConfigFile, entries: Iterable[ConfigEntry]) -> ConfigFile:
    for entry in entries:
        document = entry.add_to(document)
    return document


def require_writable(path: str) -> None:
    target = os.path.realpath(path)
    existing = [place for place in up_from(target) if os.path.exists(place)]
    for place in existing[: 2 if os.path.exists(target) else 1]:
        if not os.access(place, os.W_OK):
            raise UserError(f"{path} cannot be changed: {place} is read-only")
