"""Lists the configured sources, and detects which of them can read a given file."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice

from claude_memory.errors import UserError
from claude_memory.settings import Settings
from claude_memory.watchers.builtin import FORMATS, built_in_sources
from claude_memory.watchers.source import Source
from claude_memory.watchers.source_config import source_from

RECOGNITION_LINES = 1000
_RESERVED = ("claude_code", "codex", "gemini", "copilot", "pi", "cursor", "opencode")
"""Any other agent became built in after users could write a table for it."""


def configured_sources(settings: Settings) -> tuple[list[Source], list[str]]:
    """The built-in sources and those of the settings, and one line for each wrong table.

    A table for a built-in source's own format and folder takes that source's place.
    """
    built_in = built_in_sources()
    added: list[Source] = []
    problems = []
    for number, table in enumerate(settings.sources, 1):
        try:
            source = source_from(table)
            others = [other for other in built_in if not _takes_place(source, other)]
            _check_apart(source, [*others, *added])
        except UserError as error:
            name = f" ({table['name']!r})" if isinstance(table.get("name"), str) else ""
            problems.append(f"{settings.config_file}: [[sources]] {number}{name}: {error}")
        else:
            built_in = others
            added.append(source)
    return [*built_in, *added], problems


def recognise(path: str, sources: Sequence[Source]) -> Source | None:
    """The source that can read this file, judged by its content. Raises OSError.

    A mapped log has no shape to be known by, so it is judged by its glob.
    """
    # Databases go first, since one may hold whole lines of another format.
    for source in sorted(
        sources, key=lambda source: (not source.owns(path), not source.is_database)
    ):
        is_built_in = source.format in FORMATS.values()
        if _holds_records(source, path) if is_built_in else source.owns(path):
            return source
    return None


def _holds_records(source: Source, path: str) -> bool:
    # UserError: it is no .zst, or no database of this source's kind.
    with suppress(UserError), closing(source.lines(path)) as lines:
        for parser, (records, _) in islice(lines, RECOGNITION_LINES):
            if any(map(parser.recognises, records)):
                return True
    return False


def _takes_place(table: Source, built_in: Source) -> bool:
    if built_in.format.agent in _RESERVED:
        return _same_files(table, built_in)
    overlaps = (
        table.root.is_relative_to(built_in.root) and table.is_database == built_in.is_database
    )
    return overlaps or table.name == built_in.name


def _same_files(one: Source, other: Source) -> bool:
    return (one.root, one.patterns) == (other.root, other.patterns)


def _check_apart(source: Source, others: list[Source]) -> None:
    for other in others:
        if other.name == source.name:
            raise UserError("name is taken by another source")
        if _same_files(source, other):
            raise UserError(f"root or glob names the same files as the source {other.name}")
