"""The operation that shows how a source would read a file, and stores nothing."""

import os
from itertools import islice

from claude_memory.contracts.sources import TRY_FILE, TracedMessage, TracedRecord, TraceResult
from claude_memory.errors import UserError
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.pipeline.redact.entries import to_message
from claude_memory.records.projects import GLOBAL
from claude_memory.records.times import to_iso
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements
from claude_memory.watchers.catalog import configured_sources, recognise
from claude_memory.watchers.discovery import source_named
from claude_memory.watchers.trace import TraceStep, trace


@implements(TRY_FILE)
async def try_file(
    memory: Memory, caller: Caller, *, path: PathName, source: str | None = None, limit: int = 1000
) -> TraceResult:
    sources, wrong = configured_sources(memory.settings)

    def read() -> TraceResult:
        if not os.path.isfile(path):
            raise UserError(f"{path}: no such file")
        owners = source_named(source, sources) if source else [s for s in sources if s.owns(path)]
        if (reader := owners[0] if owners else recognise(path, sources)) is None:
            raise UserError("; ".join([f"no source reads {path}: name one with --source", *wrong]))
        steps = list(islice(trace(reader, path), limit + 1))
        records = [_record(step, reader.name) for step in steps[:limit]]
        return {"source": reader.name, "records": records, "more": len(steps) > limit}

    return await in_folder(path, read, timeout=LONG_TIMEOUT_SECONDS)


def _record(step: TraceStep, source: str) -> TracedRecord:
    messages: list[TracedMessage] = [
        {
            "role": entry.role.value,
            "text": to_message(entry, source, GLOBAL).text,
            "at": to_iso(entry.at),
            "time_guessed": entry.time_guessed,
            "session_id": entry.session_id,
            "folder": entry.folder,
        }
        for entry in step.entries
    ]
    notes = ["takes back earlier turns"] * len(step.rewinds)
    notes += ["gives the session a title"] * len(step.titles)
    return {
        "line": step.line,
        "messages": messages,
        "notes": notes,
        "skipped": step.skipped or None,
    }
