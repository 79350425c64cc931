"""Distills what an agent wrote down: the entries of its notes, and of instruction files."""

import re
from dataclasses import replace

from claude_memory.files.markdown import BULLET
from claude_memory.files.markdown_entries import MarkdownEntry, entries_in
from claude_memory.pipeline.distill.declared import read_as_a_whole, read_as_stated
from claude_memory.pipeline.distill.english.prose import own_sentences, split_sentences
from claude_memory.pipeline.distill.english.span import Span
from claude_memory.pipeline.distill.english.wording import as_sentence
from claude_memory.records.claims import Scope, Statement

MIN_ENTRY_CHARS = 12
MAX_ENTRY_CHARS = 1000
MAX_ENTRIES = 5
"""An edit that adds more is documentation, not something that the user wanted remembered."""

_CODE = re.compile("`[^`]*`")
_CODE_BLOCK = re.compile(r"(?s:```.*?(?:```|\Z))|^[ \t]*//.*", re.MULTILINE)
"""The comment is for an edit inside a block, whose fences are not among the added lines."""
_BEFORE_HEADING = re.compile(r"^(?=#{1,6} )", re.MULTILINE)
_HEADING_LINE = re.compile(r"\A#{1,6} .*")
_GLOSS = re.compile(r"`[^`]*`(?::| [-—–]) ")
"""An item in a list of files or settings."""


def is_a_statement(text: str) -> bool:
    """Whether an entry says something, as a label, a question or code alone does not."""
    is_finished = not text.endswith((":", "?"))
    has_prose = any(map(str.isalpha, _CODE.sub("", text)))
    has_words = len(text.split()) > 2 or not text.isascii()
    return (
        MIN_ENTRY_CHARS <= len(text) <= MAX_ENTRY_CHARS and is_finished and has_prose and has_words
    )


def read_entry(entry: MarkdownEntry) -> Statement:
    """One statement with the whole of the entry's text."""
    found = [] if entry.is_warning else read_as_stated(entry.text)
    said = found[0] if len(found) == 1 else read_as_a_whole(entry.text)
    opening = Span.of(next(split_sentences(entry.text), ""))
    if said.predicate == "context" and opening.has("always", "never", "must", "do_not"):
        said = replace(said, predicate="convention")
    return replace(said, text=as_sentence(entry.text), quote=entry.text, scope=Scope.PROJECT)


def asks_to_write_down(turn: str) -> bool:
    """Whether a typed turn asks for something to be kept, as "add this to AGENTS.md" does."""
    sentences = (Span.of(s.text) for s in own_sentences(turn) if not s.doubtful)
    return any(map(_asks, sentences))


def read_added_lines(lines: str) -> list[Statement]:
    """The statements in the lines that an agent added to an instruction file when asked to."""
    sections = _BEFORE_HEADING.split(_CODE_BLOCK.sub("", lines))
    entries = [entry for section in sections for entry in _main_entries(section)]
    return list(map(read_entry, entries)) if len(entries) <= MAX_ENTRIES else []


def _main_entries(section: str) -> list[MarkdownEntry]:
    """Each item of a list. Prose opens with its point, and the rest means little without it."""
    body = _HEADING_LINE.sub("", section).strip()
    entries = entries_in(section) if re.match(BULLET, body) else entries_in(body)[:1]
    return [e for e in entries if is_a_statement(e.text) and not _GLOSS.match(e.text)]


def _asks(words: Span) -> bool:
    if words.has("notes_file"):
        return words.has("record") and words.has("pointer", "lesson", "saying")
    return words.has("noted", "add_a_rule")
