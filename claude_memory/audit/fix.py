"""`audit --fix`: removes exact repeats from files, and keeps every other byte."""

import difflib
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from claude_memory.audit.findings import Finding
from claude_memory.files.disk import read_bytes, replace_file
from claude_memory.files.encoding import TextFile
from claude_memory.paths import make_private_folder
from claude_memory.records.text import decode_saved


@dataclass(frozen=True, slots=True)
class FileEdit:
    """A planned change of one file, as its bytes before and after."""

    path: str
    old: bytes
    new: bytes | None
    """None deletes a file that would be left empty."""

    @property
    def diff(self) -> str:
        old, new = (decode_saved(data or b"").splitlines() for data in (self.old, self.new))
        target = os.devnull if self.new is None else self.path
        return "\n".join(difflib.unified_diff(old, new, self.path, target, lineterm=""))


def edits_for(findings: Iterable[Finding]) -> list[FileEdit]:
    removed_lines: dict[str, set[int]] = defaultdict(set)
    for finding in findings:
        removed_lines[finding.at.path].update(finding.removable)
    return [_edit(path, numbers) for path, numbers in removed_lines.items() if numbers]


def digest_of(edits: Iterable[FileEdit]) -> str:
    """A hash of the edits, to check that those applied are those that the user was shown."""
    return hashlib.sha256(ascii(list(edits)).encode()).hexdigest()


def apply_edits(edits: Sequence[FileEdit], backups: Path) -> None:
    """Back up every file under its full path in `backups`, and only then apply the edits."""
    make_private_folder(backups.parent)
    for edit in edits:
        replace_file(backups / edit.path.lstrip("/"), edit.old, 0o600)
    for edit in edits:
        if edit.new is None:
            os.unlink(edit.path)
        else:
            replace_file(edit.path, edit.new)


def _edit(path: str, numbers: set[int]) -> FileEdit:
    saved = TextFile.of(old := read_bytes(path))
    kept: list[str] = []
    after_cut = False
    for number, line in enumerate(saved.lines, 1):
        is_spare_blank = after_cut and not line.strip() and not (kept and kept[-1].strip())
        if not (after_cut := number in numbers or is_spare_blank):
            kept.append(line)
    while after_cut and kept and not kept[-1].strip():
        kept.pop()
    return FileEdit(path, old, saved.encode(kept) if kept else None)
