"""Operations that report on the store, the sources and their problems."""

import os
import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import anyio

from claude_memory import __version__
from claude_memory.capture.failures import describe_failures
from claude_memory.capture.silence import silence_problems
from claude_memory.contracts.status import (
    LIST_SOURCES,
    STATUS,
    FeatureStatus,
    SourceList,
    SourceStatus,
    StatusResult,
    StoreStatus,
)
from claude_memory.contracts.sync import SYNC_STATUS
from claude_memory.contracts.team import TEAM_STATUS
from claude_memory.errors import UserError
from claude_memory.files.folder_access import FolderAccessError
from claude_memory.recall.serialize import iso_or_none
from claude_memory.records.facts import Status
from claude_memory.records.messages import Role
from claude_memory.records.projects import View
from claude_memory.records.text import CHARS_PER_TOKEN, storable
from claude_memory.records.transcripts import FileStat
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements, perform
from claude_memory.service.operations.brief import brief_for
from claude_memory.service.scrub import scrub_problems
from claude_memory.service.tasks.embeddings import semantic_status
from claude_memory.service.tasks.llm import model_status
from claude_memory.settings import Settings
from claude_memory.store import cursors, facts, pauses, stats
from claude_memory.store.connection import Db, StoreError
from claude_memory.store.cursors import CursorProgress
from claude_memory.store.database import empty_store
from claude_memory.watchers.builtin import FORMATS, built_in_sources
from claude_memory.watchers.catalog import configured_sources
from claude_memory.watchers.source import Source
from claude_memory.watchers.trace import trace

LOW_DISK_BYTES = 10_000_000
MAX_PROBLEMS = 20
TRIED_RECORDS = 200


@implements(STATUS)
async def status(
    memory: Memory, caller: Caller, *, brief_in: PathName | None = None
) -> StatusResult:
    """`brief_in` is the folder whose brief is measured, when the caller takes in every project."""
    settings, problems = memory.settings, list[str]()
    try:
        view = View(everything=caller.all_projects)
        with suppress(FolderAccessError):  # It is among the memory's problems.
            view = await memory.view(caller)
        held, progress, sessions = await memory.database.read(_stored, view)
        features: FeatureStatus = {
            "semantic": await semantic_status(memory),
            "model": await model_status(memory),
        }
        if settings.sync_file.exists():
            features["sync"] = await perform(memory, caller, SYNC_STATUS, {})
            problems += features["sync"]["problems"]
        try:
            if settings.team_file.exists():
                features["team"] = await perform(memory, caller, TEAM_STATUS, {})
                problems += features["team"]["problems"]
        except UserError as error:
            problems.append(str(error))
        with suppress(FolderAccessError):
            brief = await brief_for(memory, Caller(folder=caller.folder or brief_in))
            held["tokens"]["brief"] = brief.tokens
        problems += await memory.database.read(describe_failures)
        problems += await memory.database.read(scrub_problems)
    except StoreError as error:
        problems.append(str(error))
        with closing(empty_store()) as nothing:
            held, progress, sessions = _stored(nothing, View())
        features = {}
    problems[:0] = memory.problems.current()
    sources = await anyio.to_thread.run_sync(_sources, settings, progress, sessions, problems)
    others = [memory.live_settings.error, memory.database.damage, _disk_problem(settings)]
    others += [f["problem"] for f in (features.get("semantic"), features.get("model")) if f]
    problems += filter(None, others)
    return {
        "running": memory.in_service,
        "pid": os.getpid() if memory.in_service else None,
        "on_demand": memory.lifetime.on_demand,
        "version": __version__,
        **held,
        "lag_bytes": sum(source["lag_bytes"] for source in sources),
        "problems": _bounded(problems),
        "sources": [s for s in sources if s["files"] or not caller.is_agent],
        **features,
        "database": str(settings.database),
        "database_bytes": _size_on_disk(settings.database),
    }


@implements(LIST_SOURCES)
async def sources(memory: Memory, caller: Caller) -> SourceList:
    progress, sessions = await memory.database.read(
        lambda db: (cursors.progress(db), stats.source_sizes(db))
    )
    problems: list[str] = []
    found = await anyio.to_thread.run_sync(_sources, memory.settings, progress, sessions, problems)
    return {"sources": found, "problems": _bounded(problems)}


def _stored(db: Db, view: View) -> tuple[StoreStatus, dict[str, CursorProgress], dict[str, int]]:
    only = None if view.everything else view.project_id
    counts, pause = facts.count(db, view), pauses.open_pause(db)
    held: StoreStatus = {
        "paused": pause is not None,
        "messages": stats.count_messages(db, only),
        "facts": counts[Status.ACTIVE],
        "proposed": counts[Status.PROPOSED],
        "conflicts": counts[Status.DISPUTED],
        "tokens": {"history": stats.history_chars(db, only) // CHARS_PER_TOKEN, "brief": 0},
    }
    return held, cursors.progress(db), stats.source_sizes(db)


def _sources(
    settings: Settings,
    progress: Mapping[str, CursorProgress],
    sessions: Mapping[str, int],
    problems: list[str],
) -> list[SourceStatus]:
    configured, wrong = configured_sources(settings)
    problems += wrong
    built_in = {(source.name, source.root) for source in built_in_sources()}
    return [
        _source(source, progress, sessions, problems, (source.name, source.root) not in built_in)
        for source in configured
    ]


def _source(
    source: Source,
    progress: Mapping[str, CursorProgress],
    sessions: Mapping[str, int],
    problems: list[str],
    is_configured: bool,
) -> SourceStatus:
    known_problems = len(problems)
    files = dict(source.scan(problems))
    if is_configured and not os.path.lexists(source.root) and not problems[known_problems:]:
        problems.append(f"[[sources]] {source.name}: its root, {source.root}, does not exist")
    read = {path: reached for path, reached in progress.items() if reached.source == source.name}
    lags = {path: lag for path, file in files.items() if (lag := _lag(file, read.get(path)))}
    problems += [f"cannot read {p}: Permission denied" for p in lags if not os.access(p, os.R_OK)]
    if source.format.agent not in FORMATS and (fault := _mapping_fault(source, files, read)):
        problems.append(f"[[sources]] {source.name}: {fault} `claude-memory ingest --reread`")
    else:
        problems += silence_problems(source, files, read)
    return {
        "name": source.name,
        "root": storable(str(source.root)),
        "found": os.path.isdir(source.root),
        "files": len(files),
        "sessions": sessions.get(source.name, 0),
        "lag_bytes": sum(lags.values()),
        "skipped_lines": sum(reached.skipped for reached in read.values()),
        "last_capture": iso_or_none(max((r.read_at for r in read.values()), default=None)),
        "healthy": len(problems) == known_problems,
    }


def _lag(file: FileStat, reached: CursorProgress | None) -> int:
    if reached is None:
        return file.size
    if reached.signature == file:
        return 0
    return file.size - reached.offset if file.size > reached.offset else file.size


def _mapping_fault(
    source: Source, files: Mapping[str, FileStat], read: Mapping[str, CursorProgress]
) -> str | None:
    """Why a table has given no typed turn at all, going by the start of its largest file."""
    passed = [path for path in files if path in read and read[path].offset]
    if not passed or any(reached.typed for reached in read.values()):
        return None
    try:
        steps = list(islice(trace(source, max(passed, key=lambda p: files[p].size)), TRIED_RECORDS))
    except (OSError, UserError) as error:
        return f"{error}: mend that, and run"
    if any(entry.role is Role.USER for step in steps for entry in step.entries):
        return "its files were read before the table was right: run"
    reasons = Counter(
        step.skipped for step in steps if step.skipped and "skip." not in step.skipped
    )
    if not reasons:
        return None
    return f"no turn was found ({reasons.most_common(1)[0][0]}): correct the table, and run"


def _size_on_disk(database: Path) -> int:
    total = 0
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            total += os.path.getsize(f"{database}{suffix}")
    return total


def _disk_problem(settings: Settings) -> str | None:
    if not settings.data.is_dir():
        return None
    for path in (settings.data, settings.database):
        if path.exists() and not os.access(path, os.W_OK):
            return f"{path} is read-only, so nothing new can be stored"
    if shutil.disk_usage(settings.data).free < LOW_DISK_BYTES:
        return f"the disk that holds {settings.data} is full, or nearly"
    return None


def _bounded(problems: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(map(storable, problems)))
    more = len(distinct) - MAX_PROBLEMS
    return distinct[:MAX_PROBLEMS] + [f"and {more} more"] * (more > 0)
