"""Turns the change log into batches, less what the settings leave out."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from claude_memory.pipeline.distill.local import VERSION as RULES
from claude_memory.pipeline.redact.tool_paths import stored_is_excluded
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.messages import Rewind
from claude_memory.records.text import Json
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
from claude_memory.sync.segments import MAX_BATCH_CHANGES, MAX_BATCH_CHARS, Batch, in_export_order
from claude_memory.sync.selection import excluded_folders, without_talk
from claude_memory.transfer.export_writer import LineWriter

Keys = defaultdict[str, list[Any]]


def next_batch(db: Db, settings: Settings, at: sync_state.Checkpoint) -> tuple[Batch | None, int]:
    """The next changes that arose here, if any travel, and the number of the last change read."""
    changes = _next_changes(db, at.sent_seq)
    keys: Keys = defaultdict(list)
    for change in changes:
        # A pause belongs to this device.
        if change.kind != "pause" and (not change.imported or change.seq <= at.backlog_seq):
            keys[change.kind].append(change.key)
    end = changes[-1].seq if changes else at.sent_seq
    if not keys:
        return None, end
    regroups = not keys.keys().isdisjoint(("project", "link", "clue"))
    lines = without_talk(settings, _without_excluded(db, settings, list(_lines_of(db, keys)), keys))
    quoted = (line.get("message_id") for line in lines)
    read = sync_state.turns_read(db, [*_ids(keys, change_log.READING), *quoted])
    batch = Batch(in_export_order(lines), read, RULES)
    return batch if regroups or read or batch.records else None, end


def _next_changes(db: Db, seq: int) -> list[change_log.Change]:
    changes = change_log.after(db, seq, MAX_BATCH_CHANGES)
    lengths = sync_state.text_lengths(db, (c.key[0] for c in changes if c.kind == "message"))
    totals = accumulate(lengths.get(change.key[0], 0) for change in changes)
    return changes[: 1 + sum(total <= MAX_BATCH_CHARS for total in totals)]


def _lines_of(db: Db, keys: Keys) -> Iterator[Json]:
    writer = LineWriter(db)
    said = [
        c for c in claims.with_ids(db, _ids(keys, "claim")) if (c.id, c.action) in keys["claim"]
    ]
    talk = messages.by_ids(db, _ids(keys, "message"))
    in_use = dump.projects_in_use(db)
    touched = {*_ids(keys, "clue"), *(m.project_id for m in talk), *(c.project_id for c in said)}
    yield from map(writer.project, in_use)
    yield from map(writer.link, dump.all_links(db, None))
    yield from map(writer.clue, clues.of_projects(db, [id for id in in_use if id in touched]))
    if new := set(keys["tombstone"]):  # Only purges: retention belongs to this device too.
        yield from (
            writer.tombstone(s) for s in tombstones.purges(db) if (s.kind.value, s.id) in new
        )
    # Only the device that captured a turn gives it to a model.
    yield from (writer.message(message) | {"read_by_model": True} for message in talk)
    yield from map(writer.title, sessions.titles_of(db, _ids(keys, "title")))
    yield from (writer.rewind(Rewind(*key)) for key in keys["rewind"])
    yield from map(writer.claim, said)


def _without_excluded(db: Db, settings: Settings, lines: list[Json], keys: Keys) -> list[Json]:
    """Leave out excluded projects, and the tool calls elsewhere that name their files."""
    if not (patterns := excluded_folders(settings)):
        return lines
    is_excluded, known, roots = exclusion(patterns), projects.load(db), projects.roots(db)
    holders = {project.holder for project in known.values() if is_excluded(project.root)}
    left_out = [id for id, project in known.items() if project.holder in holders]
    writer = LineWriter(db)
    hidden = {writer.project(id)["key"] for id in left_out} | sync_state.sessions_in(db, left_out)
    quoted = (line["message_id"] for line in lines if line.get("message_id"))
    for message in messages.by_ids(db, [*_ids(keys, "message"), *quoted]):
        root = roots.get(message.project_id) or ""
        if (message.tool or message.work) and stored_is_excluded(message, root, is_excluded):
            hidden.add(message.id)
    naming = ("id", "message_id", "session_id", "key", "project_key", "said_in", "source", "target")
    return [
        line
        for line in lines
        if line["type"] == "tombstone" or hidden.isdisjoint(map(line.get, naming))
    ]


def _ids(keys: Keys, kind: str) -> list[Any]:
    return [key[0] for key in keys[kind]]
