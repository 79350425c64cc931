"""Merges another device's batch into the store, and filters purged records out of one."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import orjson

from claude_memory.errors import UserError
from claude_memory.pipeline.distill.local import VERSION as RULES
from claude_memory.pipeline.rebuild import redistill
from claude_memory.pipeline.redact.records import redact_message
from claude_memory.pipeline.revisions import correct_authors, revise_texts
from claude_memory.pipeline.tombstone_filter import TombstoneFilter, surviving_corrections
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.projects import GLOBAL
from claude_memory.records.text import Json
from claude_memory.store import messages, projects, sessions, tombstones
from claude_memory.store.connection import Db
from claude_memory.sync.segments import Batch, NewerError, Segment
from claude_memory.sync.selection import without_talk
from claude_memory.transfer.disk_cache import DiskCache
from claude_memory.transfer.export_format import LINE_FORMATS, import_export
from claude_memory.transfer.export_reader import (
    ExportedClaim,
    ExportedMessage,
    ExportedProject,
    read_export,
)
from claude_memory.transfer.export_writer import LineWriter, end_record, header_record
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.project_matching import same_repository


def merge_batch(
    work: UnitOfWork, batch: Batch, excluded: tuple[str, ...], segment: Segment
) -> None:
    """Merge it as an import would, but a pause here keeps out nothing that was said there."""
    settings = work.settings
    work.settings = replace(settings, capture=replace(settings.capture, exclude=excluded))
    work.mark_imported()
    lines = without_talk(settings, batch.lines)
    _revise_held(work, _records(lines, segment))
    merge = Merge(work, DiskCache(), None, lambda: None, obeys_pauses=False)
    import_export(merge, _as_export(lines), segment.name)
    work.mark_read(batch.read)
    if (
        batch.rules < RULES
    ):  # Its device has since dropped the claims that today's rules would not make.
        redistill(work, {id for line in lines if (id := line.get("session_id"))}, keep_on_bug=True)
    merge.finish()


def _revise_held(work: UnitOfWork, records: list[object]) -> None:
    """A message comes again when its device has learned its true author, or changed its text."""
    talk = [found.message for found in records if isinstance(found, ExportedMessage)]
    held = messages.precedence(work.db, (message.id for message in talk))
    again = [redact_message(message) for message in talk if message.id in held]
    correct_authors(work, again, {})
    revise_texts(work, again, held)


def without_purged(db: Db, batch: Batch, segment: Segment, *, was_merged_whole: bool) -> Batch:
    """The batch less what a purge covers. A correction of purged text stays, without that text.

    With `was_merged_whole`, a title that the store lacks is that of a purged session.
    """
    lines = batch.lines
    ids = (id for line in lines for id in (line.get("id"), line.get("message_id")) if id)
    erased = TombstoneFilter(db, ids)
    untitled = tombstones.untitled(db, {line.get("session_id") or "" for line in lines})
    known, ours, kept = list(projects.load(db).values()), [GLOBAL], []
    for line, found in zip(lines, _records(lines, segment), strict=True):
        if isinstance(found, ExportedProject):
            match = same_repository(found.place, known)
            ours.append(match.holder if match else GLOBAL)
        elif line["type"] == "title":
            session = line["session_id"]
            if session in untitled or (was_merged_whole and not sessions.titles_of(db, [session])):
                continue
        elif isinstance(found, ExportedMessage):
            message = replace(found.message, project_id=ours[found.message.project_id])
            retells = message.retells_session and message.session_id in untitled
            purged = message.id in erased.purged or erased.covers(message) or retells
            if purged and not messages.by_ids(db, [message.id]):
                untitled.add(message.session_id)
                continue
        elif isinstance(found, ExportedClaim):
            claim = replace(found.claim, project_id=ours[found.claim.project_id])
            if {claim.id, claim.message_id} & erased.purged or erased.covers(claim):
                place = {field: line[field] for field in ("project", "project_key", "said_in")}
                for detached in surviving_corrections(db, [claim]):
                    kept.append(LineWriter(db).claim(detached) | place)
                continue
        kept.append(line)
    return msgspec.structs.replace(batch, lines=kept)


def _records(lines: list[Json], segment: Segment) -> list[object]:
    readers = {kind: (one.shape, one.read) for kind, one in LINE_FORMATS.items()}
    try:
        return [found for _, found in read_export(_as_export(lines), segment.name, readers)]
    except UserError:
        raise NewerError(segment) from None


def _as_export(lines: list[Json]) -> Iterator[bytes]:
    return map(orjson.dumps, [header_record(), *lines, end_record(len(lines))])
