"""Which typed turns are unread, and which of them are due to be read."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from claude_memory.pipeline.llm.signals import looks_like_correction
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.times import DAY, MINUTE, SECOND, Millis
from claude_memory.settings import Settings
from claude_memory.store import llm_budget, llm_queue, messages
from claude_memory.store.connection import Db
from claude_memory.store.llm_queue import Thread, Turn

MAX_TRIES = 3
MAX_WAIT = 55 * MINUTE
"""New talk is read after this long, even if its session never pauses."""
PAUSE = MINUTE
"""How long a session must be quiet after what looks like a correction."""
NEW_FOR = DAY
"""Older talk is backlog."""

# Every request repeats the instructions and the memory, so reading early is rationed. The ration
# refills by one request in this many idle periods, and corrections may run further ahead of it.
IDLE_PERIODS_A_REQUEST = 4
IDLE_BURST = 2
CORRECTION_BURST = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """The unread turns that a run takes in."""

    project_id: int | None = None
    since: Millis = 0
    asked_at: Millis | None = None
    """When a person asked for the run. Then no turn has to wait, and a parked turn gets one more
    try. What is said later is left for later."""
    reread: bool = False
    """Also take the turns whose reading did not replace the rules' claims."""
    backlog: bool = True
    """Whether turns older than NEW_FOR are taken."""


def count_unread(db: Db, settings: Settings, selection: Selection) -> tuple[int, int]:
    """How many turns are waiting, and how many are parked."""
    turns = [turn for thread in _unread(db, settings, selection) for turn in thread.turns]
    parked = sum(turn.tries >= MAX_TRIES for turn in turns)
    return len(turns) - parked, parked


def due(db: Db, settings: Settings, selection: Selection, now: Millis) -> list[list[Thread]]:
    """The threads to read now, in groups that may share a request, each oldest first.

    The project that was active last comes first. What has failed goes last, and so blocks nothing.
    """
    threads = _unread(db, settings, selection)
    if (asked_at := selection.asked_at) is not None:
        threads = _keeping(
            threads,
            lambda turn: (
                (turn.tries < MAX_TRIES or turn.failed_at < asked_at)
                and not asked_at < turn.at <= now
            ),
        )
    else:
        threads = _keeping(threads, lambda turn: turn.tries < MAX_TRIES)
        threads = [
            thread
            for project in _by_project(threads)
            for thread in _ready(db, settings, selection, project, now)
        ]
    groups = [
        sorted(_with_tries(project, tries), key=lambda thread: thread.turns[0].at)
        for project in _by_project(threads)
        for tries in {turn.tries for thread in project for turn in thread.turns}
    ]

    def order(group: list[Thread]) -> tuple[Millis, Millis]:
        return group[0].turns[0].failed_at, -max(thread.ended_at for thread in group)

    return sorted(groups, key=order)


def ration_period(settings: Settings) -> Millis:
    return settings.model.idle_seconds * SECOND * IDLE_PERIODS_A_REQUEST


def _ready(
    db: Db, settings: Settings, selection: Selection, project: list[Thread], now: Millis
) -> list[Thread]:
    """A project's backlog, and its new talk too if the time for that has come."""
    new = _keeping(project, lambda turn: turn.at > now - NEW_FOR)
    if new and _is_time(db, settings, new, now):
        return project if selection.backlog else new
    return _keeping(project, lambda turn: selection.backlog and turn.at <= now - NEW_FOR)


def _is_time(db: Db, settings: Settings, new: list[Thread], now: Millis) -> bool:
    turns = [turn for thread in new for turn in thread.turns]
    if any(turn.at <= now - MAX_WAIT or turn.failed_at for turn in turns):
        return True
    idle, period = settings.model.idle_seconds * SECOND, ration_period(settings)
    ahead = llm_budget.rationed_until(db) - now
    if ahead <= period * (IDLE_BURST - 1) and any(t.ended_at <= now - idle for t in new):
        return True
    if ahead > period * (CORRECTION_BURST - 1):
        return False
    hurried = llm_queue.hurried(db)
    if any(thread.turns[0].at <= hurried.get(thread.session_id, -1) for thread in new):
        return True
    paused = (turn.id for t in new if t.ended_at <= now - min(PAUSE, idle) for turn in t.turns)
    return any(looks_like_correction(turn.own_words()) for turn in messages.by_ids(db, paused))


def _unread(db: Db, settings: Settings, selection: Selection) -> list[Thread]:
    threads = llm_queue.unread(db, exclusion(settings.capture.exclude), reread=selection.reread)
    selected = (thread for thread in threads if selection.project_id in (None, thread.project_id))
    return _keeping(selected, lambda turn: turn.at >= selection.since)


def _by_project(threads: Iterable[Thread]) -> list[list[Thread]]:
    projects = defaultdict(list)
    for thread in threads:
        projects[thread.project_id].append(thread)
    return list(projects.values())


def _with_tries(threads: Iterable[Thread], tries: int) -> list[Thread]:
    return _keeping(threads, lambda turn: turn.tries == tries)


def _keeping(threads: Iterable[Thread], keep: Callable[[Turn], bool]) -> list[Thread]:
    return [
        replace(thread, turns=turns)
        for thread in threads
        if (turns := tuple(filter(keep, thread.turns)))
    ]
