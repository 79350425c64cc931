"""Audit checks of Claude Code's auto-memory: stranded folders, similar notes and its index."""

import glob
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from claude_memory.audit.audience import Audited
from claude_memory.audit.findings import Finding, FindingKind, Location, shown
from claude_memory.audit.passages import passages_of, words_of
from claude_memory.audit.similarity import MIN_WORDS, SimilarityIndex
from claude_memory.files.disk import read_text
from claude_memory.files.markdown import MarkdownDocument, parse
from claude_memory.instructions.claude_code import INDEX_BYTES, INDEX_LINES, INDEX_NAME
from claude_memory.instructions.claude_settings import memory_folder, projects_folder, slug_of
from claude_memory.records.text import count_tokens

Notes = dict[str, MarkdownDocument]

MAX_POINTER_CHARS = 200
MIN_BIGRAM_OVERLAP = 0.65
PROJECT_NOTES = (INDEX_NAME, "NOTES.md", ".hermes-memory.md")


def memory_findings(
    own: str, index: Audited | None, root: str, aliases: Iterable[str]
) -> Iterator[Finding]:
    """Check a project's auto-memory.

    `own` is the memory folder that Claude Code loads. `aliases` are the project's other working
    folders, whose memory folders it does not load.
    """
    notes, unreadable = _read_notes(own)
    yield from unreadable
    for folder in _other_folders(own, root, aliases):
        stranded, unreadable = _read_notes(folder)
        yield from unreadable
        if stranded:
            yield _split(stranded, own)
            notes |= stranded
    topics = {path: note for path, note in notes.items() if os.path.basename(path) != INDEX_NAME}
    yield from _similar_notes(topics)
    if index:
        yield from _overflow(index)
        yield from _index_repeats(index, topics | _project_notes(root))


def _read_notes(folder: str) -> tuple[Notes, list[Finding]]:
    notes, unreadable = {}, []
    for name in sorted(glob.glob("**/*.md", root_dir=folder, recursive=True)):
        try:
            if (note := parse(read_text(path := f"{folder}/{name}"))).text:
                notes[path] = note
        except OSError as error:
            if name != INDEX_NAME:  # The loader has reported it.
                unreadable.append(unreadable_file(path, error.strerror or ""))
    return notes, unreadable


def unreadable_file(path: str, cause: str) -> Finding:
    return Finding(
        kind=FindingKind.UNREADABLE,
        at=Location(path),
        message=f"It cannot be read: {cause}.",
        fix="Make it a readable text file, or remove it.",
    )


def _project_notes(root: str) -> Notes:
    notes = {}
    for path in (f"{root}/{name}" for name in PROJECT_NOTES):
        with suppress(OSError):
            notes[path] = parse(read_text(path))
    return notes


def _other_folders(own: str, root: str, aliases: Iterable[str]) -> list[str]:
    """The project's memory folders other than `own`.

    Older clients named the folder after a worktree or subfolder, or kept `_` and `.` in its name.
    """
    projects, slug = projects_folder(), slug_of(root)
    names = [
        name
        for name in glob.glob("*", root_dir=projects)
        if slug_of(name) == slug or name.startswith(f"{slug}--claude-worktrees-")
    ]
    found = {*map(memory_folder, aliases), *(f"{projects}/{name}/memory" for name in names)}
    real = {os.path.realpath(folder): folder for folder in sorted(found) if os.path.isdir(folder)}
    return [folder for path, folder in real.items() if path != os.path.realpath(own)]


def _split(stranded: Notes, own: str) -> Finding:
    return Finding(
        kind=FindingKind.SPLIT_MEMORY,
        at=Location(next(iter(stranded))),
        other=Location(f"{own}/{INDEX_NAME}"),
        tokens=sum(count_tokens(note.text) for note in stranded.values()),
        message="This folder holds more of the project's auto-memory, and is not loaded.",
        fix=f"Move its notes to {shown(own)}, or `claude-memory import` it.",
    )


def _similar_notes(notes: Notes) -> Iterator[Finding]:
    holders: dict[tuple[str, str], list[str]] = defaultdict(list)
    sizes: dict[str, int] = {}
    for path, note in notes.items():
        pairs = dict.fromkeys(pairwise(words_of(note.text)))
        sizes[path] = len(pairs)
        shared = Counter(other for pair in pairs for other in holders[pair])
        for other, count in shared.most_common(3):
            if count >= max(MIN_WORDS, MIN_BIGRAM_OVERLAP * (sizes[path] + sizes[other]) / 2):
                yield Finding(
                    kind=FindingKind.SIMILAR_NOTES,
                    at=Location(path),
                    other=Location(other),
                    tokens=count_tokens(note.text),
                    message=f"It says much the same as {shown(other, os.path.dirname(path))}.",
                    fix=f"Merge the two, and keep one line for them in {INDEX_NAME}.",
                )
                break
        for pair in pairs:
            holders[pair].append(path)


def _overflow(index: Audited) -> Iterator[Finding]:
    if (unsent := index.file.unsent) and unsent.text:
        yield Finding(
            kind=FindingKind.INDEX_TOO_LONG,
            at=Location(index.path, unsent.lines[0].number),
            tokens=count_tokens(unsent.text),
            message=f"From here on it is not loaded: the limit is {INDEX_LINES} lines"
            f" or {INDEX_BYTES:,} bytes.",
            fix="Move detail into topic files, and keep one short line for each.",
        )


def _index_repeats(index: Audited, notes: Notes) -> Iterator[Finding]:
    seen: SimilarityIndex[str] = SimilarityIndex()
    for path, note in notes.items():
        seen.add(path, passages_of(note))
    repeated: dict[str, list[tuple[Sequence[int], int, int]]] = defaultdict(list)
    for passage in index.passages:
        if passage.level or len(passage.words) < MIN_WORDS:
            continue
        parts = [seen.holders(sentence)[0] for sentence in seen.sentences_seen(passage)]
        held = seen.exact(passage) or seen.similar(passage) or next(iter(parts), None)
        # A short line that leads to its topic is what an index is for.
        if held and not (
            os.path.basename(held.owner) in passage.text and len(passage.text) <= MAX_POINTER_CHARS
        ):
            repeated[held.owner].append((passage.numbers, passage.tokens, held.passage.numbers[0]))
    for path, found in repeated.items():
        lines = [number for numbers, _, _ in found for number in numbers]
        yield Finding(
            kind=FindingKind.INDEX_REPEATS,
            at=Location(index.path, lines[0]),
            other=Location(path, found[0][2]),
            tokens=sum(tokens for _, tokens, _ in found),
            message=f"It repeats {shown(path, os.path.dirname(index.path))}:{found[0][2]}.",
            fix="Keep one short line here that points to that file.",
            wasted=lines,
        )
