"""Stores the records of a claude-memory export, in the projects that match its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message, Rewind, Title
from claude_memory.records.projects import GLOBAL
from claude_memory.records.tombstones import Pause, Tombstone
from claude_memory.store import provenance
from claude_memory.transfer.export_reader import ExportedClaim, ExportedMessage, ExportedProject
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.project_matching import EXCLUDED

R = TypeVar("R", Message, Claim)


class ExportImporter:
    """Passes an export's records to a `Merge`, with a method for each kind."""

    def __init__(self, merge: Merge) -> None:
        self._merge = merge
        self._matched = [GLOBAL]  # Our project for each of the file's, by its number there.
        self._holders = [GLOBAL]  # The same, after all merges.
        self._read_by_model: list[str] = []

    def projects(self, found: Iterable[ExportedProject]) -> None:
        exported, matcher = list(found), self._merge.matcher
        ids = {project.key: matcher.of_place(project.place) for project in exported}
        for project in exported:
            if project.merged_into and project.merged_into in ids:
                matcher.merge(ids[project.key], ids[project.merged_into])
        self._matched += ids.values()
        self._holders = list(map(matcher.current, self._matched))

    def tombstones(self, found: Iterable[Tombstone]) -> None:
        self._merge.add_tombstones(found)

    def pauses(self, found: Iterable[Pause]) -> None:
        self._merge.add_pauses(found)

    def messages(self, found: Iterable[ExportedMessage]) -> None:
        self._merge.add_messages(self._unpacked(found))

    def titles(self, found: Iterable[Title]) -> None:
        self._merge.add_titles(found)

    def rewinds(self, found: Iterable[Rewind]) -> None:
        self._merge.add_rewinds(found)

    def claims(self, found: Iterable[ExportedClaim]) -> None:
        self._merge.add_claims(self._in_our_project(*one) for one in found)

    def finish(self) -> None:
        self._merge.add_turns_read(self._read_by_model)

    def _unpacked(self, records: Iterable[ExportedMessage]) -> Iterator[Message]:
        for record in records:
            if record.read_by_model:
                self._read_by_model.append(record.message.id)
            yield self._in_our_project(record.message, record.origin)

    def _in_our_project(self, record: R, origin: int | None) -> R:
        holder = self._holders[record.project_id]
        said_in = None if origin is None else self._matched[origin]
        if said_in != holder and EXCLUDED not in (said_in, holder):
            provenance.add(self._merge.db, [(provenance.key_of(record), said_in)])
        return replace(record, project_id=holder)
