"""Operations that list, merge and split projects, and analyse the manifests of one."""

import os
from dataclasses import replace

from claude_memory.contracts.projects import (
    ANALYZE,
    LIST_PROJECTS,
    MERGE_PROJECTS,
    SPLIT_PROJECT,
    SUGGEST_JOINS,
    AnalyzeResult,
    MergeResult,
    ProjectJson,
    ProjectList,
    SplitResult,
    SuggestionList,
)
from claude_memory.errors import UserError
from claude_memory.files.folder_access import in_folder
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects import suggestions
from claude_memory.projects.exclusion import exclusion
from claude_memory.projects.identity import current_project, ensure_project, parts_of
from claude_memory.projects.locate import is_gone
from claude_memory.recall.serialize import facts_json, iso_or_none
from claude_memory.records.projects import Project
from claude_memory.records.text import storable
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements
from claude_memory.service.manifests import read_manifests, record_stack
from claude_memory.store import facts, projects, stats
from claude_memory.store.connection import Db


@implements(LIST_PROJECTS)
async def listing(memory: Memory, caller: Caller) -> ProjectList:
    is_excluded = exclusion(memory.settings.capture.exclude)

    def query(db: Db) -> ProjectList:
        sizes, counts = stats.project_sizes(db), facts.count_by_project(db)
        known = projects.load(db).values()
        listed: list[ProjectJson] = [
            {
                "root": project.root,
                "name": project.name,
                "origin": project.place.origin,
                "sessions": size.sessions,
                "messages": size.messages,
                "facts": counts.get(project.id, 0),
                "last_active": iso_or_none(size.last_active),
                "excluded": is_excluded(project.root),
                "joined": sorted(part.root for part in known if part.merged_into == project.id),
            }
            for project in known
            if (size := sizes.get(project.id, stats.NOTHING)).messages or project.id in counts
        ]
        return {"projects": sorted(listed, key=lambda p: p["last_active"] or "", reverse=True)}

    return await memory.database.read(query)


@implements(SUGGEST_JOINS)
async def suggest(memory: Memory, caller: Caller) -> SuggestionList:
    is_excluded = exclusion(memory.settings.capture.exclude)
    known = await memory.database.read(projects.load)
    gone = await memory.locator.gone_among(p.root for p in known.values() if not p.merged_into)
    found = await memory.database.read(suggestions.suggest, gone, is_excluded)
    return {
        "suggestions": [
            {"source": source.root, "target": target.root, "sessions": sessions, "evidence": why}
            for source, target, sessions, why in found
        ]
    }


@implements(MERGE_PROJECTS)
async def merge(
    memory: Memory,
    caller: Caller,
    *,
    sources: list[PathName],
    target: PathName,
    dry_run: bool = False,
) -> MergeResult:
    """`target` may be a folder in which nothing has been said yet."""
    named = [await _require(memory, source) for source in sources]
    known = await memory.locator.project_named(target)
    is_there = os.path.isabs(target) and not await memory.locator.gone_among([target])
    if known is None and is_there:
        await memory.refuse_excluded(replace(caller, folder=target))
    elif known is None:
        raise _unknown(target)

    def result(root: str, merged: list[Project]) -> MergeResult:
        roots = list(dict.fromkeys(project.root for project in merged))
        first = roots[0] if roots else None
        return {"project": root, "merged": first, "sources": roots, "dry_run": dry_run}

    if dry_run:
        root = (known or await memory.locator.place_of(target)).root
        return result(root, [project for project in named if project != known])
    place = await memory.locator.place_of(target)
    gone = await memory.locator.gone_paths({target: place})

    def change(work: UnitOfWork) -> MergeResult:
        db, merged = work.db, []
        kept = ensure_project(db, target, place, gone.__contains__) if is_there else known
        assert kept
        work.regroup_projects()
        for project in named:
            source, holder = current_project(db, project), current_project(db, kept)
            if source.id != holder.id:
                work.merge_projects(source.id, holder.id)
                merged.append(source)
        return result(current_project(db, kept).root, merged)

    return await commit(memory, change)


@implements(SPLIT_PROJECT)
async def split(memory: Memory, caller: Caller, *, root: PathName) -> SplitResult:
    """Undo the joins of the project at `root`, whether they were asked for or not."""
    spellings = {storable(root), storable(await in_folder(root, os.path.realpath, root))}

    def change(work: UnitOfWork) -> SplitResult:
        db = work.db
        work.regroup_projects()
        named = [project for project in projects.load(db).values() if project.root in spellings]
        if not named:
            raise UserError(
                f"{storable(root)} is not the root of a project, and a worktree or a subfolder is "
                "part of its repository: `claude-memory projects --json` lists what has joined"
            )
        part = max(named, key=lambda project: project.merged_into is not None)
        if len(group := parts_of(db, current_project(db, part))) < 2:
            raise UserError(f"{part.root} is not joined with any other project")
        work.split_project(part.id)
        rest = {current_project(db, p) for p in group} - {current_project(db, part)}
        return {"project": part.root, "split_from": sorted(project.root for project in rest)}

    return await commit(memory, change)


@implements(ANALYZE)
async def analyze(memory: Memory, caller: Caller) -> AnalyzeResult:
    """Record the stack that the manifests show, and take back what they no longer show."""
    project = await memory.project_to_write_in(caller)
    if await in_folder(project.root, is_gone, project.root):
        raise UserError(f"{project.root} is gone, so it has no manifests to read")
    manifests = await read_manifests(memory, project)

    def change(work: UnitOfWork) -> AnalyzeResult:
        current = record_stack(work, project, manifests, caller.request_id)
        found = {fact.id: fact for claim in current if (fact := work.read(facts.find, claim.id))}
        return {
            "facts": facts_json(work.db, list(found.values())),
            "problems": list(manifests.unread.values()),
        }

    return await commit(memory, change)


async def _require(memory: Memory, name: str) -> Project:
    if project := await memory.locator.project_named(name):
        return project
    raise _unknown(name)


def _unknown(name: str) -> UserError:
    return UserError(f"{storable(name)} is no known project: `claude-memory projects` lists them")
