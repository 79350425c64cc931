"""Operations that only the web page uses, and those that open and close its port."""

import re
from collections import Counter
from pathlib import Path
from typing import Literal, get_args

import anyio
import orjson

from claude_memory.contracts.shapes import Empty
from claude_memory.contracts.web import (
    ACTIVITY,
    CLOSE_PORT,
    COMPLETE_WORD,
    CONVERSATION,
    FACT_PAGE,
    MENU_CHOICES,
    OPEN_PORT,
    RECENT_PROBLEMS,
    SLOT_HISTORY,
    WAITING,
    Activity,
    ConversationPage,
    FactPage,
    MenuChoices,
    OpenedPort,
    ProblemList,
    SlotHistory,
    WaitingResult,
    WordCompletion,
)
from claude_memory.errors import UsageError, UserError
from claude_memory.log import Event
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.serialize import conflicts_among, facts_json, iso_or_none
from claude_memory.records.facts import Fact, Status
from claude_memory.records.predicates import COMMAND_PREDICATES, POLICIES
from claude_memory.records.projects import View
from claude_memory.records.text import one_line
from claude_memory.records.times import now, parse_time
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.operations.corrections import RECEIPTS_SHOWN, proposals_in, requests_in
from claude_memory.service.operations.facts import StatusChoice, require_fact
from claude_memory.service.ports import LOOPBACK, UNUSED_SECONDS, VISITORS
from claude_memory.store import candidates, fact_queries, facts, messages, projects, sessions, stats
from claude_memory.store.connection import Db

Kind = Literal["stack", "rules", "decisions", "preferences", "commands", "other"]

MAX_PAGE = 500
HOLD_SECONDS = 10
LAST_PORT = 65535
MAX_SLOT = 30
ACTIVITY_DAYS = 30
TITLE_CHARS = 90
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
    return {"url": f"http://{LOOPBACK}:{opened}/?token={ports.token}", "port": opened, "stay": stay}


@implements(CLOSE_PORT)
async def close_port(memory: Memory, caller: Caller, *, holder: str) -> Empty:
    for port in memory.ports.release(holder):
        with anyio.move_on_after(HOLD_SECONDS):
            await port.closed.wait()
    return {}


@implements(MENU_CHOICES)
async def choices(memory: Memory, caller: Caller) -> MenuChoices:
    """The projects and agents for the page's menus."""
    known = (await memory.database.read(projects.load)).values()
    return {
        "roots": [project.root for project in known if project.merged_into is None],
        "agents": await memory.database.read(stats.agents),
    }


@implements(WAITING)
async def waiting(memory: Memory, caller: Caller, *, limit: int = MAX_PAGE) -> WaitingResult:
    """The first `limit` conflicts, requests and proposals, each with their total."""
    view = await memory.view(caller)

    def query(db: Db) -> WaitingResult:
        disputed = facts.visible(db, view, [Status.DISPUTED], limit)
        requests, proposed = (
            requests_in(db, view),
            proposals_in(db, view),
        )
        return {
            "conflicts": {
                "items": [facts_json(db, pair, 1) for pair in conflicts_among(db, disputed)],
                "total": facts.count(db, view)[Status.DISPUTED],
            },
            "requests": {"items": requests[:limit], "total": len(requests)},
            "proposals": {
                "items": facts_json(db, proposed[:limit], RECEIPTS_SHOWN),
                "total": len(proposed),
            },
        }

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
        page = fact_queries.page_of_facts(db, wanted, statuses, min(limit, MAX_PAGE), offset)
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


@implements(CONVERSATION)
async def conversation(
    memory: Memory,
    caller: Caller,
    *,
    session: str,
    around: str | None = None,
    limit: int = MAX_PAGE,
    offset: int = 0,
) -> ConversationPage:
    """A page of a session's messages in full: from `offset`, or with `around` in its middle."""
    size = min(limit, MAX_PAGE)

    def query(db: Db) -> ConversationPage:
        if messages.find_session(db, session) != session:
            return {"title": None, "messages": [], "offset": 0, "total": 0}
        found, reader, start = (
            sessions.session_named(db, session),
            Presenter(db, View(), False),
            offset,
        )
        for middle in messages.by_ids(db, [around] if around else []):
            start = max(sessions.place_of(db, middle) - size // 2, 0)
        request = next(iter(sessions.opening_requests(db, found, 1)), None)
        return {
            "title": found.title or (one_line(request.text, TITLE_CHARS) if request else None),
            "messages": [reader.message(m, m.text) for m in sessions.page(db, found, size, start)],
            "offset": start,
            "total": sessions.count_messages(db, found),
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
