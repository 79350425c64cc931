"""Findings and notes on the files that Claude Code reaches but does not load."""

import os
from collections.abc import Iterable, Iterator

from claude_memory.audit.auto_memory import unreadable_file
from claude_memory.audit.findings import Finding, FindingKind, Location, shown
from claude_memory.instructions.claude_code import IMPORT_HOPS, LoadResult, Omission, SkippedFile

_FAULTS = {
    Omission.MISSING: (
        FindingKind.BROKEN_IMPORT,
        "does not exist",
        "Correct the path, or remove it.",
    ),
    Omission.NOT_TEXT: (
        FindingKind.BROKEN_IMPORT,
        "is no kind of text that loads",
        "Remove the import.",
    ),
    Omission.CYCLE: (FindingKind.IMPORT_CYCLE, "leads back to this file", "Remove the import."),
    Omission.TOO_DEEP: (
        FindingKind.IMPORT_TOO_DEEP,
        f"is more than {IMPORT_HOPS} imports deep, and is not loaded",
        "Import it from a file higher up.",
    ),
}
_NOTES = {
    Omission.AGAIN: (
        "Reached a second time ({reason}). It loads once; older clients may load it twice."
    ),
    Omission.EXCLUDED: "Not loaded: claudeMdExcludes matches it.",
    Omission.OUTSIDE: (
        "Not loaded: it leads outside this folder ({reason}), which needs your approval."
    ),
    Omission.SHADOWED: (
        "Not loaded, because there is a CLAUDE.md. `@AGENTS.md` there would load it."
    ),
}
_DOCUMENT_SUFFIXES = (".md", ".txt", ".rst", ".json", ".toml", ".yaml", ".yml")


def faults(loading: LoadResult) -> Iterator[Finding]:
    """Findings for unreadable files and for imports that are broken, cyclic or too deep."""
    paths = {file.real_path: file.path for file in (*loading.files, *loading.on_demand)}
    for skipped in loading.skipped:
        route = skipped.route
        if skipped.why is Omission.UNREADABLE:
            yield unreadable_file(route.path, skipped.detail)
        elif skipped.why in _FAULTS and (
            skipped.why is not Omission.MISSING or _means_a_file(skipped)
        ):
            kind, what, fix = _FAULTS[skipped.why]
            yield Finding(
                kind=kind,
                at=Location(paths[route.importers[-1]], route.line),
                message=f"The import of {shown(route.path, loading.folder)} {what}.",
                fix=fix,
            )


def notes(skipped: Iterable[SkippedFile]) -> list[tuple[str, str]]:
    """A path and an explanation for each file that is skipped without being at fault."""
    noted = (one for one in skipped if one.why in _NOTES)
    return list(
        dict.fromkeys((s.route.path, _NOTES[s.why].format(reason=s.route.reason)) for s in noted)
    )


def _means_a_file(skipped: SkippedFile) -> bool:
    """Whether a missing `@name` was meant as an import, unlike @types/node or @pytest.fixture."""
    written, path = skipped.route.written, skipped.route.path
    if written.startswith(("./", "../", "~/")) or path.lower().endswith(_DOCUMENT_SUFFIXES):
        return True
    return "/" in written.strip("/") and os.path.isdir(os.path.dirname(path))
