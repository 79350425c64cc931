"""Reads a repository's manifests, on request and when they change, and records its stack."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from claude_memory.corrections.apply import ChangeRequest, statement_claim, undo_claim
from claude_memory.errors import UserError
from claude_memory.files.disk import file_stamps
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, FolderAccessError, in_folder
from claude_memory.pipeline.distill.claims import identity_of
from claude_memory.pipeline.distill.manifests import MANIFEST_NAMES, statements_from_manifest
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.pipeline.tombstone_filter import TombstoneFilter
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.claims import By, Claim, Origin, Statement, Trust
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import Project, View
from claude_memory.records.text import decode_saved, storable
from claude_memory.service.commit import commit
from claude_memory.service.context import Memory
from claude_memory.store import claims, projects, sessions
from claude_memory.store.connection import Db
from claude_memory.store.pauses import open_pause

RECENT_SESSIONS = 100
"""The manifests of these sessions' projects are followed."""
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


class Manifests(NamedTuple):
    """What a repository's manifests state."""

    statements: list[Statement]
    unread: dict[str, str]
    """Why each of the others could not be read."""
    stamps: dict[Path, str]
    """Those of the files, and of the folders in which a new one would appear."""


async def read_manifests(memory: Memory, project: Project) -> Manifests:
    root, is_excluded = project.root, exclusion(memory.settings.capture.exclude)
    return await in_folder(root, _read, Path(root), is_excluded, timeout=LONG_TIMEOUT_SECONDS)


def record_stack(
    work: UnitOfWork, project: Project, found: Manifests, request_id: str = ""
) -> list[Claim]:
    """Store what the manifests show, undo what they no longer do, and return their claims.

    A purged fact comes back only on request, which `request_id` stands for.
    """
    wanted = {_key(said): said for said in found.statements}
    held = {_key(c.statement): c for c in claims.of_origin(work.db, project.id, Origin.MANIFEST)}
    outdated = [
        undo_claim(claim.action, work.now)
        for key, claim in held.items()
        if key not in wanted and claim.statement.quote.partition(":")[0] not in found.unread
    ]
    ids = {key: derive_id(project.root, *key) for key in wanted if key not in held}
    purged = TombstoneFilter(work.db, ids.values()).purged if request_id else ()
    for key, id in ids.items():
        action = derive_id(request_id, work.now, id, *key)
        request = ChangeRequest(action, work.now, By.OBSERVED, Trust.AGENT, Origin.MANIFEST)
        claim = statement_claim(request, wanted[key], project.id)
        held[key] = claim if id in purged else replace(claim, id=id)
    current = [held[key] for key in wanted]
    work.add_claims([*outdated, *current])
    return current


async def follow_manifests(memory: Memory) -> None:
    """Read the manifests of each repository in use, if they are new or have changed."""
    seen, is_excluded = memory.followed.manifests, exclusion(memory.settings.capture.exclude)
    for project in await memory.database.read(_repositories_in_use):
        # The folder is gone, or capture and the brief report that it is inaccessible.
        with suppress(FolderAccessError, FileNotFoundError, NotADirectoryError):
            root, stamps = project.root, seen.get(project.id, {})
            if await in_folder(root, _needs_reading, root, stamps, is_excluded):
                found = await read_manifests(memory, project)
                await commit(memory, record_stack, project, found)
                seen[project.id] = found.stamps


def _repositories_in_use(db: Db) -> list[Project]:
    """The subfolders of a home folder, or of one outside git, are unrelated to each other."""
    if open_pause(db):
        return []
    recent = {s.project_id for s in sessions.sessions(db, View(everything=True), RECENT_SESSIONS)}
    known = (project for id, project in projects.load(db).items() if id in recent)
    return [p for p in known if p.place.git_dir and p.root != os.path.expanduser("~")]


def _needs_reading(root: str, stamps: dict[Path, str], is_excluded: Callable[[str], bool]) -> bool:
    has_changed = not stamps or file_stamps(stamps) != list(stamps.values())
    return has_changed and not is_excluded(root)


def _key(said: Statement) -> tuple[str, ...]:
    return *identity_of(said), said.quote


def _read(root: Path, is_excluded: Callable[[str], bool]) -> Manifests:
    os.listdir(root)  # Raises on a denial, which `glob` takes for an empty folder.
    below = [*root.glob("*/"), *(p for name in WORKSPACES for p in root.glob(f"{name}/*/"))]
    parts = [root, *(p for p in below if p.name not in NOT_THE_PRODUCT and p.name[0] != ".")]
    candidates = (part / name for part in sorted(parts) for name in sorted(MANIFEST_NAMES))
    files = [path for path in candidates if os.path.isfile(path) and not is_excluded(str(path))]
    watched = [*parts, *files]
    found = Manifests([], {}, dict(zip(watched, file_stamps(watched), strict=True)))
    for path in files:
        name = storable(str(path.relative_to(root)))
        try:
            with path.open("rb") as file:
                stated = statements_from_manifest(name, decode_saved(file.read(MAX_MANIFEST)))
        except OSError as error:
            found.unread[name] = f"cannot read {name}: {error.strerror}"
        except UserError as error:
            found.unread[name] = str(error)
        else:
            found.statements.extend(replace(said, quote=redact(said.quote)) for said in stated)
    return found
