"""Splits a Markdown memory file into its entries: bullets, lines, or blocks between `§` lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from claude_memory.files.markdown import BULLET, FENCE, HEADING, WRAPPED_LINE
from claude_memory.records.text import one_line

EVERY_PROJECT = "*"
"""Among an entry's tags, this stands for `[global]`."""
UNREADABLE = ""
"""And this for a tag that speaks of a project and names none."""
LOWEST_HEADING = 7

POINTER = re.compile(
    r"(?:See )?\[(?P<title>[^\]]{0,500})\]\(<?(?P<file>[^):>]{1,500}\.md)>?\)", re.IGNORECASE
)
"""A link to another Markdown file, as the index of an agent's notes has them."""
_TAG = re.compile(
    r"""[*_`]{0,3}\\?\[\s*
        (?:(?P<everywhere>global)|project(?:\s*[:=：]|\s|(?=\\?\]))(?P<name>[^\[\]\\]{0,300}))
        \s*\\?\](?!\()(?:[*_`]{1,3}(?=[\s:]|$))?\s*(?:[:–—-]\s+)?""",
    re.IGNORECASE | re.VERBOSE,
)
_INNER_TAG = re.compile(r"(?<= )\[ ?project ?:[^\[\]]{1,300}\](?!\()", re.IGNORECASE)
_BROKEN_TAG = re.compile(r"\[\s*(?:project\s*:[^\]]*$|p[rojeckt]{3,7}s?\s*:)", re.IGNORECASE)
_BULLET = re.compile(rf"(?:{BULLET}|[-+](?=\[))(?:\[[ xX]\]\s+)?")
_FENCE = re.compile(FENCE)
_RULE = re.compile(r"(?:[-*_=] ?){3,}")
_TABLE_RULE = re.compile(r"\|[ :|-]+")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=\s*[\w-]+:)(?s:.*?)\n---[ \t]*$", re.MULTILINE)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_SEPARATOR = re.compile(r"^[^\S\n]*§[^\S\n]*$", re.MULTILINE)
_BOLD = re.compile(r"(?<![\w*/])\*\*(?=[^\s/*])([^*\n]{1,300})\*\*")
_EXPLANATION = re.compile(r"[*_]{0,2}(?:why|how to apply)[*_]{0,2}:", re.IGNORECASE)
_WARNING = re.compile(r"\b(?:never|avoid|don['’]?ts?|not|deprecated|rejected|forbidden)\b", re.I)
_INVISIBLE = re.compile(r"[\u200b\u2060\ufeff]|\x1b\[[\d;]{0,20}m")


@dataclass(frozen=True, slots=True)
class MarkdownEntry:
    """One entry of a Markdown memory file, with its tags."""

    text: str
    tags: tuple[str, ...] = ()
    is_warning: bool = False
    """It stands under words such as "Never do these"."""


@dataclass(slots=True)
class _Draft:
    tags: tuple[str, ...]
    lines: list[str]
    indent: int = 0
    is_bullet: bool = False
    is_warning: bool = False

    def entry(self) -> MarkdownEntry:
        text, tags = " ".join(self.lines), self.tags
        if inner := [name for tag in _INNER_TAG.findall(text) for name in _tagged(tag)[0]]:
            text = _INNER_TAG.sub("", text)
            tags = (*(tag for tag in tags if tag != EVERY_PROJECT), *inner)
        return MarkdownEntry(_BOLD.sub(r"\1", one_line(text)), tags, self.is_warning)


@dataclass(frozen=True, slots=True)
class _Section:
    level: int
    tags: tuple[str, ...] = ()
    lead: str = ""
    """Words without which its entries would mean something else, as "Never" is."""


def entries_in(text: str) -> list[MarkdownEntry]:
    body = _COMMENT.sub("", _FRONT_MATTER.sub("", _INVISIBLE.sub("", text)))
    blocks = _SEPARATOR.split(body)
    drafts = _Outline().read(body) if len(blocks) == 1 else [d for b in blocks for d in _block(b)]
    return [draft.entry() for draft in drafts]


def looks_like_notes(text: str) -> bool:
    lines = (line.strip() for line in text.splitlines())
    return any(line == "§" or _BULLET.match(line) or _TAG.match(line) for line in lines)


def _block(block: str) -> Iterator[_Draft]:
    """One entry, unless further lines have tags of their own."""
    drafts: list[_Draft] = []
    for line in filter(None, map(str.strip, block.split("\n"))):
        heading = HEADING.match(line)
        tags, words = _tagged(heading[2] if heading else _without_bullet(line))
        if tags or (not drafts and not heading):
            drafts.append(_Draft(tags, [words]))
        elif drafts and not _FENCE.match(line):
            _continue(drafts[-1], words, as_item=bool(_BULLET.match(line)))
    return iter(drafts)


@dataclass(slots=True)
class _Outline:
    drafts: list[_Draft] = field(default_factory=list)
    sections: list[_Section] = field(default_factory=lambda: [_Section(0)])
    last: _Draft | None = None
    """The entry that the next line may continue."""
    after_blank: bool = False
    lead_in: _Draft | None = None
    """A line that ends in a colon. It goes before each of the bullets that follow."""

    def read(self, text: str) -> list[_Draft]:
        lines = iter(text.expandtabs(4).split("\n"))
        for raw in lines:
            line = raw.strip().lstrip("> ")
            if fence := _FENCE.match(line):
                self._code(_fenced(lines, fence[0]))
            elif heading := HEADING.match(line):
                self._heading(len(heading[1]), heading[2].rstrip("# "))
            elif line and not _tagged(line)[1].strip(":"):
                self._heading(LOWEST_HEADING, line)
            elif _RULE.fullmatch(line) or _TABLE_RULE.fullmatch(line):
                self._rule(line)
            elif line:
                self._line(line, len(raw) - len(raw.lstrip()))
            self.after_blank = not line
        return self.drafts

    def _heading(self, level: int, title: str) -> None:
        while self.sections[-1].level >= level:
            self.sections.pop()
        outer, (tags, words) = self.sections[-1], _tagged(title)
        lead = f"{words.rstrip(':')}:" if _WARNING.search(words) else outer.lead
        self.sections.append(_Section(level, tags or outer.tags, lead))
        self.last = self.lead_in = None

    def _rule(self, line: str) -> None:
        """Under a plain line it makes that a heading, or the head of a table."""
        above = None if self.after_blank else self.last
        if above and not above.is_bullet and above.tags == self.sections[-1].tags:
            if line.startswith("|"):
                self.drafts.pop()
            elif line[0] in "=-" and not above.lines[-1].endswith("."):
                self._heading(1 if line[0] == "=" else 2, self.drafts.pop().lines[-1])
        self.last = self.lead_in = None

    def _code(self, code: str) -> None:
        if self.last:
            self.last.lines.append(f"`{code}`")
        elif code:
            self._line(f"`{code}`", 0)

    def _line(self, line: str, indent: int) -> None:
        is_bullet = bool(_BULLET.match(line))
        tags, words = _tagged(_without_bullet(line).strip("| "))
        if self.last and not tags and self._continues(self.last, line, indent, is_bullet):
            _continue(self.last, words, as_item=is_bullet)
            return
        last = self.last
        if not is_bullet:
            self.lead_in = None
        elif last and not last.is_bullet and last.lines[-1].rstrip("*_").endswith(":"):
            self.lead_in = self.drafts.pop()
        section, lead_in = self.sections[-1], self.lead_in
        tags = tags or (lead_in.tags if lead_in else section.tags)
        lead = lead_in.lines if lead_in else [section.lead]
        self.last = _Draft(tags, [*lead, words], indent, is_bullet, any(map(_WARNING.search, lead)))
        self.drafts.append(self.last)

    def _continues(self, last: _Draft, line: str, indent: int, is_bullet: bool) -> bool:
        if _EXPLANATION.match(_without_bullet(line)):
            return True
        if is_bullet:
            return last.is_bullet and indent > last.indent + 1
        if indent > last.indent + 1:
            return True
        above = last.lines[-1]
        if self.after_blank or above.endswith((".", "!", "?")):
            return False
        wrapped = len(above) >= WRAPPED_LINE and (line[0].islower() or above.endswith(","))
        in_a_sentence = (
            len(above) >= WRAPPED_LINE // 2 and " ".join(last.lines).lstrip()[0].isupper()
        )
        return last.is_bullet or wrapped or (in_a_sentence and line[0].islower())


def _continue(draft: _Draft, words: str, *, as_item: bool) -> None:
    above = draft.lines[-1]
    if as_item and above and not above.rstrip("*_").endswith((".", ":", ";", ",", "!", "?")):
        draft.lines[-1] += ";"
    draft.lines.append(words)


def _fenced(lines: Iterator[str], fence: str) -> str:
    code = []
    for line in map(str.strip, lines):
        if line.startswith(fence):
            break
        code.append(line)
    return " ⏎ ".join(filter(None, code))


def _without_bullet(line: str) -> str:
    return line[bullet.end() :] if (bullet := _BULLET.match(line)) else line


def _tagged(line: str) -> tuple[tuple[str, ...], str]:
    """The tags that open a line, and the rest of it."""
    tags: list[str] = []
    start = 0
    while tag := _TAG.match(line, start):
        names = [EVERY_PROJECT] if tag["everywhere"] else tag["name"].split(",")
        tags += [name.strip().strip("\"'“”‘’`") for name in names]
        start = tag.end()
    if _BROKEN_TAG.match(line, start):
        tags.append(UNREADABLE)
    return tuple(tags), line[start:]
