"""A member's operations: joining and leaving a team, sharing facts, and the team's state."""

import os
from dataclasses import replace

from claude_memory.contracts.team import (
    JOIN_TEAM,
    LEAVE_TEAM,
    LIST_SHARED,
    SHARE,
    SHARING,
    TEAM_EXCHANGE,
    TEAM_STATUS,
    UNSHARE,
    SharedFacts,
    Sharing,
    TeamStatus,
)
from claude_memory.corrections.apply import ChangeRequest, correct
from claude_memory.errors import UserError
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.recall.serialize import facts_json
from claude_memory.records.claims import Act
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.times import now
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.operations.facts import require_fact
from claude_memory.settings import Settings
from claude_memory.store.connection import Db
from claude_memory.team.incoming import drop_received
from claude_memory.team.membership import Membership, load_membership, save_membership
from claude_memory.team.outgoing import candidates, shared_in
from claude_memory.team.projects import holders_of, ruled_origins
from claude_memory.team.report import Report, load_report, save_report


@implements(JOIN_TEAM)
async def join(
    memory: Memory, caller: Caller, *, url: str, password: str | None = None
) -> TeamStatus:
    """Joining the same team again changes the password."""
    from claude_memory.store import postgres, postgres_team
    from claude_memory.team.server import connected

    label, current = postgres.describe(url), load_membership(memory.settings)
    if current and current.label != label:
        raise UserError(f"this machine is in the team at {current.label}: run `team leave` first")
    await memory.database.become_writer()
    async with connected(url, password) as server:
        member = await server.ask(postgres_team.current_member)
        origins = [project.origin for project in await server.ask(postgres_team.own_projects)]
    if not origins:
        raise UserError(f"{member} is in none of the team's projects: ask its owner to add you")
    if caller.folder:
        await _know_checkout(memory, caller.folder, origins)
    device = current.device if current else os.urandom(8).hex()
    save_membership(memory.settings, Membership(url, password, label, member, device))
    return await exchange(memory, caller)


async def _know_checkout(memory: Memory, folder: str, origins: list[str]) -> None:
    """So that the team's facts are there for the first session in a fresh clone."""
    place, patterns = await memory.locator.place_of(folder), memory.settings.capture.exclude
    if place.origin in origins and not await memory.locator.is_excluded(folder, place, patterns):
        await memory.project_to_write_in(Caller(folder=folder))


@implements(LEAVE_TEAM)
async def leave(memory: Memory, caller: Caller) -> TeamStatus:
    """Take back what this machine shared, and drop the teammates' facts. It needs no server."""

    def forget_team(work: UnitOfWork) -> None:
        drop_received(work)
        save_report(work.db, Report())

    await memory.database.become_writer()
    problems = []
    async with memory.team_lock:
        try:
            await _take_all_back(memory)
        except UserError as error:
            fix = "`team remove` by its owner deletes them"
            problems.append(f"your facts may still be on the server ({error}): {fix}")
        await commit(memory, forget_team)
        memory.settings.team_file.unlink(missing_ok=True)
    return await status(memory, caller) | {"problems": problems}


async def _take_all_back(memory: Memory) -> None:
    if membership := load_membership(memory.settings):
        from claude_memory.store import postgres_team
        from claude_memory.team.server import connected

        async with connected(membership.url, membership.password) as server:
            await server.ask(postgres_team.delete_all_from, membership.device)


@implements(TEAM_EXCHANGE)
async def exchange(memory: Memory, caller: Caller) -> TeamStatus:
    membership = _require_membership(memory)
    from claude_memory.service.team_exchange import exchange_once

    await exchange_once(memory, membership)
    return await status(memory, caller)


@implements(TEAM_STATUS)
async def status(memory: Memory, caller: Caller) -> TeamStatus:
    if not (membership := load_membership(memory.settings)):
        return {"server": None, "member": None, "projects": [], "problems": []}
    report = await memory.database.read(load_report)
    return {
        "server": membership.label,
        "member": membership.member,
        "projects": report.projects,
        "problems": [*filter(None, [report.failure]), *report.problems],
    }


@implements(SHARE)
async def share(memory: Memory, caller: Caller, *, ids: list[str]) -> SharedFacts:
    """Share all of these facts, or none if one of them cannot be."""
    _require_membership(memory)
    return await _mark(memory, caller, Act.SHARE, ids)


@implements(UNSHARE)
async def unshare(memory: Memory, caller: Caller, *, ids: list[str]) -> SharedFacts:
    return await _mark(memory, caller, Act.UNSHARE, ids)


@implements(LIST_SHARED)
async def shared(memory: Memory, caller: Caller) -> SharedFacts:
    _require_membership(memory)
    settings = memory.settings

    def query(db: Db) -> SharedFacts:
        origins = load_report(db).origins
        found = {c.fact.id: c.fact for origin in origins for c in shared_in(db, settings, origin)}
        return {"facts": facts_json(db, list(found.values()), 1), "problems": []}

    return await memory.database.read(query)


@implements(SHARING)
async def sharing(memory: Memory, caller: Caller, *, id: str) -> Sharing:
    settings = memory.settings
    if not settings.team_file.exists():
        return {"shared": False, "possible": False}

    def query(db: Db) -> Sharing:
        fact = require_fact(db, id)
        (candidate,) = candidates(db, [fact])
        by_rule = not ruled_origins(settings).isdisjoint(_origins_of(db, settings, fact))
        possible = not _obstacle_to_sharing(db, settings, fact)
        return {"shared": possible and candidate.is_shared(by_rule), "possible": possible}

    return await memory.database.read(query)


def _require_membership(memory: Memory) -> Membership:
    if membership := load_membership(memory.settings):
        return membership
    raise UserError("this machine is in no team: run `claude-memory team join URL`")


async def _mark(memory: Memory, caller: Caller, act: Act, ids: list[str]) -> SharedFacts:
    def mark_one(work: UnitOfWork, id: str) -> str:
        fact = work.read(require_fact, id)
        if act is Act.SHARE and (obstacle := _obstacle_to_sharing(work.db, work.settings, fact)):
            raise UserError(f"{fact.id} {obstacle}, so nothing was shared")
        request = ChangeRequest(derive_id(caller.request_id, fact.id), now())
        after = max([request.at, candidates(work.db, [fact])[0].changed_at + 1])
        return correct(work, replace(request, at=after), act, fact)

    def change(work: UnitOfWork) -> list[Fact]:
        marked = dict.fromkeys(mark_one(work, id) for id in ids)
        return [work.read(require_fact, id) for id in marked]

    shaped = await memory.database.read(facts_json, await commit(memory, change), 1)
    sends_itself = not memory.in_service and memory.settings.team_file.exists()
    state = await (exchange if sends_itself else status)(memory, caller)
    return {"facts": shaped, "problems": state["problems"]}


def _obstacle_to_sharing(db: Db, settings: Settings, fact: Fact) -> str | None:
    if obstacle := candidates(db, [fact])[0].obstacle:
        return obstacle
    if not _origins_of(db, settings, fact):
        return "is in none of your team's projects, which `claude-memory team` lists"
    return None


def _origins_of(db: Db, settings: Settings, fact: Fact) -> list[str]:
    holders = holders_of(db, settings, load_report(db).origins)
    return [origin for origin, ids in holders.items() if fact.project_id in ids]
