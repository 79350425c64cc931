"""Splits a Markdown document into passages, the units that the audit compares."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from claude_memory.files.markdown import (
    BULLET,
    HEADING,
    WRAPPED_LINE,
    Line,
    LineKind,
    MarkdownDocument,
)
from claude_memory.records.text import count_tokens, one_line

_ITEM = re.compile(rf"\s*{BULLET}")
_RULER = re.compile(r"\s*([-=*_])(?:\s*\1){2,}\s*$")
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|(?<=[。！？])")
_CONDITION = re.compile(
    r"\b(?:not|never|avoid|when|if|only|unless|bad|wrong|front-?end|back-?end|client|server|mobile"
    r"|ios|android|windows|macos|linux|production|staging)\b|n['’]t|\w/(?!\w+$)",
    re.I,
)
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:[./'’][^\W\u3040-\u9fff]+)*")


@dataclass(eq=False)
class Passage:
    """A heading, a list item, a table, a code block, or a sentence or two on their own lines."""

    lines: Sequence[Line]
    lead: "Passage | None" = None
    """The passage that qualifies this one: its parent item, or the line that introduces it."""
    heading: "Passage | None" = None

    @property
    def numbers(self) -> list[int]:
        return [line.number for line in self.lines]

    @property
    def condition(self) -> str:
        return self.lead.text if self.lead else ""

    @property
    def is_code(self) -> bool:
        return self.lines[0].kind is LineKind.CODE

    @cached_property
    def level(self) -> int:
        """1 to 6 for a heading, else 0."""
        found = None if self.is_code else HEADING.match(self.lines[0].text)
        return len(found[1]) if found else 0

    @cached_property
    def item(self) -> re.Match[str] | None:
        return None if self.is_code else _ITEM.match(self.lines[0].text)

    @property
    def indent(self) -> int:
        text = self.lines[0].text.expandtabs(4)
        return len(text) - len(text.lstrip())

    @cached_property
    def text(self) -> str:
        """The text without its bullet and, unless it is code, on one line."""
        if self.is_code:
            return "\n".join(line.text.rstrip() for line in self.lines)
        whole = "\n".join(line.text for line in self.lines)
        return one_line(whole[self.item.end() if self.item else 0 :])

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        is_whole = self.is_code or self.level or self.text.startswith("|")
        return (self.text,) if is_whole else tuple(filter(None, _SENTENCE_END.split(self.text)))

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @property
    def tokens(self) -> int:
        return count_tokens("".join(f"{line.text}\n" for line in self.lines))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def passages_of(document: MarkdownDocument) -> list[Passage]:
    found: list[Passage] = []
    for lines in _pieces(document.lines):
        passage = Passage(lines)
        if found:
            passage.heading = _heading_over(passage, found[-1])
            passage.lead = None if passage.level else _lead_of(passage, found[-1])
        found.append(passage)
    return found


def _pieces(lines: Sequence[Line]) -> Iterator[list[Line]]:
    piece: list[Line] = []
    for line in lines:
        is_gap = line.kind is LineKind.HIDDEN or (
            line.kind is LineKind.PROSE and _is_blank(line.text)
        )
        if piece and (is_gap or not _continues(piece, line)):
            yield piece
            piece = []
        if not is_gap:
            piece.append(line)
    if piece:
        yield piece


def _is_blank(text: str) -> bool:
    return not text.strip() or bool(_RULER.match(text))


def _continues(piece: Sequence[Line], line: Line) -> bool:
    first, last, text = piece[0], piece[-1].text.strip(), line.text.strip()
    if LineKind.CODE in (first.kind, line.kind):
        return first.kind is line.kind
    if HEADING.match(first.text) or HEADING.match(line.text) or _ITEM.match(line.text):
        return False
    if last.startswith("|") or text.startswith("|"):
        return last[0] == text[0]
    if _ITEM.match(first.text) and line.text[0].isspace():
        return True
    return last[-1] not in ".!?:。！？" and not (len(last) < WRAPPED_LINE and text[0].isupper())


def _heading_over(passage: Passage, previous: Passage) -> Passage | None:
    heading = previous if previous.level else previous.heading
    while heading and 0 < passage.level <= heading.level:
        heading = heading.heading
    return heading


def _lead_of(passage: Passage, previous: Passage) -> Passage | None:
    candidate: Passage | None = None if previous.level else previous
    while candidate and not _leads(candidate, passage, candidate is previous or bool(passage.item)):
        candidate = candidate.lead
    heading = passage.heading
    return candidate or (heading if heading and _CONDITION.search(heading.text) else None)


def _leads(candidate: Passage, passage: Passage, is_joined: bool) -> bool:
    if not candidate.item:
        return is_joined and candidate.text.rstrip("*_").endswith(":")
    is_next_step = candidate.item["number"] and passage.item and passage.item["number"]
    return candidate.indent < passage.indent + bool(is_next_step)
