"""Imports our own export."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message, Rewind, Title
from claude_memory.records.projects import GLOBAL
from claude_memory.records.tombstones import Pause, Tombstone
from claude_memory.store import provenance
from claude_memory.transfer.export_reader import (
    ExportedClaim,
    ExportedMessage,
    ExportedProject,
    Record,
    read_export,
)
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.project_matching import EXCLUDED

R = TypeVar("R", Message, Claim)


def import_export(merge: Merge, lines: Iterable[bytes], name: str) -> None:
    matcher = [GLOBAL]  # Our project for each of the file's, by its number there.
    holders = [GLOBAL]  # The same, after all merges.
    read_by_model: list[str] = []

    def unpacked(records: Iterable[ExportedMessage]) -> Iterator[Message]:
        for record in records:
            if record.read_by_model:
                read_by_model.append(record.message.id)
            yield rehomed(record.message, record.origin)

    def rehomed(record: R, origin: int | None) -> R:
        holder, home = holders[record.project_id], None if origin is None else matcher[origin]
        if home != holder and EXCLUDED not in (home, holder):
            provenance.add(merge.db, [(provenance.key_of(record), home)])
        return replace(record, project_id=holder)

    def add_projects(found: Iterable[ExportedProject]) -> None:
        matcher.extend(_matched(merge, list(found)))
        holders[:] = map(merge.matcher.current, matcher)

    def counted(record: Record) -> Record:
        kind = type(record).__name__.removeprefix("Exported").lower()
        merge.report.found[f"{kind}s"] += 1
        return record

    takers: Mapping[type, Callable[[Iterable[Any]], None]] = {
        ExportedProject: add_projects,
        Tombstone: merge.add_tombstones,
        Pause: merge.add_pauses,
        ExportedMessage: lambda found: merge.add_messages(unpacked(found)),
        Title: merge.add_titles,
        Rewind: merge.add_rewinds,
        ExportedClaim: lambda found: merge.add_claims(rehomed(*one) for one in found),
    }
    for kind, records in groupby(map(counted, read_export(lines, name)), type):
        takers[kind](records)
    merge.add_turns_read(read_by_model)


def _matched(merge: Merge, exported: Sequence[ExportedProject]) -> list[int]:
    matcher = {project.key: merge.matcher.of_place(project.place) for project in exported}
    for project in exported:
        if project.merged_into and project.merged_into in matcher:
            merge.matcher.merge(matcher[project.key], matcher[project.merged_into])
    return list(matcher.values())
