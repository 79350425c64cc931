"""Turns the change log into a segment's lines, merges such lines, and filters out purged ones."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import orjson

from claude_memory.pipeline.tombstone_filter import TombstoneFilter, surviving_corrections
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.claims import Origin
from claude_memory.records.messages import Rewind
from claude_memory.records.projects import GLOBAL, RepoLocation
from claude_memory.records.text import Json
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.settings import Settings
from claude_memory.store import (
    change_log,
    claims,
    clues,
    dump,
    messages,
    projects,
    sessions,
    sync_state,
    tombstones,
)
from claude_memory.store.connection import Db
from claude_memory.sync.segments import in_export_order
from claude_memory.transfer.disk_cache import DiskCache
from claude_memory.transfer.export_format import LINE_FORMATS, import_export
from claude_memory.transfer.export_reader import ExportedClaim, ExportedMessage, read_export
from claude_memory.transfer.export_writer import LineWriter, end_record, header_record
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.project_matching import same_repository
from claude_memory.transfer.report import ImportReport

MAX_CHANGES = 500
_TALK = ("message", "title")


def outgoing(db: Db, settings: Settings, at: sync_state.Checkpoint) -> tuple[list[Json], int]:
    """The lines of the next changes that arose here, and the number of the last change read."""
    changes = change_log.after(db, at.sent_seq, MAX_CHANGES)
    keys: defaultdict[str, list[Any]] = defaultdict(list)
    for change in changes:
        if not change.imported or change.seq <= at.backlog_seq:
            keys[change.kind].append(change.key)
    lines = _selected(db, settings, list(_lines_of(db, keys))) if keys else []
    return in_export_order(lines), changes[-1].seq if changes else at.sent_seq


def _lines_of(db: Db, keys: defaultdict[str, list[Any]]) -> Iterator[Json]:
    """Pauses are left out, since they belong to this device."""
    writer = LineWriter(db)

    def ids(kind: str) -> list[Any]:
        return [key[0] for key in keys[kind]]

    said = [c for c in claims.with_ids(db, ids("claim")) if (c.id, c.action) in keys["claim"]]
    # A turn that a model has read goes again, to say whose claims count now.
    read = [c.message_id for c in said if c.message_id and c.origin is Origin.MODEL]
    talk = messages.by_ids(db, ids("message") + read)
    in_use = dump.projects_in_use(db)
    touched = {*ids("clue"), *(m.project_id for m in talk), *(c.project_id for c in said)}
    yield from map(writer.project, in_use)
    yield from map(writer.link, dump.all_links(db, None))
    yield from map(writer.clue, clues.of_projects(db, [id for id in in_use if id in touched]))
    if purged := set(keys["tombstone"]):
        yield from (writer.tombstone(s) for s in _purges(db) if (s.kind.value, s.id) in purged)
    # Only the device that captured a turn gives it to a model.
    yield from (writer.message(message) | {"read_by_model": True} for message in talk)
    yield from map(writer.title, sessions.titles_of(db, ids("title")))
    yield from (writer.rewind(Rewind(*key)) for key in keys["rewind"])
    yield from map(writer.claim, said)


def _purges(db: Db) -> Iterator[Tombstone]:
    """Retention belongs to this device too."""
    return (stone for stone in dump.all_tombstones(db) if stone.kind is not TombstoneKind.AGED)


def _selected(db: Db, settings: Settings, lines: list[Json]) -> list[Json]:
    is_excluded, known = exclusion(excluded_folders(settings)), projects.load(db)
    holders = {project.holder for project in known.values() if is_excluded(project.root)}
    left_out = [id for id, project in known.items() if project.holder in holders]
    writer = LineWriter(db)
    hidden = {writer.project(id)["key"] for id in left_out} | sync_state.sessions_in(db, left_out)
    fields = ("key", "project_key", "said_in", "source", "target", "session_id")
    return [line for line in _wanted(settings, lines) if hidden.isdisjoint(map(line.get, fields))]


def _wanted(settings: Settings, lines: list[Json]) -> list[Json]:
    return [line for line in lines if not (settings.sync.facts_only and line["type"] in _TALK)]


def excluded_folders(settings: Settings) -> tuple[str, ...]:
    return settings.capture.exclude + settings.sync.exclude


def count(lines: list[Json]) -> int:
    """How many records these are, without the projects that every segment repeats."""
    return sum(line["type"] not in ("project", "link", "clue") for line in lines)


def merge_lines(work: UnitOfWork, lines: list[Json], name: str) -> ImportReport:
    settings = work.settings
    capture = replace(settings.capture, exclude=excluded_folders(settings))
    work.settings = replace(settings, capture=capture)
    work.mark_imported()
    merge = Merge(work, DiskCache(), None, lambda: None)
    import_export(merge, _as_export(_wanted(settings, lines)), name)
    return merge.finish()


def without_purged(db: Db, lines: list[Json]) -> list[Json]:
    """The lines that no purge covers. A correction of purged text stays, without that text."""
    readers = {kind: (one.shape, one.read) for kind, one in LINE_FORMATS.items()}
    ids = (id for line in lines for id in (line.get("id"), line.get("message_id")) if id)
    erased = TombstoneFilter(db, ids)
    untitled = tombstones.untitled(db, {line.get("session_id") or "" for line in lines})
    known, ours, kept = list(projects.load(db).values()), [GLOBAL], []
    for line, (kind, found) in zip(
        lines, read_export(_as_export(lines), "a segment", readers), strict=True
    ):
        if kind == "project":
            place = RepoLocation(
                line["root"], line["git_dir"], line["origin"], line["first_commit"]
            )
            match = same_repository(place, known)
            ours.append(match.holder if match else GLOBAL)
        elif kind == "title":
            session = line["session_id"]
            if session in untitled or not sessions.titles_of(db, [session]):
                continue
        elif isinstance(found, ExportedMessage):
            message = replace(found.message, project_id=ours[found.message.project_id])
            retells = message.retells_session and message.session_id in untitled
            purged = message.id in erased.purged or erased.covers(message) or retells
            if purged and not messages.by_ids(db, [message.id]):
                continue
        elif isinstance(found, ExportedClaim):
            claim = replace(found.claim, project_id=ours[found.claim.project_id])
            if {claim.id, claim.message_id} & erased.purged or erased.covers(claim):
                place_fields = {name: line[name] for name in ("project", "project_key", "said_in")}
                for detached in surviving_corrections(db, [claim]):
                    kept.append(LineWriter(db).claim(detached) | place_fields)
                continue
        kept.append(line)
    return kept


def _as_export(lines: list[Json]) -> Iterator[bytes]:
    return map(orjson.dumps, [header_record(), *lines, end_record(len(lines))])
