"""Writes an export. It streams, so unlike an operation it runs in the process that asks for it."""

from pathlib import Path
from typing import BinaryIO

import anyio
import orjson

from claude_memory.records.text import Json
from claude_memory.service.context import Caller, open_memory
from claude_memory.store import projects
from claude_memory.store.connection import Db
from claude_memory.store.database import read_only_store
from claude_memory.transfer import export_writer
from claude_memory.transfer.export_format import export_lines


def run_export(caller: Caller, out: BinaryIO) -> None:
    path, project_id = anyio.run(_what_to_export, caller)
    with read_only_store(path) as db:
        write_export(db, project_id, out)


def write_export(db: Db, project_id: int | None, out: BinaryIO) -> None:
    def write(record: Json) -> None:
        out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))

    write(export_writer.header_record())
    written = 0
    for record in export_lines(db, project_id):
        write(record)
        written += 1
    write(export_writer.end_record(written))
    out.flush()


async def _what_to_export(caller: Caller) -> tuple[Path, int | None]:
    async with open_memory() as memory:
        await memory.database.read(projects.roots)  # Brings an older database up to date.
        view = await memory.view(caller)
        return memory.database.path, None if view.everything else view.project_id
