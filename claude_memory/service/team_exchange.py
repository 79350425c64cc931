"""One exchange with a team's server: the store and the member's rows are made to agree."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from claude_memory.contracts.team import TeamProject
from claude_memory.errors import UserError
from claude_memory.records.team import Row
from claude_memory.service.commit import commit
from claude_memory.service.context import Memory
from claude_memory.settings import Settings
from claude_memory.store import postgres_team, state
from claude_memory.store.connection import Db
from claude_memory.team.incoming import incoming, receive
from claude_memory.team.membership import Membership, load_membership
from claude_memory.team.outgoing import MAX_SHARED, outgoing
from claude_memory.team.projects import holders_of, ruled_origins
from claude_memory.team.report import Report, load_report, save_report
from claude_memory.team.server import TeamServer, connected


class Inputs(NamedTuple):
    """The state of both sides."""

    local: object
    revisions: Mapping[str, int]


async def exchange_once(memory: Memory, membership: Membership) -> None:
    """On a connection of its own. A failure goes into the report."""
    await memory.database.become_writer()
    try:
        async with connected(membership.url, membership.password) as server:
            await exchange(memory, membership, server)
    except UserError as error:
        await note_failure(memory, membership, error)


async def exchange(
    memory: Memory, membership: Membership, server: TeamServer, last: Inputs | None = None
) -> Inputs | None:
    """Returns what it started from. With that as `last`, the next skips its work if it can."""
    async with memory.team_lock:
        if load_membership(memory.settings) != membership:
            return None
        await server.refresh()
        inputs = Inputs(await memory.database.read(local_inputs, memory.settings), server.revisions)
        if inputs != last:
            problems = await _receive(memory, membership, server)
            problems += await _send(memory, membership, server)
            projects = await _projects(memory, membership, server)
            await _store(memory, Report(projects, problems + _faults(memory, membership, server)))
        return inputs


def local_inputs(db: Db, settings: Settings) -> object:
    """All on this machine that an exchange depends on, in a form that is quick to compare."""
    report = load_report(db)
    holders = holders_of(db, settings, report.origins)
    return state.get(db, state.FACTS_REVISION), holders, report, settings.team


async def note_failure(memory: Memory, membership: Membership, error: UserError) -> None:
    failure = f"the team is waiting for {membership.label}: {error}"
    await _store(memory, replace(await memory.database.read(load_report), failure=failure))


async def _receive(memory: Memory, membership: Membership, server: TeamServer) -> list[str]:
    theirs = _rows(server, membership, own=False)
    changes = await memory.database.read(incoming, memory.settings, theirs)
    if changes.new or changes.gone:
        await commit(memory, receive, changes)
    return changes.problems


async def _send(memory: Memory, membership: Membership, server: TeamServer) -> list[str]:
    """Deletions go first, so that a server that is full still takes facts back."""
    device = membership.device
    plans = {
        origin: await memory.database.read(outgoing, memory.settings, origin, device, own)
        for origin, own in _rows(server, membership, own=True).items()
    }
    for origin, plan in plans.items():
        if plan.delete:
            await server.ask(postgres_team.delete_facts, origin, plan.delete)
    for origin, plan in plans.items():
        if plan.put:
            await server.ask(postgres_team.put_facts, origin, device, plan.put)
    if any(plan.put or plan.delete for plan in plans.values()):
        await server.refresh()
    return [
        f"{origin} has the {MAX_SHARED:,} facts that you can share, and {plan.left_out:,} more wait"
        for origin, plan in plans.items()
        if plan.left_out
    ]


def _rows(server: TeamServer, membership: Membership, *, own: bool) -> Mapping[str, list[Row]]:
    return {
        origin: [row for row in rows.values() if (row.author == membership.member) == own]
        for origin, rows in server.rows.items()
    }


async def _projects(
    memory: Memory, membership: Membership, server: TeamServer
) -> list[TeamProject]:
    holders = await memory.database.read(holders_of, memory.settings, list(server.rows))
    return [
        {
            "origin": origin,
            "here": bool(holders[origin]),
            "shared": len(own),
            "received": len(server.rows[origin]) - len(own),
        }
        for origin, own in _rows(server, membership, own=True).items()
    ]


def _faults(memory: Memory, membership: Membership, server: TeamServer) -> list[str]:
    if not server.rows:
        fix = "ask its owner to add you, or run `claude-memory team leave`"
        return [f"{membership.member} is in none of the team's projects: {fix}"]
    unknown = sorted(ruled_origins(memory.settings) - server.rows.keys())
    return [f"team.share names {origin}, which is none of your team's" for origin in unknown]


async def _store(memory: Memory, report: Report) -> None:
    """Only if it differs, since every write starts another exchange."""
    if report != await memory.database.read(load_report):
        await memory.database.write(save_report, report)
