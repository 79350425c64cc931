"""Finds and reads notebooks: the Markdown files in which an agent keeps notes for itself."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from claude_memory.agents import AGENTS
from claude_memory.files.disk import file_stamps, read_text
from claude_memory.files.markdown_entries import EVERY_PROJECT, POINTER, MarkdownEntry, entries_in
from claude_memory.pipeline.distill.written import is_a_statement
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.ids import derive_id
from claude_memory.records.times import Millis
from claude_memory.transfer.importers.markdown_files import folders_behind

MAX_NOTES_IN_FILE = 200
UNTAGGED = "?"
"""The home of a note that is about the project that it mentions, or else about all."""

_CODEX_GROUP = re.compile(r"^# Task Group\b.*", re.MULTILINE)
_CODEX_FOLDER = re.compile(r"^applies_to:.*?cwd=`?([^;,`\n]+)", re.MULTILINE)
_CODEX_SECTIONS = "user preferences|reusable knowledge|failures|learnings|general tips"
_CODEX_REFERENCE = re.compile(r"\[Task \d+\]")


class Note(NamedTuple):
    """One redacted entry of a notebook."""

    entry: MarkdownEntry
    home: str
    """A folder, a project's name, `EVERY_PROJECT` or `UNTAGGED`. Empty if it is not known."""
    saved_at: Millis


_Part = tuple[str, str]
"""Some of a file's text, and the home of its entries that have no tag."""


@dataclass(frozen=True, slots=True)
class Notebook:
    """The files with one agent's notes about one project, or about all."""

    agent: str
    folder: Path
    files: tuple[Path, ...]
    stamp: str
    """Changes when a file does."""
    split: Callable[[Path, str, frozenset[str]], Iterable[_Part]]
    """Takes a file's path and text, and the roots of the known projects."""

    @property
    def key(self) -> str:
        return derive_id(self.agent, str(self.folder))


def find_notebooks(is_excluded: Callable[[str], bool]) -> list[Notebook]:
    """Lists folders and stats files, and reads none."""
    claude, codex, gemini, hermes = (
        Path(AGENTS[name].home.path()) for name in ("claude_code", "codex", "gemini", "hermes")
    )
    places = [
        *(("claude_code", path, "*.md", _claude) for path in claude.glob("projects/*/memory")),
        *(("gemini", path, "*.md", _gemini_project) for path in gemini.glob("tmp/*/memory")),
        ("gemini", gemini, "GEMINI.md", _gemini_global),
        ("codex", codex / "memories", "MEMORY.md memory_summary.md", _codex),
        ("hermes", hermes / "memories", "MEMORY.md USER.md", _hermes),
    ]
    found = []
    for agent, folder, patterns, split in places:
        listed = sorted(path for pattern in patterns.split() for path in folder.glob(pattern))
        if files := tuple(p for p in listed if p.is_file() and not is_excluded(str(p))):
            found.append(Notebook(agent, folder, files, derive_id(*file_stamps(files)), split))
    return found


def read_notes(book: Notebook, roots: frozenset[str]) -> list[Note]:
    """Raises OSError. Index lines, which only point at another file, are left out."""
    notes: list[Note] = []
    for path in book.files:
        text = redact(read_text(str(path)))  # Whole, since a private span can cover many entries.
        saved_at = path.stat().st_mtime_ns // 10**6
        notes += [
            Note(entry, home, saved_at)
            for part, default in book.split(path, text, roots)
            for entry in entries_in(part)
            if is_a_statement(entry.text) and not POINTER.match(entry.text)
            for home in entry.tags or [default]
        ][:MAX_NOTES_IN_FILE]
    return notes


def _claude(path: Path, text: str, roots: frozenset[str]) -> Iterator[_Part]:
    folders = folders_behind(path.parent.parent, roots)
    yield text, folders[0] if len(folders) == 1 else ""


def _gemini_project(path: Path, text: str, roots: frozenset[str]) -> Iterator[_Part]:
    marker = path.parent.parent / ".project_root"
    yield text, read_text(str(marker)).strip() if marker.is_file() else ""


def _gemini_global(path: Path, text: str, roots: frozenset[str]) -> Iterator[_Part]:
    """The rest of this file is the user's instructions for Gemini alone."""
    yield _sections(text, "gemini added memories"), UNTAGGED


def _hermes(path: Path, text: str, roots: frozenset[str]) -> Iterator[_Part]:
    yield text, EVERY_PROJECT if path.name == "USER.md" else UNTAGGED


def _codex(path: Path, text: str, roots: frozenset[str]) -> Iterator[_Part]:
    """MEMORY.md has a group for each kind of task, most of which is an index of transcripts."""
    if path.name != "MEMORY.md":
        yield _sections(text, "user preferences"), UNTAGGED
        return
    ungrouped, *groups = _CODEX_GROUP.split(_CODEX_REFERENCE.sub("", text))
    if not groups:
        yield ungrouped, UNTAGGED
    for group in groups:
        named = _CODEX_FOLDER.search(group)
        folder = named[1].partition(" and ")[0].strip() if named else ""
        yield _sections(group, _CODEX_SECTIONS), folder if os.path.isabs(folder) else ""


def _sections(text: str, titles: str) -> str:
    """The text under the headings that start with one of `titles`, which is a pattern."""
    sections = (part.partition("\n") for part in re.split(r"(?m)^#{1,3} +", text)[1:])
    return "\n".join(body for title, _, body in sections if re.match(titles, title.lower()))
