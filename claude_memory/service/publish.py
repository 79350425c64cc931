"""Publishing a project's snapshots, and keeping those that this profile published fresh.

What was asked for is kept in the store, not in the file: a teammate's checked-in snapshot is never
rewritten from a memory that does not hold their facts.
"""

import os
from dataclasses import asdict

import anyio

from claude_memory.agents import canonical_name
from claude_memory.errors import UserError
from claude_memory.files.disk import checkout_of, explained_errors
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.instructions.snapshot_files import (
    Outcome,
    Publication,
    digests_of,
    facts_in,
    is_in_place,
    keeping_others,
    pages_of,
    removals_of,
    shared_lines,
    sparing_others,
    write_pages,
)
from claude_memory.instructions.snapshot_text import Conflict, bullet
from claude_memory.projects.locate import is_gone, read_place
from claude_memory.recall.serialize import conflicts_among
from claude_memory.records.claims import Trust, author_of_note
from claude_memory.records.facts import Fact, Status
from claude_memory.records.ids import derive_id
from claude_memory.records.predicates import COMMAND_PREDICATES
from claude_memory.records.projects import View
from claude_memory.records.sharing import why_unshareable
from claude_memory.records.text import storable
from claude_memory.records.times import now, parse_time
from claude_memory.service.context import Caller, Memory
from claude_memory.store import facts, state
from claude_memory.store.connection import Db

Outcomes = dict[str, Outcome]
Published = dict[str, list[Publication]]
"""By checkout."""

REFRESH_WAIT_SECONDS = 1.5


async def publish_snapshot(memory: Memory, folder: str, publication: Publication) -> Outcomes:
    await memory.refuse_excluded(Caller(folder=folder))
    root = await in_folder(folder, _root_to_write_in, folder)
    await memory.database.become_writer()
    outcomes = await _write(memory, root, publication, asked=True)
    await memory.database.write(_record, root, publication, True)
    return outcomes | await _refresh_local(memory, root, publication)


async def withdraw_snapshot(memory: Memory, folder: str, publication: Publication) -> Outcomes:
    root = await in_folder(folder, _root_to_write_in, folder)
    await memory.database.write(_record, root, publication, False)
    with explained_errors():
        pages = await in_folder(root, removals_of, publication, root)
        outcomes = await in_folder(root, write_pages, root, pages, timeout=LONG_TIMEOUT_SECONDS)
    return outcomes | await _refresh_local(memory, root, publication)


async def published_facts(folder: str, publication: Publication) -> set[str]:
    root = await in_folder(folder, _root_to_write_in, folder)
    with explained_errors():
        return await in_folder(root, facts_in, root, publication)


async def published_by_others(memory: Memory, folder: str, view: View) -> dict[str, str]:
    """The facts that only the checkout's shared snapshots state, each with its file."""
    root = await memory.locator.read_or(folder, folder, _root_of, folder)
    lines: dict[str, str] = await memory.locator.read_or({}, root, shared_lines, root)

    def not_ours(db: Db) -> dict[str, str]:
        published = set(state.get(db, state.PUBLISHED_LINES, []))
        held = set(map(bullet, facts.visible(db, View(view.project), [Status.ACTIVE])))
        others = (line for line in lines if line not in held and derive_id(line) not in published)
        return {line[2:]: lines[line] for line in others}

    return await memory.database.read(not_ours) if lines else {}


async def refresh_snapshots(memory: Memory, folder: str | None = None) -> None:
    """Those of the folder's checkout, or all. One that has been deleted stays deleted."""
    published = await memory.database.read(published_snapshots)
    roots = set(published)
    if folder is not None and roots:
        roots &= {await memory.locator.read_or(folder, folder, _root_of, folder)}

    async def refresh_checkout(root: str) -> None:
        for publication in published[root]:
            problem = f"snapshot {root}/{publication.path}"
            try:
                await _refresh(memory, root, publication)
                memory.problems.clear(problem)
            except UserError as error:
                memory.problems.report(problem, f"a snapshot is out of date: {error}")

    async with anyio.create_task_group() as tasks:
        for root in roots:
            tasks.start_soon(refresh_checkout, root)


async def refresh_snapshots_briefly(memory: Memory) -> None:
    """All of them. The service finishes behind the answer if some project's folder is slow."""
    done = anyio.Event()

    async def work() -> None:
        try:
            await refresh_snapshots(memory)
        finally:
            done.set()

    if not memory.in_service:
        await work()
        return
    memory.in_background(work)
    with anyio.move_on_after(REFRESH_WAIT_SECONDS):
        await done.wait()


async def _refresh(memory: Memory, root: str, publication: Publication) -> Outcomes:
    with explained_errors():
        if not await in_folder(root, is_in_place, publication, root):
            return {}
    return await _write(memory, root, publication, asked=False)


async def _refresh_local(memory: Memory, root: str, changed: Publication) -> Outcomes:
    """The local snapshot holds what the shared one does not."""
    if (changed.target, changed.mode) == ("claude", "shared"):
        for publication in (await memory.database.read(published_snapshots)).get(root, []):
            if publication.mode == "local":
                return await _refresh(memory, root, publication)
    return {}


async def _write(memory: Memory, root: str, publication: Publication, *, asked: bool) -> Outcomes:
    async with memory.publish_locks[root]:
        view = await memory.view(Caller(folder=root))
        found, conflicts = await memory.database.read(_contents, view, publication)
        published = set(await memory.database.read(state.get, state.PUBLISHED_LINES, []))
        with explained_errors():
            pages = await in_folder(root, pages_of, publication, root, found, conflicts)
            if publication.mode == "shared":
                if new := digests_of(pages) - published:
                    await memory.database.write(
                        state.put, state.PUBLISHED_LINES, sorted(published | new)
                    )
                published |= await memory.database.read(_private_lines, view)
                merge = keeping_others if asked else sparing_others
                pages = await in_folder(root, merge, root, pages, published)
            return await in_folder(root, write_pages, root, pages, timeout=LONG_TIMEOUT_SECONDS)


def _contents(db: Db, view: View, publication: Publication) -> tuple[list[Fact], list[Conflict]]:
    start = parse_time(publication.since, now()) if publication.since else 0
    reader = canonical_name(publication.target)

    def belongs(fact: Fact) -> bool:
        # Commands that were only seen to run come and go, and would rewrite the file all day.
        passing = fact.statement.predicate in COMMAND_PREDICATES and fact.trust < Trust.TYPED
        withheld = publication.mode == "shared" and why_unshareable(fact)
        readers_own_note = fact.trust < Trust.TYPED and author_of_note(fact.statement) == reader
        return fact.last_said >= start and not (passing or withheld or readers_own_note)

    # A teammate's words stay out of the files that an agent takes for its instructions.
    standing = facts.visible(db, view, [Status.ACTIVE, Status.DISPUTED])
    found = [fact for fact in standing if belongs(fact) and not fact.statement.author]
    conflicts = [p for p in conflicts_among(db, found) if not any(f.statement.author for f in p)]
    if publication.mode == "shared":
        conflicts = [pair for pair in conflicts if not any(map(why_unshareable, pair))]
    return [fact for fact in found if fact.status is Status.ACTIVE], conflicts


def _private_lines(db: Db, view: View) -> set[str]:
    """Digests of the facts that are marked private, which another device may have published."""
    standing = facts.visible(db, view, [Status.ACTIVE, Status.DISPUTED])
    return {derive_id(bullet(fact)) for fact in standing if fact.private}


def published_snapshots(db: Db) -> Published:
    stored = state.get(db, state.SNAPSHOTS, {})
    return {root: [Publication(**fields) for fields in own] for root, own in stored.items()}


def _record(db: Db, root: str, publication: Publication, wanted: bool) -> None:
    published = published_snapshots(db)
    others = [other for other in published.get(root, []) if other.path != publication.path]
    own = [*others, publication] if wanted else others
    published[root] = sorted(own, key=lambda one: one.mode == "local")
    state.put(
        db, state.SNAPSHOTS, {r: list(map(asdict, kept)) for r, kept in published.items() if kept}
    )


def _root_of(folder: str) -> str:
    """A worktree loads its own rules, not those of the main checkout."""
    place = read_place(folder)
    return storable((place.git_dir and checkout_of(os.path.realpath(folder))) or place.root)


def _root_to_write_in(folder: str) -> str:
    if is_gone(folder):
        raise UserError(f"{folder} is not a folder")
    if (root := _root_of(folder)) in ("/", os.path.realpath(os.path.expanduser("~"))):
        raise UserError(f"a snapshot in {root} would load in every project: go to a project first")
    return root
