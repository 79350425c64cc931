"""Writes an export. It streams, so unlike an operation it runs in the process that asks for it."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import anyio
import orjson

from claude_memory.recall.serialize import facts_json, message_json
from claude_memory.records.text import Json
from claude_memory.service.context import Caller, open_memory
from claude_memory.store import dump, llm_queue, pauses, projects
from claude_memory.store.connection import Db
from claude_memory.store.provenance import Provenance
from claude_memory.transfer import export_writer


def run_export(caller: Caller, out: BinaryIO) -> None:
    path, project_id = anyio.run(_what_to_export, caller)
    with dump.opened(path) as db:
        write_export(db, project_id, out)


def write_export(db: Db, project_id: int | None, out: BinaryIO) -> None:
    def write(record: Json) -> None:
        out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))

    write(export_writer.header_record())
    written = 0
    for record in _records(db, project_id):
        write(record)
        written += 1
    write(export_writer.end_record(written))
    out.flush()


async def _what_to_export(caller: Caller) -> tuple[Path, int | None]:
    async with open_memory() as memory:
        await memory.database.read(projects.roots)  # Brings an older database up to date.
        view = await memory.view(caller)
        return memory.database.path, None if view.everything else view.project_id


def _records(db: Db, project_id: int | None) -> Iterator[Json]:
    """Whatever a record depends on comes before it, so that an import can stream too."""
    known, roots = projects.load(db), projects.roots(db)
    keys = {id: export_writer.key_of(project.place) for id, project in known.items()}
    origins = Provenance(db)
    for id in dump.projects_in_use(db, project_id):
        yield export_writer.project_record(known[id].place, keys.get(known[id].merged_into or 0))
    yield from map(export_writer.tombstone_record, dump.all_tombstones(db))
    yield from map(export_writer.pause_record, pauses.all_pauses(db))
    for message in dump.all_messages(db, project_id):
        public = message_json(message, roots)
        key, was_read = keys.get(message.project_id), llm_queue.is_done(db, message)
        said_in = keys.get(origins.of(message) or 0)
        yield export_writer.message_record(message, public, key, said_in, read_by_model=was_read)
    yield from map(export_writer.title_record, dump.all_titles(db, project_id))
    yield from map(export_writer.rewind_record, dump.all_rewinds(db, project_id))
    for claim in dump.all_claims(db, project_id):
        key, said_in = keys.get(claim.project_id), keys.get(origins.of(claim) or 0)
        yield export_writer.claim_record(claim, roots.get(claim.project_id), key, said_in)
    for some in dump.all_facts(db, project_id):
        yield from ({"type": "fact", **fact} for fact in facts_json(db, some))
