"""Decides which notifications are due, and remembers which have been sent."""

import json
import re
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from claude_memory.contracts.facts import LIST_CHANGES, LIST_CONFLICTS
from claude_memory.contracts.status import STATUS, StatusResult
from claude_memory.errors import UserError
from claude_memory.files.disk import read_if_present, replace_file
from claude_memory.notify import PROBLEM_GROUP
from claude_memory.notify.send import Notification, send
from claude_memory.records.ids import derive_id
from claude_memory.records.times import DAY, Millis, now
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import perform
from claude_memory.store.connection import StoreError

SENT_FILE = "notified.json"
PROBLEM_PREFIX = "notifications: "
MAX_FACTS_LISTED = 10
MAX_SENT_FILE_BYTES = 1 << 24
WEEK = 7 * DAY

_WEEKLY = "weekly"
_EVERYWHERE = Caller(all_projects=True)


class _Topic(NamedTuple):
    """A notification, with a key for each problem that it stands for."""

    keys: set[str]
    notification: Notification


class Notifier:
    """Tells of each problem once, and again only if it has gone away in between.

    What was sent is kept in a file of its own, since the database may be what has failed.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._file = memory.settings.data / SENT_FILE
        saved = read_if_present(str(self._file), MAX_SENT_FILE_BYTES)
        try:
            self._sent: dict[str, Millis] = dict(json.loads(saved or b"{}"))
        except (ValueError, TypeError):
            raise UserError(f"{self._file} is damaged: delete it") from None

    async def check(self) -> None:
        """Send what is due. A failure shows in `status`, and is tried again at the next check."""
        before, problems = dict(self._sent), list[str]()
        self._sent.setdefault(_WEEKLY, now())
        try:
            async for keys, notification in self._due():
                urls = self._memory.settings.notify.urls
                problems += (faults := await send(urls, notification))
                if len(faults) < len(urls):
                    self._sent |= dict.fromkeys(keys, now())
        except StoreError:
            pass  # It is among the problems of `status`, which were told first.
        except UserError as error:
            problems.append(str(error))
        try:
            if self._sent != before:
                replace_file(self._file, json.dumps(self._sent).encode(), 0o600)
        except OSError as error:
            problems.append(f"cannot write {self._file}: {error.strerror}")
        if problems or self._sent != before:
            self._memory.problems.replace(PROBLEM_GROUP, [PROBLEM_PREFIX + p for p in problems])

    async def _due(self) -> AsyncIterator[_Topic]:
        status = await perform(self._memory, _EVERYWHERE, STATUS, {})
        if keys := self._new("capture", _capture_problems(status)):
            body = "Capture has stopped or is missing something. `claude-memory status` says why."
            yield _Topic(keys, Notification("claude-memory needs attention", body))
        paused = status["model"]["problem"] if "model" in status else None
        if keys := self._new("model", ["paused"] if paused else []):
            body = "Nothing new is being learned. `claude-memory status` says why."
            yield _Topic(keys, Notification("claude-memory's model is paused", body))

        conflicts = (await perform(self._memory, _EVERYWHERE, LIST_CONFLICTS, {}))["conflicts"]
        if keys := self._new("conflict", [conflict["id"] for conflict in conflicts]):
            new = (c for c in conflicts if _key("conflict", c["id"]) in keys)
            sides = [" / ".join(fact["text"] for fact in conflict["facts"]) for conflict in new]
            body = self._listing(
                f"New conflicts: {len(keys)}. See `claude-memory conflicts`.", sides
            )
            yield _Topic(keys, Notification("claude-memory has a conflict to settle", body))

        if self._sent[_WEEKLY] + WEEK <= now():
            changes = (await perform(self._memory, _EVERYWHERE, LIST_CHANGES, {}))["changes"]
            facts = (change["fact"] for change in changes if change["kind"] == "added")
            if learned := [fact["text"] for fact in facts if fact["status"] == "active"]:
                body = f"Facts learned this week: {len(learned)}. See `claude-memory changes`."
                note = Notification("claude-memory's week", self._listing(body, learned))
                yield _Topic({_WEEKLY}, note)

    def _new(self, kind: str, standing: Sequence[str]) -> set[str]:
        """The keys of the standing problems that are untold. Forgets those that are gone."""
        keys = {_key(kind, problem) for problem in standing}
        self._sent = {k: at for k, at in self._sent.items() if k in keys or not k.startswith(kind)}
        return keys - self._sent.keys()

    def _listing(self, opening: str, texts: Sequence[str]) -> str:
        shown = texts[:MAX_FACTS_LISTED] if self._memory.settings.notify.fact_text else []
        return "\n".join([opening, *(f"- {text}" for text in shown)])


def _key(kind: str, problem: str) -> str:
    return f"{kind} {derive_id(problem)}"


def _capture_problems(status: StatusResult) -> list[str]:
    """With their numbers left out: a problem whose count or time changes is still the same one."""
    others = {part["problem"] for part in (status.get("model"), status.get("semantic")) if part}
    return [
        re.sub(r"\d+", "", problem)
        for problem in status["problems"]
        if problem not in others and not problem.startswith(PROBLEM_PREFIX)
    ]
