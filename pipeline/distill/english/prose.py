"""Extracts the user's own sentences from a turn, without code, logs, quotations and pastes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from claude_memory.pipeline.distill.english.span import LITERAL, Span

MAX_SENTENCES = 200
MAX_SENTENCE_CHARS = 500
MAX_TYPED_CHARS = 2000
"""A longer turn is more likely a document than something typed."""

_MAX_INTRO_CHARS = 120
_MAX_COLONS = 4
_BLOCK = re.compile(
    r'```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|""".*?(?:"""|\Z)|<!--.*?(?:-->|\Z)', re.DOTALL
)
_OPENS_BLOCK = re.compile('[`~"“<]')
_QUOTATION = re.compile(r'"[^"]*"|“[^“”]*”')
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)(?: [^<>\n]*)?>")
_IMAGE = re.compile(r"\[(?:Image|Pasted text) #\d+[^\[\]\n]*\]")
_BULLET = re.compile(r"\s*(?:[-*•+]|\d{1,2}[.)])\s+(?:\[[ x]\] )?")
_MACHINE_LINE = re.compile(
    r"""\s*(?: [>|$%#{}\[<+@!/]\s | [>{}\[│├└┌⏺⎿●◆✓✗❯⚠] | // | ;; | /\*
    | \d\d:\d\d | \d{4}-\d\d-\d\d
    | (?i:warn(?:ing)?|error|info|debug|fatal|hint|traceback|npm\ (?:warn|err))\b\S*[:!\]]
    | (?:WARN|ERROR|INFO|DEBUG|TODO|FIXME)\b | [\w./-]+\.\w+:\d+ | \d+\s*[|│→] )""",
    re.VERBOSE,
)
_DOCUMENT = re.compile(r"^#{1,4} \w|\AYou are (?:an?|the) |^\W{0,4}\*\*\w", re.MULTILINE)
_WORK_ON_TEXT = re.compile(r"(?i)\b(?:translate|proofread|rephrase|reword|paraphrase|grammar)\b")
_NO_EXCEPTION = r"(?:\s+(?!\s|[Ee]xcept (?:in|on|for|when|if) )|$)"
_SENTENCE_END = re.compile(
    rf"""(?=[`"“('.!?])(?:{LITERAL}|(?P<end>(?<!\b[eE]\.g)(?<!\bi\.e)(?<!\bvs)(?<![.!?])[.!?]+{_NO_EXCEPTION}))"""
)
_ASIDE = re.compile(
    r'(?<!\S)\(((?i:we|our|remember|fyi|(?:and )?(?:please )?(?:always|never))\b[^()"]{8,300})\)'
)
_COLON = re.compile(r":(?:\s|$)")


@dataclass(frozen=True, slots=True)
class Sentence:
    """One of the user's sentences, with the context that affects how it is read."""

    text: str
    """A verbatim part of the turn."""
    heading: str = ""
    """The line that introduces the list which it is in."""
    doubtful: bool = False
    """Whether it may have been pasted, in which case it can only give proposals."""


def own_sentences(text: str) -> list[Sentence]:
    parts = _outside_blocks(text)
    doubtful = sum(map(len, parts)) > MAX_TYPED_CHARS or any(map(_DOCUMENT.search, parts))
    doubtful = doubtful or bool(_WORK_ON_TEXT.search(text[:_MAX_INTRO_CHARS]))
    sentences = chain.from_iterable(_read_lines(part, doubtful) for part in parts)
    return list(islice(sentences, MAX_SENTENCES))


def split_sentences(line: str) -> Iterator[str]:
    start = 0
    for found in _SENTENCE_END.finditer(line):
        if found["end"]:
            yield line[start : found.end()].strip()
            start = found.end()
    if rest := line[start:].strip():
        yield rest


def _outside_blocks(text: str) -> list[str]:
    if not _OPENS_BLOCK.search(text):
        return [text]
    parts = [piece for part in _BLOCK.split(text) for piece in _outside_elements(part)]
    return [piece for part in parts for piece in _outside_quotations(part)]


def _outside_elements(text: str) -> Iterator[str]:
    tags = list(_TAG.finditer(text))
    last_close = {tag[2]: tag.end() for tag in tags if tag[1]}
    start = 0
    for tag in tags:
        if not tag[1] and start <= tag.start() < last_close.get(tag[2], 0):
            yield text[start : tag.start()]
            start = last_close[tag[2]]
    yield text[start:]


def _outside_quotations(text: str) -> Iterator[str]:
    """The text around long or multi-line quotations. Short ones stay in their sentences."""
    start = 0
    for quotation in _QUOTATION.finditer(text):
        if "\n" in quotation[0] or len(quotation[0]) > MAX_SENTENCE_CHARS:
            yield text[start : quotation.start()]
            start = quotation.end()
    yield text[start:]


def _read_lines(text: str, doubtful: bool) -> Iterator[Sentence]:
    heading, listing, pasting, awaiting_paste = "", False, False, False
    for line in _IMAGE.sub("\n", text).split("\n"):
        if not line.strip():
            listing, pasting = False, awaiting_paste
            continue
        awaiting_paste = False
        bullet = _BULLET.match(line)
        if pasting or (not bullet and _is_machine_line(line)):
            continue
        own, pasting = _before_paste(line[bullet.end() if bullet else 0 :].strip())
        sentences, is_item = _readable(own), bool(bullet) or (listing and own[-1:] not in ":")
        yield from (Sentence(s, heading if is_item else "", doubtful) for s in sentences)
        if pasting:
            doubtful, awaiting_paste = True, line.rstrip().endswith(":")
        if not is_item:
            heading = sentences[-1] if sentences else ""
        listing = not bullet and heading.endswith(":")


def _is_machine_line(line: str) -> bool:
    return bool(_MACHINE_LINE.match(line)) or line.startswith(("    ", "\t")) or line[-1:] == "{"


def _before_paste(line: str) -> tuple[str, bool]:
    """The line up to words like "the reviewer wrote:", and whether it has such words."""
    for colon in islice(_COLON.finditer(line), _MAX_COLONS):
        lead = line[max(0, colon.start() - _MAX_INTRO_CHARS) : colon.start()]
        intro = Span.of(lead.rpartition(". ")[2])
        if intro.has("paste_intro") and not _introduces_own_words(intro):
            return line[: colon.start()], True
    return line, False


def _introduces_own_words(intro: Span) -> bool:
    own = intro.has("rules_heading", "notes_file", "lasting", "insisted", "everywhere", "always")
    return own and not intro.has("foreign")


def _readable(line: str) -> list[str]:
    asides = _ASIDE.findall(line) if "(" in line and '"' not in line else []
    return [text for text in (*asides, *split_sentences(line)) if len(text) <= MAX_SENTENCE_CHARS]
