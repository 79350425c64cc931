"""Follows the notes that agents write for themselves."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

import anyio

from claude_memory.errors import UserError
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, FolderAccessError, in_folder
from claude_memory.files.markdown_entries import EVERY_PROJECT
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.claims import Claim
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import GLOBAL
from claude_memory.records.text import storable
from claude_memory.records.times import Millis, now
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.store import projects, state
from claude_memory.store.connection import Db
from claude_memory.transfer.notes.claims import note_claim, update_notes
from claude_memory.transfer.notes.notebooks import (
    UNTAGGED,
    Note,
    Notebook,
    find_notebooks,
    read_notes,
)
from claude_memory.transfer.project_matching import name_key

NOTEBOOKS = "notebooks"
NOTES_READ_AT = "notes read at"


class _Checkpoint(NamedTuple):
    """A notebook as this machine last read it. Another machine's notes are not retired here."""

    stamp: str
    claim_ids: list[str]


async def follow_notes(memory: Memory) -> list[str]:
    """Read the notebooks that have changed, and return the problems. It writes only for those."""
    settings, started = memory.settings.capture, now()
    books: list[Notebook] = []
    if settings.notes:
        home, is_excluded = os.path.expanduser("~"), exclusion(settings.exclude)
        books = await in_folder(home, find_notebooks, is_excluded, timeout=LONG_TIMEOUT_SECONDS)
    checkpoints, roots = await memory.database.read(_load)
    problems = []
    for book in books:
        stamp = derive_id(book.stamp, *settings.exclude)
        # Where a note's project was looked up by name or is unknown, a new project may be it.
        with_projects = derive_id(stamp, *sorted(roots))
        if (last := checkpoints.pop(book.key, None)) and last.stamp in (stamp, with_projects):
            continue
        try:
            found, is_settled = await _read(memory, book, roots)
        except OSError as error:
            problems.append(f"cannot read the notes in {storable(str(book.folder))}: {error}")
        except FolderAccessError as error:
            problems.append(str(error))
        else:
            stamp = stamp if is_settled else with_projects
            await commit(memory, _store, book.key, stamp, found, memory.followed.notes_read_at)
    for key in checkpoints:
        await commit(memory, _store, key, "", [], None)
    memory.followed.notes_read_at = started
    return problems


def _load(db: Db) -> tuple[dict[str, _Checkpoint], frozenset[str]]:
    saved = {key: _Checkpoint(*one) for key, one in state.get(db, NOTEBOOKS, {}).items()}
    return saved, frozenset(filter(os.path.isabs, projects.roots(db).values()))


def _store(
    work: UnitOfWork, key: str, stamp: str, found: list[Claim], read_at: Millis | None
) -> None:
    """With no stamp, the notebook is gone."""
    checkpoints, _ = _load(work.db)
    last = checkpoints.pop(key, None)
    if stamp:
        checkpoints[key] = _Checkpoint(stamp, [claim.id for claim in found])
    elsewhere = {id for other, one in checkpoints.items() if other != key for id in one.claim_ids}
    before = set(last.claim_ids if last else ()) - elsewhere
    if last and read_at is None:
        read_at = state.get(work.db, NOTES_READ_AT)
    update_notes(work, before, found, read_at)
    state.put(work.db, NOTEBOOKS, {other: list(one) for other, one in checkpoints.items()})
    state.put(work.db, NOTES_READ_AT, work.now)


async def _read(memory: Memory, book: Notebook, roots: frozenset[str]) -> tuple[list[Claim], bool]:
    """A notebook's claims, and whether every note named the folder of a project."""
    notes = await in_folder(str(book.folder), read_notes, book, roots, timeout=LONG_TIMEOUT_SECONDS)
    folders = await anyio.to_thread.run_sync(lambda: [_folder_of(note, roots) for note in notes])
    ids = {folder: await _project_id(memory, folder) for folder in set(folders)}
    placed = {
        note: id for note, f in zip(notes, folders, strict=True) if (id := ids[f]) is not None
    }
    found = await anyio.to_thread.run_sync(_claims, book.agent, placed, now())
    return found, all(note in placed and os.path.isabs(note.home) for note in notes)


def _claims(agent: str, placed: Mapping[Note, int], at: Millis) -> list[Claim]:
    return [note_claim(agent, note, project_id, at) for note, project_id in placed.items()]


def _folder_of(note: Note, roots: frozenset[str]) -> str:
    """The folder that a note is about, `EVERY_PROJECT`, or "" where that is in doubt."""
    if note.home == EVERY_PROJECT or note.home.startswith(("/", "~/")):
        return os.path.expanduser(note.home)
    is_untagged = note.home == UNTAGGED
    names = re.findall(r"\w+(?:[.-]\w+)*", note.entry.text) if is_untagged else [note.home]
    keys = set(map(name_key, names))
    matches = [root for root in roots if name_key(os.path.basename(root)) in keys]
    if is_untagged and not matches:
        return EVERY_PROJECT
    return matches[0] if len(matches) == 1 else ""


async def _project_id(memory: Memory, folder: str) -> int | None:
    """None for a folder that is excluded, or neither there nor known."""
    if not os.path.isabs(folder):
        return GLOBAL if folder == EVERY_PROJECT else None
    try:
        return (await memory.project_to_write_in(Caller(folder=folder))).id
    except FolderAccessError:
        raise
    except UserError:
        return None
