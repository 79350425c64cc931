"""Plans and applies the removal of what `init` added to agents' files."""

import os
from collections.abc import Iterator
from contextlib import suppress

from claude_memory.delivery.channels import record_channel
from claude_memory.errors import UserError
from claude_memory.files.disk import replace_file
from claude_memory.install.agent_configs import agent_configs
from claude_memory.install.config_entries import ConfigEntry
from claude_memory.install.config_files.document import ConfigFile, contents
from claude_memory.install.connect import FileChange, by_file, require_writable, with_entries
from claude_memory.install.journal import InstalledEntry, InstallJournal
from claude_memory.install.launch import Launch


class DisconnectPlan:
    """The entries that `uninstall` will remove. Nothing is written until `apply`."""

    def __init__(self, launch: Launch, journal: InstallJournal) -> None:
        self._journal = journal
        recorded = {item.slot for item in journal.placed}
        unrecorded = [item for item in _detected_entries(launch) if item.slot not in recorded]
        self._placed = [*journal.placed, *unrecorded]
        self.changes = [
            FileChange(path, [entry.label for entry in entries])
            for path, entries in by_file(self._placed).items()
            if os.path.exists(path)
        ]

    def apply(self) -> list[str]:
        """Remove the entries. Returns a problem for each failed file, which a rerun retries."""
        problems = []
        for path, entries in by_file(self._placed).items():
            try:
                self._clean(path, entries)
            except UserError as error:
                problems.append(str(error))
            else:
                self._journal.forget(path)
        for agent, project in {(item.agent, item.project) for item in self._placed}:
            record_channel(self._journal.data, agent, None, project)
        for folder in self._journal.folders:
            if os.path.isdir(folder) and not os.listdir(folder):
                os.rmdir(folder)
        self._journal.save()
        return problems

    def _clean(self, path: str, entries: list[ConfigEntry]) -> None:
        if (saved := contents(path)) is None:
            return
        before = self._journal.original(path)
        cleaned = _without(ConfigFile.of(path, saved), ConfigFile.of(path, before), entries)
        if cleaned.encode() == saved:
            return
        require_writable(path)
        self._journal.back_up(path, saved)
        is_empty = "".join(cleaned.text.split()) in ("", "{}")
        if is_empty and before is None and (path in self._journal.originals or not cleaned.text):
            os.unlink(os.path.realpath(path))
        else:
            replace_file(path, cleaned.encode())


def _without(document: ConfigFile, original: ConfigFile, entries: list[ConfigEntry]) -> ConfigFile:
    was_clean = not any(entry.is_in(original) for entry in entries)
    if was_clean and with_entries(original, entries) == document:
        return original
    for entry in reversed(entries):
        document = entry.take_from(document, original)
    return document


def _detected_entries(launch: Launch) -> Iterator[InstalledEntry]:
    """The entries that match what this profile's `init` writes, in case its journal was deleted."""
    for agent in agent_configs():
        servers = [agent.server(launch, None, on_demand=choice) for choice in (False, True)]
        candidates: list[ConfigEntry] = [*servers, *agent.hooks(launch, None)]
        found = {}
        for entry in candidates:
            with suppress(UserError):  # A file that cannot be read, and that no record names.
                if entry.is_in(ConfigFile.read(entry.path)):
                    found[entry.label] = InstalledEntry(agent.name, None, entry)
        yield from found.values()
        # Files name no profile themselves.
        for extra in (*agent.companions(launch, None), *agent.extras(None)) if found else ():
            with suppress(UserError):
                if extra.is_in(ConfigFile.read(extra.path)):
                    yield InstalledEntry(agent.name, None, extra)
