"""Imports a path in two steps: read it ahead, by its format, then merge it in a transaction."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple, TypeVar

from claude_memory.errors import UserError
from claude_memory.files.markdown_entries import looks_like_notes
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.text import decode_saved
from claude_memory.records.times import now
from claude_memory.settings import Settings
from claude_memory.store import foreign_db
from claude_memory.store.connection import Db
from claude_memory.transfer.disk_cache import DiskCache
from claude_memory.transfer.export_format import import_export
from claude_memory.transfer.importers import claude_mem, ruby_gem
from claude_memory.transfer.importers.markdown import import_markdown, read_markdown
from claude_memory.transfer.importers.markdown_files import memory_files_under
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.report import ImportReport
from claude_memory.watchers.transcript_files import open_regular, plain_bytes

T = TypeVar("T")

EXPORT = "export"
OPENING_BYTES = 8192
MAX_LINE = 100_000_000
RECORDS_BETWEEN_SLEEPS = 20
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


class ImportSource(NamedTuple):
    """A source that has been read into memory or into a private copy."""

    format: str
    add_to: Callable[[Merge], None]
    progress: Callable[[], tuple[int, int]] = lambda: (0, 0)


@dataclass(frozen=True, slots=True)
class PreparedImport:
    """An import whose files are read and whose folders are located."""

    request: ImportRequest
    source: ImportSource
    disk: DiskCache

    def merge(self, work: UnitOfWork, give_way: Callable[[], None] | None = None) -> ImportReport:
        """Add it to the store. All or nothing, unless `give_way` commits a part of it."""
        source, request = self.source, self.request

        def tick() -> None:
            request.report(*source.progress())

        merge = Merge(work, self.disk, request.here, tick, give_way=give_way)
        merge.report.format = source.format
        with _explained_errors(request.path):
            source.add_to(merge)
        return merge.finish()

    def unmatched(self, roots: Iterable[str]) -> list[str]:
        """The project roots that are no folder here. Ask outside the transaction."""
        return [root for root in roots if not (os.path.isabs(root) and os.path.isdir(root))]


class _Survey(Merge):
    """A merge that stores no records.

    An importer that runs on it makes its lookups, and meets any damage in its source.
    """

    def _batches(self, records: Iterable[T]) -> Iterator[list[T]]:
        for _ in super()._batches(_sharing_the_gil(records)):
            yield from ()


def _sharing_the_gil(records: Iterable[T]) -> Iterator[T]:
    """Beside a thread that only computes, each of capture's system calls would wait 5 ms."""
    for number, record in enumerate(records):
        if not number % RECORDS_BETWEEN_SLEEPS:
            time.sleep(1e-6)
        yield record


def prepare_import(
    request: ImportRequest, settings: Settings, scratch: Db, resources: ExitStack
) -> PreparedImport:
    """Do an import's disk work, which can block, so that the writer need not.

    `scratch` is a throwaway store with a copy of the projects. `resources` gets the temporary
    copy of the source, which has no name on disk and so cannot outlive a crash.
    """
    disk = DiskCache()
    with _explained_errors(request.path):
        source = _read_source(request, settings, resources)
        work = UnitOfWork(scratch, settings, now())
        survey = _Survey(work, disk, request.here, lambda: request.report(0, 0))
        source.add_to(survey)
    return PreparedImport(request, source, disk)


@contextmanager
def _explained_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot read {error.filename or path}: {error.strerror}") from error


def _read_source(request: ImportRequest, settings: Settings, resources: ExitStack) -> ImportSource:
    path = request.path
    if path.is_dir():
        if not (files := memory_files_under(path)):
            raise UserError(f"{path} holds no MEMORY.md, USER.md or memory folder: name a file")
        return _read_markdown(request, files)
    # Closing a second descriptor of the database would drop this process's locks on it.
    if any(map(path.samefile, settings.data.glob(f"{settings.database.name}*"))):
        raise UserError(f"{path} is this profile's own database")
    with open_regular(str(path)) as file:
        start = os.pread(file.fileno(), OPENING_BYTES, 0)
        opening = decode_saved(start).lstrip()
        if start.startswith(foreign_db.SQLITE_MAGIC):
            return _read_database(request, resources.enter_context(foreign_db.copied(path)))
        if opening.startswith(LFS_POINTER):
            raise UserError(f"{path} is only a Git LFS pointer: run `git lfs pull` first")
        if _is_markdown(path, opening):
            return _read_markdown(request, [path])
        if _is_json(opening) or path.suffix.lower() in (".jsonl", ".zst"):
            folder = settings.data if settings.data.is_dir() else None
            return _read_export(request, file, resources.enter_context(TemporaryFile(dir=folder)))
    raise UserError(
        f"{path} is not an export, Markdown memory, or a database of claude-mem or of the "
        "claude_memory gem"
    )


def _read_markdown(request: ImportRequest, paths: list[Path]) -> ImportSource:
    files, problems = read_markdown(paths)

    def add_to(merge: Merge) -> None:
        merge.report.problems += problems
        import_markdown(merge, files, request.here, request.project)

    return ImportSource("markdown", add_to)


def _read_export(request: ImportRequest, file: BinaryIO, copy: BinaryIO) -> ImportSource:
    if request.project:
        raise UserError("an export names its own projects: leave out --project")
    shutil.copyfileobj(file, copy)
    name, size = str(request.path), copy.tell()

    def add_to(merge: Merge) -> None:
        copy.seek(0)
        content = plain_bytes(copy, name)
        import_export(merge, iter(lambda: content.readline(MAX_LINE), b""), name)

    return ImportSource(EXPORT, add_to, lambda: (copy.tell(), size))


def _read_database(request: ImportRequest, peer: foreign_db.ForeignDb) -> ImportSource:
    if claude_mem.is_claude_mem(peer):
        if request.project:
            raise UserError("claude-mem's database names its own projects: leave out --project")
        return ImportSource(claude_mem.SOURCE, partial(claude_mem.import_claude_mem, peer=peer))
    if ruby_gem.is_ruby_gem(peer):
        add_to = partial(ruby_gem.import_ruby_gem, peer=peer, project=request.project)
        return ImportSource(ruby_gem.SOURCE, add_to)
    if peer.is_ours():
        raise UserError(
            f"{request.path} is a claude-memory database: `restore` it, or import an `export`"
        )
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
