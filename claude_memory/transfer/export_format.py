"""The export format: one row for each kind of record, which says how it is written and read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from claude_memory.recall.serialize import facts_json
from claude_memory.records.text import Json
from claude_memory.store import dump
from claude_memory.store.connection import Db
from claude_memory.store.record_kinds import RECORD_KINDS
from claude_memory.transfer import export_schema as schema
from claude_memory.transfer.export_reader import LineReader, read_export
from claude_memory.transfer.export_writer import LineWriter
from claude_memory.transfer.importers.export import ExportImporter
from claude_memory.transfer.merge import Merge


class LineFormat(NamedTuple):
    """How one kind of record leaves in an export, and how it comes back."""

    shape: type
    write: Callable[[LineWriter, Any], Json]
    read: Callable[[LineReader, Any], object]
    store: Callable[[ExportImporter, Iterable[Any]], None]


_W, _R, _I = LineWriter, LineReader, ExportImporter
LINE_FORMATS = {
    "project": LineFormat(schema.ProjectLine, _W.project, _R.project, _I.projects),
    "link": LineFormat(schema.LinkLine, _W.link, _R.link, _I.links),
    "clue": LineFormat(schema.ClueLine, _W.clue, _R.clue, _I.clues),
    "tombstone": LineFormat(schema.TombstoneLine, _W.tombstone, _R.tombstone, _I.tombstones),
    "pause": LineFormat(schema.PauseLine, _W.pause, _R.pause, _I.pauses),
    "message": LineFormat(schema.MessageLine, _W.message, _R.message, _I.messages),
    "title": LineFormat(schema.TitleLine, _W.title, _R.title, _I.titles),
    "rewind": LineFormat(schema.RewindLine, _W.rewind, _R.rewind, _I.rewinds),
    "claim": LineFormat(schema.ClaimLine, _W.claim, _R.claim, _I.claims),
}
"""By the names in `RECORD_KINDS`."""


def export_lines(db: Db, project_id: int | None) -> Iterator[Json]:
    """The lines between an export's header and its end, for one project or for all."""
    writer = LineWriter(db)
    for kind in RECORD_KINDS:
        write = LINE_FORMATS[kind.name].write
        yield from (write(writer, record) for record in kind.read_all(db, project_id))
    for some in dump.all_facts(db, project_id):
        yield from ({"type": "fact", **fact} for fact in facts_json(db, some))


def import_export(merge: Merge, lines: Iterable[bytes], name: str) -> None:
    """Merge the lines of an export. `name` stands for the file in errors."""
    importer = ExportImporter(merge)
    readers = {kind: (one.shape, one.read) for kind, one in LINE_FORMATS.items()}

    def counted(found: tuple[str, object]) -> object:
        merge.report.found[f"{found[0]}s"] += 1
        return found[1]

    for kind, run in groupby(read_export(lines, name, readers), itemgetter(0)):
        LINE_FORMATS[kind].store(importer, map(counted, run))
    importer.finish()
