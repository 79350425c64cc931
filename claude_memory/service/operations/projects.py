"""Listing and merging projects, and reading a repository's manifests."""

from claude_memory.errors import UserError
from claude_memory.files.folder_access import in_folder
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.projects.identity import current_project
from claude_memory.projects.locate import is_gone
from claude_memory.recall.serialize import facts_json, iso_or_none
from claude_memory.records.projects import Project
from claude_memory.records.text import Json, storable
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, operation
from claude_memory.service.manifests import read_manifests, record_stack
from claude_memory.store import facts, projects, stats
from claude_memory.store.connection import Db


@operation
async def listing(memory: Memory, caller: Caller) -> Json:
    is_excluded = exclusion(memory.settings.capture.exclude)

    def query(db: Db) -> Json:
        sizes, counts = stats.project_sizes(db), facts.count_by_project(db)
        listed = [
            {
                "root": project.root,
                "name": project.name,
                "origin": project.place.origin,
                "sessions": size.sessions,
                "messages": size.messages,
                "facts": counts.get(project.id, 0),
                "last_active": iso_or_none(size.last_active),
                "excluded": is_excluded(project.root),
            }
            for project in projects.load(db).values()
            if (size := sizes.get(project.id, stats.NOTHING)).messages or project.id in counts
        ]
        return {"projects": sorted(listed, key=lambda p: p["last_active"] or "", reverse=True)}

    return await memory.database.read(query)


@operation
async def merge(memory: Memory, caller: Caller, *, source: PathName, target: PathName) -> Json:
    named = await _require(memory, source), await _require(memory, target)

    def change(work: UnitOfWork) -> Json:
        merged, kept = (current_project(work.db, project) for project in named)
        if merged.id != kept.id:
            work.merge_projects(merged.id, kept.id)
        return {"project": kept.root, "merged": merged.root if merged.id != kept.id else None}

    return await commit(memory, change)


@operation
async def analyze(memory: Memory, caller: Caller) -> Json:
    """Record the stack that the manifests show, and take back what they no longer show."""
    project = await memory.project_to_write_in(caller)
    if await in_folder(project.root, is_gone, project.root):
        raise UserError(f"{project.root} is gone, so it has no manifests to read")
    manifests = await read_manifests(memory, project)

    def change(work: UnitOfWork) -> Json:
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
    raise UserError(f"{storable(name)} is no known project: `claude-memory projects` lists them")
