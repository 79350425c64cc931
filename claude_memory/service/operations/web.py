"""Operations that only the web page uses, and those that open and close its port."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

import anyio
import orjson

from claude_memory.contracts.history import RecapResult
from claude_memory.contracts.shapes import Empty, FactJson
from claude_memory.contracts.web import (
    ACTIVITY,
    CLOSE_PORT,
    COMPLETE_WORD,
    FACT_PAGE,
    MENU_CHOICES,
    OPEN_PORT,
    RECENT_PROBLEMS,
    SESSION_PAGE,
    SLOT_HISTORY,
    WAITING,
    Activity,
    FactPage,
    MenuChoices,
    OpenedPort,
    ProblemList,
    SlotHistory,
    WaitingResult,
    WordCompletion,
)
from claude_memory.corrections.inbox import proposals_in, requests_in
from claude_memory.errors import UsageError, UserError
from claude_memory.log import Event
from claude_memory.projects.labels import labels_of
from claude_memory.recall.filters import FilterArguments
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.recap_results import recaps
from claude_memory.recall.serialize import conflicts_among, facts_json, iso_or_none
from claude_memory.records.facts import Fact, Status
from claude_memory.records.predicates import COMMAND_PREDICATES, POLICIES
from claude_memory.records.times import now, parse_time
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.operations.facts import StatusChoice, require_fact
from claude_memory.service.ports import LOOPBACK, UNUSED_SECONDS, VISITORS
from claude_memory.store import candidates, fact_queries, facts, messages, projects, sessions, stats
from claude_memory.store.connection import Db

Kind = Literal["stack", "rules", "decisions", "lessons", "preferences", "commands", "other"]

MAX_PAGE = 500
HOLD_SECONDS = 10
LAST_PORT = 65535
MAX_SLOT = 30
ACTIVITY_DAYS = 30
BEFORE_CHARS = 280
SAMPLED = 20
LOG_BYTES_READ = 256_000
PROBLEMS_SHOWN = 10

_KINDS: tuple[Kind, ...] = get_args(Kind)
_KIND_OF: dict[str, Kind] = {
    **{name: "stack" for name, policy in POLICIES.items() if policy.match == "name"},
    **dict.fromkeys(COMMAND_PREDICATES, "commands"),
    "convention": "rules",
    "constraint": "rules",
    "decision": "decisions",
    "context": "stack",
    "lesson": "lessons",
    "preference": "preferences",
    "": "other",
}
_RANKS = {predicate: _KINDS.index(kind) for predicate, kind in _KIND_OF.items()}


@implements(OPEN_PORT)
async def open_port(
    memory: Memory, caller: Caller, *, port: int | None = None, holder: str, stay: bool = False
) -> OpenedPort:
    """With `stay`, the holder must ask again every few seconds, as an on-demand service needs.

    Otherwise the port is open for as long as it is used.
    """
    settings, ports = memory.settings, memory.ports
    if not memory.in_service:
        raise UserError("the page needs the service: run `claude-memory ui`")
    if port is not None and port > LAST_PORT:
        raise UsageError(f"port must be 0 to {LAST_PORT}")
    number = settings.http.port if port is None else port
    stay = stay or memory.lifetime.on_demand
    hold = (holder, HOLD_SECONDS) if stay else (VISITORS, UNUSED_SECONDS)
    opened = ports.hold(settings.data, number, *hold).number
    ports.save_promises(settings.data)
    return {"url": f"http://{LOOPBACK}:{opened}/?token={ports.token}", "port": opened, "stay": stay}


@implements(CLOSE_PORT)
async def close_port(memory: Memory, caller: Caller, *, holder: str) -> Empty:
    for port in memory.ports.release(holder):
        with anyio.move_on_after(HOLD_SECONDS):
            await port.closed.wait()
    return {}


@implements(MENU_CHOICES)
async def choices(memory: Memory, caller: Caller) -> MenuChoices:
    return {"agents": await memory.database.read(stats.agents)}


@implements(WAITING)
async def waiting(
    memory: Memory, caller: Caller, *, words: str = "", limit: int = MAX_PAGE, offset: int = 0
) -> WaitingResult:
    """A page each of the conflicts, requests and proposals that hold all the words."""
    view, page = await memory.view(caller), slice(offset, offset + min(limit, MAX_PAGE))

    def matches(*texts: str) -> bool:
        return all(word in " ".join(texts).casefold() for word in words.casefold().split())

    def query(db: Db) -> WaitingResult:
        pairs = conflicts_among(db, facts.visible(db, view, [Status.DISPUTED]))
        pairs = [pair for pair in pairs if matches(*(fact.statement.text for fact in pair))]
        requests = [
            request for request in requests_in(db, view) if matches(request["fact"]["text"])
        ]
        proposed = [fact for fact in proposals_in(db, view) if matches(fact.statement.text)]
        conflicts = [facts_json(db, pair, 1) for pair in pairs[page]]
        proposals = facts_json(db, proposed[page], 1)
        shown = [*chain(*conflicts), *(request["fact"] for request in requests[page]), *proposals]
        return {
            "conflicts": {"items": conflicts, "total": len(pairs)},
            "requests": {"items": requests[page], "total": len(requests)},
            "proposals": {"items": proposals, "total": len(proposed)},
            "before": _turns_before(db, shown),
        }

    return await memory.database.read(query)


@implements(SESSION_PAGE)
async def session_page(
    memory: Memory,
    caller: Caller,
    *,
    since: str | None = None,
    until: str | None = None,
    limit: int = MAX_PAGE,
    offset: int = 0,
) -> RecapResult:
    """The sessions that were active in a period, the latest first, each with its recap."""
    view = await memory.view(caller)

    def query(db: Db) -> RecapResult:
        filters = FilterArguments(since=since, until=until).resolved(db, view)
        return recaps(Presenter(db, view, False), filters, min(limit, MAX_PAGE) or 1, offset)

    return await memory.database.read(query)


@implements(FACT_PAGE)
async def fact_list(
    memory: Memory,
    caller: Caller,
    *,
    status: StatusChoice = "active",
    kind: Kind | None = None,
    words: str = "",
    limit: int = MAX_PAGE,
    offset: int = 0,
) -> FactPage:
    only_rank = _KINDS.index(kind) if kind else None
    wanted = fact_queries.FactFilter(await memory.view(caller), words.split(), _RANKS, only_rank)
    statuses = list(Status) if status == "all" else [Status(status)]

    def query(db: Db) -> FactPage:
        counts = {str(name): count for name, count in fact_queries.count_facts(db, wanted).items()}
        counts["all"] = sum(counts.values())
        order = list(labels_of(projects.load(db).values()))
        size = min(limit, MAX_PAGE)
        page = fact_queries.page_of_facts(db, wanted, statuses, order, size, offset)
        return {
            "facts": [
                {**shaped, "kind": _KIND_OF.get(fact.statement.predicate, "other")}
                for fact, shaped in zip(page, facts_json(db, page, 1), strict=True)
            ],
            "counts": counts,
            "total": counts[status],
        }

    return await memory.database.read(query)


@implements(SLOT_HISTORY)
async def slot(memory: Memory, caller: Caller, *, id: str) -> SlotHistory:
    """A fact among its forerunners, successors and rivals, oldest first."""

    def query(db: Db) -> SlotHistory:
        found = sorted(_relatives(db, require_fact(db, id)), key=lambda fact: fact.valid_from)
        return {
            "facts": [
                {
                    **shaped,
                    "active_from": iso_or_none(fact.active_from),
                    "superseded_by": fact.superseded_by,
                }
                for fact, shaped in zip(found, facts_json(db, found, 1), strict=True)
            ]
        }

    return await memory.database.read(query)


@implements(COMPLETE_WORD)
async def completion(memory: Memory, caller: Caller, *, start: str) -> WordCompletion:
    """The word that a half-typed one most often is, in the latest messages that have any."""
    if not start.isalnum():
        raise UsageError("start must be the letters and digits of one word")
    view = await memory.view(caller)
    found = await memory.database.read(candidates.latest_matching, view, f'"{start}"*', SAMPLED)
    pattern = re.compile(rf"(?<![^\W_]){start}[^\W_]+", re.IGNORECASE)
    words = Counter(word for message in found for word in pattern.findall(message.text))
    return {"word": words.most_common(1)[0][0] if words else None}


@implements(ACTIVITY)
async def activity(memory: Memory, caller: Caller, *, since: str) -> Activity:
    """The number of messages in each day from `since`, which is a midnight of the reader's."""
    view, start = await memory.view(caller), parse_time(since, now())
    counts = await memory.database.read(stats.messages_by_day, view, start, ACTIVITY_DAYS)
    return {"messages": counts}


@implements(RECENT_PROBLEMS)
async def recent_problems(memory: Memory, caller: Caller) -> ProblemList:
    """The problems at the end of the log, newest first, each once."""
    latest: dict[str, str] = {}
    for line in reversed(await anyio.to_thread.run_sync(_log_tail, memory.settings.log_file)):
        if problem := _problem_in(line):
            latest.setdefault(*problem)
    shown = list(latest.items())[:PROBLEMS_SHOWN]
    return {"problems": [{"text": text, "at": at} for text, at in shown]}


def _turns_before(db: Db, shown: Iterable[FactJson]) -> dict[str, str]:
    quoted = (receipt["message_id"] for fact in shown for receipt in fact["receipts"][-1:])
    return {
        message.id: ("…" if len(turn.text) > BEFORE_CHARS else "") + turn.text[-BEFORE_CHARS:]
        for message in messages.by_ids(db, filter(None, quoted))
        for turn in sessions.before(db, message, "talk", 1)
    }


def _relatives(db: Db, fact: Fact) -> list[Fact]:
    """A fact can be replaced from another slot, as one test runner is by another."""
    found, unvisited = {fact.id: fact}, [fact]
    while unvisited and len(found) < MAX_SLOT:
        near = unvisited.pop(0)
        for other in (
            *facts.by_ids(db, filter(None, (near.superseded_by, near.disputes))),
            *facts.replaced_by(db, near.id),
            *facts.disputing(db, [near.id]),
            *reversed(facts.of_slot(db, near)),
        ):
            if other.id not in found:
                found[other.id] = other
                unvisited.append(other)
    return list(found.values())[:MAX_SLOT]


def _log_tail(path: Path) -> list[bytes]:
    if not path.exists():
        return []
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - LOG_BYTES_READ, 0))
        return file.readlines()


def _problem_in(line: bytes) -> tuple[str, str] | None:
    """The text and time of the problem that a log line reports, if any."""
    try:
        entry = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None  # The first line of a tail is torn, and the last can be.
    match entry:
        case {"event": Event.PROBLEM_FOUND, "problem": problem, "timestamp": at}:
            return problem, at
        case {"event": Event.OPERATION_FAILED, "cause": cause, "timestamp": at}:
            return f"a request failed: {cause}", at
    return None
