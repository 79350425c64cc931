"""A line scanner for instruction files: their front matter, code, comments and imports.

The brief reads these files at every session start, so this builds no syntax tree.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

WRAPPED_LINE = 60
"""A line shorter than this was not ended by wrapping."""
BULLET = r"(?:[-*+–—]\s+|[•◦▪‣·●○■]\s*|(?P<number>\d{1,4}[.)])\s+)"
"""As people write one. Markdown itself knows only those of `_LIST_MARK`."""
FENCE = r"`{3,}(?!.*`)|~{3,}"
HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")

_LIST_MARK = r"(?:[-*+]|\d+[.)])"
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
_FENCE = re.compile(rf"\s*(?:{_LIST_MARK} +)?({FENCE})")
_COMMENT_START = re.compile(r" {0,3}<!--")
_COMMENT = re.compile(r"<!--.*?-->")
_LIST_ITEM = re.compile(rf"\s*{_LIST_MARK}\s")
_IMPORT = re.compile(r"(?:^|[\s*>\[])_?@((?:~/|[\w./-])(?:[^\s\\*<\]]|\\ )*(?<!_))")
_PATHS_KEY = re.compile(r"^paths *:(.*(?:\n(?:[ \t-].*|))*)", re.MULTILINE)
_PATTERN = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|#.*|((?:\{[^}\n]*\}|[^\s,\[\]])+)""")


class LineKind(Enum):
    """What part of a Markdown document a line belongs to."""

    PROSE = auto()
    CODE = auto()
    HIDDEN = auto()
    """Front matter and block comments, which the model is not sent."""


class Line(NamedTuple):
    """A numbered line of a Markdown document."""

    number: int
    text: str
    kind: LineKind


class Import(NamedTuple):
    """An `@path` reference, which makes an agent load another file."""

    line: int
    target: str


@dataclass(frozen=True)
class MarkdownDocument:
    """A scanned instruction file."""

    lines: tuple[Line, ...] = ()
    paths: tuple[str, ...] = ()
    """The globs of its `paths:` key. A rule that has some loads when a matching file is read."""

    @cached_property
    def text(self) -> str:
        """What the model is sent."""
        return "\n".join(
            line.text for line in self.lines if line.kind is not LineKind.HIDDEN
        ).strip()

    def imports(self) -> Iterator[Import]:
        for line in self.lines:
            if line.kind is LineKind.PROSE and "@" in line.text:
                for target in _IMPORT.findall(_COMMENT.sub(" ", _CODE_SPAN.sub(" ", line.text))):
                    yield Import(line.number, target.partition("#")[0].replace("\\ ", " "))


def parse(text: str) -> MarkdownDocument:
    """`text` has plain line ends, as `decode_saved` leaves them."""
    texts = text.removesuffix("\n").split("\n")
    start = _front_matter_length(texts)
    hidden = (Line(n, line, LineKind.HIDDEN) for n, line in enumerate(texts[:start], 1))
    return MarkdownDocument((*hidden, *_body(texts, start)), _paths("\n".join(texts[:start][1:-1])))


def _front_matter_length(texts: Sequence[str]) -> int:
    if texts[0].rstrip() != "---":
        return 0
    return next((n for n, text in enumerate(texts[1:], 2) if text.rstrip() == "---"), 0)


def _body(texts: Sequence[str], start: int) -> Iterator[Line]:
    last_closer = next((n for n in range(len(texts), 0, -1) if "-->" in texts[n - 1]), 0)
    fence, in_comment, in_paragraph, in_list = "", False, False, False
    for number, text in enumerate(texts[start:], start + 1):
        kind, bare = LineKind.PROSE, text.strip()
        if fence:
            kind = LineKind.CODE
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
        elif in_comment or (number <= last_closer and _COMMENT_START.match(text)):
            _, closer, rest = text.partition("-->")
            in_comment = not closer
            kind, text = (LineKind.PROSE, rest) if rest.strip() else (LineKind.HIDDEN, text)
        elif bare and text.startswith(("    ", "\t")) and not (in_paragraph or in_list):
            kind = LineKind.CODE
        elif opener := _FENCE.match(text):
            kind, fence = LineKind.CODE, opener[1]
        elif bare:
            in_list = bool(_LIST_ITEM.match(text)) or (in_list and (in_paragraph or text != bare))
        in_paragraph = kind is LineKind.PROSE and bool(bare) and not bare.startswith("#")
        yield Line(number, text, kind)


def _paths(front_matter: str) -> tuple[str, ...]:
    key = _PATHS_KEY.search(front_matter)
    found = ("".join(groups) for groups in _PATTERN.findall(key[1] if key else ""))
    patterns = tuple(pattern for pattern in found if pattern not in ("", "-"))
    return () if all(pattern == "**" for pattern in patterns) else patterns
