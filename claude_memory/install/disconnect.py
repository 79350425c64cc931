"""Takes out of the agents' files what `init` put in."""

import os
from collections.abc import Iterator
from contextlib import suppress

from claude_memory.delivery.channels import record_channel
from claude_memory.errors import UserError
from claude_memory.files.disk import replace_file
from claude_memory.install.agent_configs import known_agents
from claude_memory.install.config_entries import Entry
from claude_memory.install.config_files.document import Document, contents
from claude_memory.install.connect import Change, by_file, require_writable, with_entries
from claude_memory.install.journal import Ledger, Placed
from claude_memory.install.launch import Launch


class Disconnection:
    def __init__(self, launch: Launch, ledger: Ledger) -> None:
        self._ledger = ledger
        recorded = {item.slot for item in ledger.placed}
        strays = [item for item in _strays(launch) if item.slot not in recorded]
        self._placed = [*ledger.placed, *strays]
        self.changes = [
            Change(path, [entry.label for entry in entries])
            for path, entries in by_file(self._placed).items()
            if os.path.exists(path)
        ]

    def apply(self) -> list[str]:
        """Returns a problem for each file that had to be left. A later run tries those again."""
        problems = []
        for path, entries in by_file(self._placed).items():
            try:
                self._clean(path, entries)
            except UserError as error:
                problems.append(str(error))
            else:
                self._ledger.forget(path)
        for agent, project in {(item.agent, item.project) for item in self._placed}:
            record_channel(self._ledger.data, agent, None, project)
        for folder in self._ledger.folders:
            if os.path.isdir(folder) and not os.listdir(folder):
                os.rmdir(folder)
        self._ledger.save()
        return problems

    def _clean(self, path: str, entries: list[Entry]) -> None:
        if (saved := contents(path)) is None:
            return
        before = self._ledger.original(path)
        cleaned = _without(Document.of(path, saved), Document.of(path, before), entries)
        if cleaned.encode() == saved:
            return
        require_writable(path)
        self._ledger.back_up(path, saved)
        is_empty = "".join(cleaned.text.split()) in ("", "{}")
        if is_empty and before is None and (path in self._ledger.originals or not cleaned.text):
            os.unlink(os.path.realpath(path))
        else:
            replace_file(path, cleaned.encode())


def _without(document: Document, original: Document, entries: list[Entry]) -> Document:
    was_clean = not any(entry.is_in(original) for entry in entries)
    if was_clean and with_entries(original, entries) == document:
        return original
    for entry in reversed(entries):
        document = entry.take_from(document, original)
    return document


def _strays(launch: Launch) -> Iterator[Placed]:
    """Entries just as this profile's `init` writes them, for when its ledger has been deleted."""
    for agent in known_agents():
        servers = [agent.server(launch, None, on_demand=choice) for choice in (False, True)]
        candidates: list[Entry] = [*servers, *agent.hooks(launch, None)]
        found = {}
        for entry in candidates:
            with suppress(UserError):  # A file that cannot be read, and that no record names.
                if entry.is_in(Document.read(entry.path)):
                    found[entry.label] = Placed(agent.name, None, entry)
        yield from found.values()
        for extra in agent.extras(None) if found else []:  # These name no profile themselves.
            if extra.is_in(Document.read(extra.path)):
                yield Placed(agent.name, None, extra)
