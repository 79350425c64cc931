"""Listing and merging projects, and reading a repository's manifests."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from claude_memory.corrections.apply import ChangeRequest, statement_claim, undo_claim
from claude_memory.errors import UserError
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.pipeline.distill.claims import identity_of
from claude_memory.pipeline.distill.manifests import MANIFEST_NAMES, statements_from_manifest
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.projects.identity import current_project
from claude_memory.projects.locate import is_gone
from claude_memory.recall.serialize import facts_json, iso_or_none
from claude_memory.records.claims import By, Origin, Statement, Trust
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import Project
from claude_memory.records.text import Json, decode_saved, storable
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, operation
from claude_memory.store import claims, facts, projects, stats
from claude_memory.store.connection import Db

MAX_MANIFEST = 1_000_000
NOT_THE_PRODUCT = frozenset(
    [
        "build",
        "dist",
        "docs",
        "example",
        "examples",
        "fixtures",
        "node_modules",
        "samples",
        "target",
        "test",
        "tests",
        "third_party",
        "vendor",
        "venv",
    ]
)
WORKSPACES = ("apps", "crates", "packages", "services")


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
    project, settings = await memory.project_to_write_in(caller), memory.settings
    if await in_folder(project.root, is_gone, project.root):
        raise UserError(f"{project.root} is gone, so it has no manifests to read")
    is_excluded = exclusion(settings.capture.exclude)
    shown, unread = await in_folder(
        project.root, _read_manifests, Path(project.root), is_excluded, timeout=LONG_TIMEOUT_SECONDS
    )

    def change(work: UnitOfWork) -> Json:
        db, at = work.db, work.now
        wanted = {(*identity_of(said), said.quote): said for said in shown}
        held = {
            (*identity_of(claim.statement), claim.statement.quote): claim
            for claim in claims.of_origin(db, project.id, Origin.MANIFEST)
        }
        outdated = [
            undo_claim(claim.action, at)
            for key, claim in held.items()
            if key not in wanted and claim.statement.quote.partition(":")[0] not in unread
        ]
        for key, said in wanted.items():
            action = derive_id(caller.request_id, *key)
            request = ChangeRequest(action, at, By.OBSERVED, Trust.AGENT, Origin.MANIFEST)
            held.setdefault(key, statement_claim(request, said, project.id))
        current = [held[key] for key in wanted]
        work.add_claims([*outdated, *current])
        found = {fact.id: fact for claim in current if (fact := work.read(facts.find, claim.id))}
        return {"facts": facts_json(db, list(found.values())), "problems": list(unread.values())}

    return await commit(memory, change)


async def _require(memory: Memory, name: str) -> Project:
    if project := await memory.locator.project_named(name):
        return project
    raise UserError(f"{storable(name)} is no known project: `claude-memory projects` lists them")


def _read_manifests(
    root: Path, is_excluded: Callable[[str], bool]
) -> tuple[list[Statement], dict[str, str]]:
    """What they state, and why each of the others could not be read."""
    os.listdir(root)  # Raises on a denial, which `glob` takes for an empty folder.
    parts = [root, *root.glob("*/"), *(p for name in WORKSPACES for p in root.glob(f"{name}/*/"))]
    statements, unread = [], {}
    for part in sorted(parts):
        if part != root and (part.name in NOT_THE_PRODUCT or part.name.startswith(".")):
            continue
        for path in filter(os.path.isfile, (part / name for name in sorted(MANIFEST_NAMES))):
            if is_excluded(str(path)):
                continue
            name = storable(str(path.relative_to(root)))
            try:
                with path.open("rb") as file:
                    text = decode_saved(file.read(MAX_MANIFEST))
                statements += statements_from_manifest(name, text)
            except OSError as error:
                unread[name] = f"cannot read {name}: {error.strerror}"
            except UserError as error:
                unread[name] = str(error)
    return [replace(said, quote=redact(said.quote)) for said in statements], unread
