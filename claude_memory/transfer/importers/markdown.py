"""Imports Markdown memory: Claude Code's auto-memory, and files such as MEMORY.md and USER.md."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from claude_memory.files.disk import read_text
from claude_memory.files.markdown_entries import (
    EVERY_PROJECT,
    POINTER,
    UNREADABLE,
    MarkdownEntry,
    entries_in,
)
from claude_memory.pipeline.distill.declared import read_as_a_whole, read_as_stated
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.projects.locate import MARKERS, UNKNOWN
from claude_memory.records.claims import Claim
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import GLOBAL
from claude_memory.records.times import Millis
from claude_memory.transfer.importers.claims import imported_claim, is_usable
from claude_memory.transfer.importers.markdown_files import auto_memory_of, folders_behind
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.project_matching import name_key
from claude_memory.transfer.report import SkipReason


class _Home(NamedTuple):
    project_id: int
    label: str
    """How the file named it. This goes into ids, since a project's id and path can change."""


@dataclass(frozen=True, slots=True)
class MarkdownFile:
    """The redacted entries of one file."""

    path: Path
    notes: list[MarkdownEntry]
    saved_at: Millis


def import_markdown(
    merge: Merge, files: Mapping[Path, MarkdownFile], here: str | None, project: str | None
) -> None:
    """Untagged entries go to `project`, else where their file belongs, else to `here`."""
    merge.report.found["files"] = len(files)
    for file in files.values():
        merge.report.found["entries"] += len(file.notes)
        if _is_excluded(merge, file.path):
            merge.skip(SkipReason.EXCLUDED, len(file.notes))
            continue
        untagged = any(not note.tags for note in file.notes)
        default = [_home_of(merge, file, here, project)] if untagged else []
        for note in file.notes:
            if not note.tags and _linked_file(file, note) in files:
                merge.skip(SkipReason.INDEX_LINE)
            elif UNREADABLE in note.tags:
                merge.skip(SkipReason.BAD_TAG)
            elif is_usable(merge, note.text):
                homes = [_tagged_home(merge, tag) for tag in note.tags] or default
                merge.add_claims(_claims(note, homes, file.saved_at, merge.now))


def read_markdown(paths: Sequence[Path]) -> tuple[dict[Path, MarkdownFile], list[str]]:
    """Read files and the topic files that they index, and say why any of many is unreadable."""
    problems = []
    files: dict[Path, MarkdownFile] = {}
    queue = list(paths)
    seen = set(paths)
    for path in queue:
        try:
            # Before splitting, since a private span or a key can run over many entries.
            notes = entries_in(redact(read_text(str(path))))
            files[path] = file = MarkdownFile(path, notes, max(path.stat().st_mtime_ns // 10**6, 0))
        except OSError as error:
            if len(queue) == 1:
                raise
            problems.append(f"cannot read {path}: {error.strerror}")
            continue
        if auto_memory_of(path) or path.parent.name.lower() == "memory":
            linked = {_linked_file(file, note) for note in notes} - seen
            queue += sorted(p for p in linked if p and p.is_file() and path.parent in p.parents)
            seen.update(queue)
    return files, problems


def _is_excluded(merge: Merge, path: Path) -> bool:
    """Whether the file lies in an excluded folder, or is Claude Code's auto-memory of one."""
    matcher, real = merge.matcher, merge.matcher.disk.get(Path.resolve, path)
    if any(matcher.excludes(str(place)) for place in (path, path.parent, real.parent)):
        return True
    if owner := auto_memory_of(path) or auto_memory_of(real):
        folders = _folders_of(merge, owner)
        return any(map(matcher.excludes, folders)) if folders else matcher.excludes_slug(owner.name)
    return False


def _folders_of(merge: Merge, owner: Path) -> list[str]:
    return merge.matcher.disk.get(folders_behind, owner, merge.matcher.roots())


def _linked_file(file: MarkdownFile, note: MarkdownEntry) -> Path | None:
    pointer = POINTER.match(note.text)
    return pointer and Path(os.path.normpath(file.path.parent / unquote(pointer["file"])))


def _tagged_home(merge: Merge, tag: str) -> _Home:
    if tag == EVERY_PROJECT:
        return _Home(GLOBAL, tag)
    return _Home(merge.matcher.named(tag), name_key(tag))


def _home_of(merge: Merge, file: MarkdownFile, here: str | None, project: str | None) -> _Home:
    matcher, folder = merge.matcher, str(file.path.parent)
    if owner := auto_memory_of(file.path):
        folders = [project] if project else _folders_of(merge, owner)
        return _Home(matcher.one_of(folders, owner.name.strip("-") or UNKNOWN.root), owner.name)
    if any(note.tags for note in file.notes) or (
        file.path.name.lower() == "user.md" and not project
    ):
        return _Home(GLOBAL, EVERY_PROJECT)
    chosen = project or (folder if _is_in_project(merge, folder) else here) or folder
    return _Home(matcher.of_folder(chosen), matcher.disk.place_of(chosen).root)


def _is_in_project(merge: Merge, folder: str) -> bool:
    disk = merge.matcher.disk
    place = disk.place_of(folder)
    marked = any(disk.get(os.path.isfile, f"{place.root}/{name}") for name in MARKERS)
    return bool(place.git_dir) or marked or merge.matcher.has_project_at(folder)


def _claims(
    note: MarkdownEntry, homes: Sequence[_Home], at: Millis, now: Millis
) -> Iterator[Claim]:
    """Ids leave out the file and its time, so an entry stays the same claim when either changes."""
    text = POINTER.sub(r"\g<title>", note.text)
    statements = [read_as_a_whole(text)] if note.is_warning else read_as_stated(text)
    for number, said in enumerate(statements):
        for home in homes:
            id = derive_id("markdown", home.label, note.text, number)
            yield imported_claim(id, said, home.project_id, at, now)
