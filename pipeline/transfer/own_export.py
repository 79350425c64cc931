"""Imports our own export."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from claude_memory.pipeline.transfer.merging import Merge
from claude_memory.pipeline.transfer.reading import (
    ExportedMessage,
    ExportedProject,
    Record,
    read_export,
)
from claude_memory.records.claims import Claim
from claude_memory.records.evidence import GLOBAL, Message, Pause, Rewind, Title, Tombstone


def import_export(merge: Merge, lines: Iterable[bytes], name: str) -> None:
    homes = [GLOBAL]  # Our project for each of the file's, by its number there.
    read_by_model: list[str] = []

    def unpacked(records: Iterable[ExportedMessage]) -> Iterator[Message]:
        for record in records:
            if record.read_by_model:
                read_by_model.append(record.message.id)
            yield record.message

    def rehomed(records: Iterable[Any]) -> Iterable[Any]:
        return (replace(record, project_id=homes[record.project_id]) for record in records)

    def counted(record: Record) -> Record:
        kind = type(record).__name__.removeprefix("Exported").lower()
        merge.report.found[f"{kind}s"] += 1
        return record

    takers: Mapping[type, Callable[[Iterable[Any]], None]] = {
        ExportedProject: lambda found: homes.extend(_matched(merge, list(found))),
        Tombstone: merge.add_tombstones,
        Pause: merge.add_pauses,
        ExportedMessage: lambda found: merge.add_messages(rehomed(unpacked(found))),
        Title: merge.add_titles,
        Rewind: merge.add_rewinds,
        Claim: lambda found: merge.add_claims(rehomed(found)),
    }
    for kind, records in groupby(map(counted, read_export(lines, name)), type):
        takers[kind](records)
    merge.add_turns_read(read_by_model)


def _matched(merge: Merge, exported: Sequence[ExportedProject]) -> list[int]:
    homes = {project.key: merge.homes.of_place(project.place) for project in exported}
    for project in exported:
        if project.merged_into and project.merged_into in homes:
            merge.homes.merge(homes[project.key], homes[project.merged_into])
    return [merge.homes.current(id) for id in homes.values()]
