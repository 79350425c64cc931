"""Checks of the database, the service, capture and snapshots."""

import os
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

from claude_memory import __version__
from claude_memory.contracts.facts import LIST_FACTS
from claude_memory.contracts.maintenance import CHECK_INTEGRITY
from claude_memory.contracts.operation import CallerFields, Operation, Result
from claude_memory.contracts.projects import SUGGEST_JOINS
from claude_memory.contracts.status import STATUS, StatusResult
from claude_memory.files.disk import checkout_of, read_bytes
from claude_memory.files.folder_access import access_fix
from claude_memory.install.doctor.check import Check
from claude_memory.install.launch import Launch
from claude_memory.install.service_managers import ON_DEMAND, platform_manager
from claude_memory.instructions import targets
from claude_memory.instructions.blocks import BlockError, has_block
from claude_memory.instructions.snapshot_text import inert
from claude_memory.records.text import decode_saved
from claude_memory.settings import Settings
from claude_memory.store.connection import DamagedStoreError


class Call(Protocol):
    """A function that runs an operation. The command line supplies it."""

    def __call__(
        self, operation: Operation[Result], caller: CallerFields | None = None, /, **arguments: Any
    ) -> Result: ...


STALLED_SECONDS = 300
"""How long a running service may leave text unread, having read none, before that is a fault."""

_FIXES = {
    "no access to": access_fix(),
    "does not answer": "run `claude-memory service restart`, or `kill -9` that process",
    "a bug: ": "report it, and upgrade; `claude-memory ingest --reread` tries again",
    "cannot read": "make it readable, or move it away",
    "[[sources]]": "correct that table in config.toml",
    "read-only": "make the data folder writable; capture resumes by itself",
    "is full": "free some disk space; capture resumes by itself",
    "distilling": "check [model] in config.toml, then run `claude-memory distill`",
    "another program is reading": "close that program, then run `claude-memory sweep`",
    "snapshot": "mend the file, then run `claude-memory publish`",
}


def database(call: Call, settings: Settings) -> Iterator[Check]:
    result = call(CHECK_INTEGRITY)
    if result["problem"] is None:
        made = settings.database.exists()
        yield Check(
            "database", "ok", f"{settings.database} is {'intact' if made else 'not made yet'}"
        )
    elif result["problem"] == str(DamagedStoreError(settings.database)):
        yield Check("database", "fail", f"{settings.database} is damaged", _recovery(settings))
    else:
        yield _problem("database", result["problem"])


def state(call: Call) -> Iterator[Check]:
    status = call(STATUS, {"all_projects": True})
    if not any("does not answer" in problem for problem in status["problems"]):
        yield _service(status)
    found = [source for source in status["sources"] if source["files"]]
    if found:
        listed = ", ".join(f"{source['name']} ({source['files']:,})" for source in found)
        yield Check("sources", "ok", f"transcripts of {listed}")
    else:
        fix = "talk to an agent, or set CLAUDE_CONFIG_DIR or CODEX_HOME as it has them"
        yield Check("sources", "warn", "no transcripts were found", fix)
    yield _capture(status, max((source["last_capture"] or "" for source in found), default=""))
    damage = str(DamagedStoreError(Path(status["database"])))
    yield from (_problem("problem", text) for text in status["problems"] if damage not in text)
    if not any(damage in text for text in status["problems"]):
        yield from _suggested_joins(call)


def _suggested_joins(call: Call) -> Iterator[Check]:
    if not (found := call(SUGGEST_JOINS)["suggestions"]):
        return
    first = max(found, key=lambda one: one["sessions"])
    evidence = "; ".join(first["evidence"])
    detail = f"{first['source']} is probably part of {first['target']} ({evidence})"
    if len(found) > 1:
        detail += f", and `claude-memory projects suggest` lists {len(found) - 1} more"
    yield Check("projects", "warn", detail, "run `claude-memory projects merge --suggested`")


def snapshots(call: Call, folder: str) -> Iterator[Check]:
    root = checkout_of(folder) or folder
    commands = {name: f"--target {target}" for target, name in targets.SHARED_FILES.items()}
    commands[targets.LOCAL_FILE] = "--mode local"
    checks = [
        _snapshot(call, root, name, f"`claude-memory publish {options}`")
        for name, options in commands.items()
        if os.path.isfile(f"{root}/{name}")
    ]
    yield from list(filter(None, checks)) or [Check("snapshot", "ok", "none in this project")]


def _snapshot(call: Call, root: str, name: str, command: str) -> Check | None:
    saved = read_bytes(f"{root}/{name}")
    try:
        if not has_block(saved):
            return None
    except BlockError as error:
        return Check("snapshot", "fail", f"{name}: {error}", f"delete its block, and run {command}")
    facts = call(LIST_FACTS, {"folder": root}, status="all")["facts"]
    holding = {inert(fact["text"]) for fact in facts if fact["status"] in ("active", "disputed")}
    stated = {line.removeprefix("- ") for line in decode_saved(saved).split("\n")}
    if stale := stated & {inert(fact["text"]) for fact in facts} - holding:
        detail = f"{name} states what no longer holds: {min(stale)}"
        return Check("snapshot", "fail", detail, f"run {command}")
    return Check("snapshot", "ok", name)


def _recovery(settings: Settings) -> str:
    newest = max(settings.backups.glob("backup-*.db"), key=os.path.getmtime, default=None)
    backup = shlex.quote(str(newest)) if newest else "FILE"
    return (
        f"`claude-memory restore {backup}` brings back a backup, and `claude-memory restore "
        "--empty` starts afresh from the transcripts. Both keep the damaged file."
    )


def _service(status: StatusResult) -> Check:
    manager = platform_manager()
    if status["running"] and status["version"] != __version__:
        detail = f"it runs version {status['version']}, and {__version__} is installed"
        return Check("service", "warn", detail, "run `claude-memory service restart`")
    if manager.is_installed and not manager.is_current(Launch.current()):
        detail = f"{manager.file} is not what this installation would write"
        return Check("service", "warn", detail, "run `claude-memory service install`")
    if manager.is_installed and (not status["running"] or status["on_demand"]):
        fix = "run `claude-memory service start`; if it ends again, `claude-memory serve` shows why"
        return Check("service", "fail", "it is installed, but not running", fix)
    if status["running"]:
        return Check("service", "ok", f"running (pid {status['pid']})")
    return Check("service", "ok", f"not installed: {ON_DEMAND}")


def _capture(status: StatusResult, last: str) -> Check:
    if status["paused"]:
        return Check("capture", "warn", "it is paused", "run `claude-memory resume`")
    detail = f"last at {last}" if last else "nothing has been read yet"
    if not status["lag_bytes"]:
        return Check("capture", "ok", detail)
    detail += f"; {status['lag_bytes']:,} bytes are unread"
    idle = last and (datetime.now(UTC) - datetime.fromisoformat(last)).total_seconds()
    stalled = status["running"] and idle and idle > STALLED_SECONDS
    fix = "run `claude-memory ingest`" + ("; `claude-memory logs` may say why" if stalled else "")
    return Check("capture", "fail" if stalled else "warn", detail, fix)


def _problem(name: str, text: str) -> Check:
    fixes = (fix for cue, fix in _FIXES.items() if cue in text)
    return Check(
        name,
        "fail",
        text.removesuffix(f": {access_fix()}"),
        next(fixes, "`claude-memory logs` says more"),
    )
