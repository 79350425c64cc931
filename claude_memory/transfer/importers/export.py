"""Stores the records of a claude-memory export, in the projects that match its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from claude_memory.records.claims import Claim
from claude_memory.records.clues import ProjectClue
from claude_memory.records.messages import Message, Rewind, Title
from claude_memory.records.projects import GLOBAL, Link
from claude_memory.records.tombstones import Pause, Tombstone
from claude_memory.store import clues, links, provenance
from claude_memory.store.llm_queue import Reading
from claude_memory.transfer.export_reader import ExportedClaim, ExportedMessage, ExportedProject
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.project_matching import EXCLUDED

R = TypeVar("R", Message, Claim)


class ExportImporter:
    """Passes an export's records to a `Merge`, with a method for each kind."""

    def __init__(self, merge: Merge) -> None:
        self._merge = merge
        self._matched = [GLOBAL]  # Our project for each of the file's, by its number there.
        self._readings: dict[str, Reading] = {}

    def projects(self, found: Iterable[ExportedProject]) -> None:
        exported, matcher = list(found), self._merge.matcher
        # Of two clones, the one that is stored first names the project.
        holders_first = sorted(exported, key=lambda project: project.merged_into is not None)
        ids = {project.key: matcher.of_place(project.place) for project in holders_first}
        self._matched += [ids[project.key] for project in exported]
        merged = ((ids[p.key], ids.get(p.merged_into or "", EXCLUDED)) for p in exported if p.asked)
        self._add_links(Link(source, target, True, 0) for source, target in merged)

    def links(self, found: Iterable[Link]) -> None:
        ours = self._matched
        self._add_links(Link(ours[a], ours[b], joined, at) for a, b, joined, at in found)

    def clues(self, found: Iterable[ProjectClue]) -> None:
        ours = (clue._replace(project_id=self._matched[clue.project_id]) for clue in found)
        clues.add(self._merge.db, (clue for clue in ours if clue.project_id != EXCLUDED))
        self._merge.matcher.forget_holders()

    def tombstones(self, found: Iterable[Tombstone]) -> None:
        self._merge.work.regroup_projects()
        self._merge.add_tombstones(found)

    def pauses(self, found: Iterable[Pause]) -> None:
        self._merge.add_pauses(found)

    def messages(self, found: Iterable[ExportedMessage]) -> None:
        self._merge.add_messages(self._unpacked(found), read=self._readings)

    def titles(self, found: Iterable[Title]) -> None:
        self._merge.add_titles(found)

    def rewinds(self, found: Iterable[Rewind]) -> None:
        self._merge.add_rewinds(found)

    def claims(self, found: Iterable[ExportedClaim]) -> None:
        self._merge.add_claims(self._in_our_project(*one) for one in found)

    def finish(self) -> None:
        self._merge.replace_rules(id for id, how in self._readings.items() if how.replaces_rules)

    def _unpacked(self, records: Iterable[ExportedMessage]) -> Iterator[Message]:
        for record in records:
            if record.reading.done:
                self._readings[record.message.id] = record.reading
            yield self._in_our_project(record.message, record.origin)

    def _add_links(self, found: Iterable[Link]) -> None:
        links.add(self._merge.db, [link for link in found if EXCLUDED not in link[:2]])
        self._merge.matcher.forget_holders()

    def _in_our_project(self, record: R, origin: int | None) -> R:
        """It goes by where it was said, since that project may be joined otherwise here."""
        holders = self._merge.matcher.holders()
        theirs = self._matched[record.project_id]
        said_in = None if origin is None else self._matched[origin]
        holder = theirs if theirs in (GLOBAL, EXCLUDED) else holders[said_in or theirs]
        if said_in != holder and holder not in (GLOBAL, EXCLUDED):
            provenance.add(self._merge.db, [(provenance.key_of(record), said_in)])
        return replace(record, project_id=holder)
