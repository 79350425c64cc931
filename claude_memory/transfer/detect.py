"""Tells what a path holds by its content, and imports it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from claude_memory.errors import UserError
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.text import decode_saved
from claude_memory.store import foreign_db
from claude_memory.transfer.export_format import import_export
from claude_memory.transfer.importers import claude_mem, ruby_gem
from claude_memory.transfer.importers.markdown import import_markdown
from claude_memory.transfer.importers.markdown_entries import looks_like_notes
from claude_memory.transfer.importers.markdown_files import memory_files_under
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.report import ImportReport
from claude_memory.watchers.transcript_files import open_regular, plain_bytes

OPENING_BYTES = 8192
MAX_LINE = 100_000_000
LFS_POINTER = "version https://git-lfs"


@dataclass(frozen=True, slots=True)
class ImportRequest:
    """What to import, and which project takes the entries that name none."""

    path: Path
    here: str | None = None
    """The folder that the person is in."""
    project: str | None = None
    """The folder that they gave for entries that name no project."""
    report: Callable[[int, int], None] = lambda done, total: None
    """Shows progress, and may raise to call the import off."""


def import_path(work: UnitOfWork, request: ImportRequest) -> ImportReport:
    """All or nothing, provided that it runs in a transaction."""
    try:
        report = _import(work, request)
    except OSError as error:
        raise UserError(
            f"cannot read {error.filename or request.path}: {error.strerror}"
        ) from error
    report.unmatched_projects = [
        root for root in report.projects if not (os.path.isabs(root) and os.path.isdir(root))
    ]
    return report


def _import(work: UnitOfWork, request: ImportRequest) -> ImportReport:
    path, settings = request.path, work.settings
    if path.is_dir():
        merge = Merge(work, request.here, lambda: request.report(0, 0))
        _import_folder(merge, request)
        return merge.finish()
    # Closing a second descriptor of the database would drop this process's locks on it.
    if any(map(path.samefile, settings.data.glob(f"{settings.database.name}*"))):
        raise UserError(f"{path} is this profile's own database")
    with open_regular(str(path)) as file:
        size = os.fstat(file.fileno()).st_size
        merge = Merge(work, request.here, lambda: request.report(file.tell(), size))
        _import_file(merge, request, file)
        return merge.finish()


def _import_folder(merge: Merge, request: ImportRequest) -> None:
    if not (files := memory_files_under(request.path)):
        raise UserError(f"{request.path} holds no MEMORY.md, USER.md or memory folder: name a file")
    merge.report.format = "markdown"
    import_markdown(merge, files, request.here, request.project)


def _import_file(merge: Merge, request: ImportRequest, file: BinaryIO) -> None:
    path = request.path
    start = os.pread(file.fileno(), OPENING_BYTES, 0)
    opening = decode_saved(start).lstrip()
    if start.startswith(foreign_db.SQLITE_MAGIC):
        _import_database(merge, request)
    elif opening.startswith(LFS_POINTER):
        raise UserError(f"{path} is only a Git LFS pointer: run `git lfs pull` first")
    elif _is_markdown(path, opening):
        merge.report.format = "markdown"
        import_markdown(merge, [path], request.here, request.project)
    elif _is_json(opening) or path.suffix.lower() in (".jsonl", ".zst"):
        if request.project:
            raise UserError("an export names its own projects: leave out --project")
        merge.report.format = "export"
        merge.work.mark_imported()
        content = plain_bytes(file, str(path))
        import_export(merge, iter(lambda: content.readline(MAX_LINE), b""), str(path))
    else:
        raise UserError(
            f"{path} is not an export, Markdown memory, or a database of claude-mem or of the "
            "claude_memory gem"
        )


def _import_database(merge: Merge, request: ImportRequest) -> None:
    with foreign_db.opened(request.path) as peer:
        if claude_mem.is_claude_mem(peer):
            if request.project:
                raise UserError("claude-mem's database names its own projects: leave out --project")
            merge.report.format = claude_mem.SOURCE
            claude_mem.import_claude_mem(merge, peer)
        elif ruby_gem.is_ruby_gem(peer):
            merge.report.format = ruby_gem.SOURCE
            ruby_gem.import_ruby_gem(merge, peer, request.project)
        elif peer.is_ours():
            raise UserError(
                f"{request.path} is a claude-memory database: `restore` it, or import an `export`"
            )
        else:
            raise UserError(f"{request.path} is no database of claude-mem or the claude_memory gem")


def _is_json(opening: str) -> bool:
    """The second line counts too, so that an export with a damaged first line is still one."""
    first, _, rest = opening.partition("\n")
    return first.startswith("{") or (rest.startswith('{"type"') and not first.startswith("```"))


def _is_markdown(path: Path, opening: str) -> bool:
    is_binary = sum(c < " " and c not in "\t\n\f\x1b" for c in opening) > len(opening) / 100
    if is_binary or _is_json(opening):
        return False
    named_so = path.suffix.lower() in (".md", ".markdown", ".txt")
    return named_so or (path.suffix.lower() != ".jsonl" and looks_like_notes(opening))
