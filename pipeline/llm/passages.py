"""Splits a message into its author's own words and pasted text, and finds quotes in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from claude_memory.pipeline.distill.english.prose import own_sentences
from claude_memory.pipeline.llm.signals import GIVES_ORDERS
from claude_memory.records.messages import Message

GAP = "[…]"
"""Stands where text was left out of a request."""
MIN_QUOTE_BYTES = 8
"""A shorter quote would be found anywhere, so it must be a whole passage."""
MAX_FRAME_CHARS = 600
"""The longest paragraph before or after a pasted document that counts as typed."""

_PARAGRAPH = re.compile(r"\S[^\n]*(?:\n[ \t]*\S[^\n]*)*")
_CITED = re.compile(r"```.*?(?:```|\Z)|^ *>[^\n]*", re.DOTALL | re.MULTILINE)
_BETWEEN_PIECES = re.compile(r"\[…\]|\[\.\.\.\]|…|\.\.\.|</?paste>")
_LETTER = re.compile(r"[^\W_]")
_WORD = re.compile(r"[^\W\d_]{2}")
_OWN, _PASTED, _ORDERS = b"opx"


@dataclass(frozen=True, slots=True)
class Passage:
    """A verbatim stretch of a message."""

    text: str
    pasted: bool


def paragraphs_of(text: str) -> list[str]:
    return _PARAGRAPH.findall(text)


def passages_of(message: Message) -> list[Passage]:
    """The message in order, less any paragraph that gives orders to the model that reads it."""
    text = message.text
    marks = _typed_marks(text) if message.typed else bytearray([_OWN]) * len(text)
    for start, end in (*message.pasted, *(cited.span() for cited in _CITED.finditer(text))):
        _mark(marks, start, end, _PASTED)
    if GIVES_ORDERS.search(text):
        for paragraph in _PARAGRAPH.finditer(text):
            if GIVES_ORDERS.search(paragraph[0]):
                _mark(marks, *paragraph.span(), _ORDERS)
    runs = ((text[slice(*run.span())], run[0][0]) for run in re.finditer(rb"o+|p+", marks))
    return [Passage(part.strip(), mark == _PASTED) for part, mark in runs if part.strip()]


def find_quote(passages: list[Passage], quote: str) -> Passage | None:
    """The words as the message has them, whatever their Markdown, spacing, case or punctuation.

    A quote with gaps must have each of its pieces there. It is pasted if any of them is.
    """
    found = []
    for piece in filter(None, map(_letters, _BETWEEN_PIECES.split(quote))):
        if (match := min(_matches(passages, piece), key=lambda p: p.pasted, default=None)) is None:
            return None
        found.append(match)
    whole = _letters(quote)
    if len(whole.encode()) < MIN_QUOTE_BYTES and not any(_opens(p, whole) for p in passages):
        return None
    if not found:
        return None
    return Passage(" … ".join(p.text for p in found), any(p.pasted for p in found))


def _typed_marks(text: str) -> bytearray:
    """Few clients mark a paste, so logs, quotations and documents are told by their form."""
    marks = bytearray([_PASTED]) * len(text)
    paragraphs = list(_PARAGRAPH.finditer(text))
    frame = [p for p in paragraphs[:1] + paragraphs[-1:] if len(p[0]) <= MAX_FRAME_CHARS]
    start = 0
    for sentence in own_sentences(text):
        at = text.find(sentence.text, start)
        if at >= 0:
            start = at if text[at - 1 : at] == "(" else at + len(sentence.text)
        elif (at := text.find(sentence.text)) < 0:
            continue
        in_frame = len(paragraphs) > 1 and any(p.start() <= at < p.end() for p in frame)
        if not sentence.doubtful or (in_frame and _stands_apart(at, paragraphs)):
            _mark(marks, at, at + len(sentence.text), _OWN)
    for gap in list(re.finditer(rb"p+", marks)):  # Bullets and white space between sentences.
        if not _WORD.search(text, *gap.span()):
            _mark(marks, *gap.span(), _OWN)
    return marks


def _stands_apart(at: int, paragraphs: list[re.Match[str]]) -> bool:
    """Whether the text at `at` introduces a pasted document, or is a remark that follows it."""
    first, last = paragraphs[0], paragraphs[-1]
    if at < first.end():
        return first[0][0].isalnum()
    return last[0][0].isalnum() and not paragraphs[-2][0].endswith(":")


def _mark(marks: bytearray, start: int, end: int, mark: int) -> None:
    marks[start:end] = bytes([mark]) * len(marks[start:end])


def _letters(text: str) -> str:
    return "".join(letter.lower()[0] for letter in _LETTER.findall(text))


def _opens(passage: Passage, letters: str) -> bool:
    """Whether these letters are the passage's first words, like the "yes" of "yes, but ..."."""
    words = re.findall(r"[^\W_]+", passage.text[:MAX_FRAME_CHARS])
    return any(_letters("".join(words[:count])) == letters for count in range(1, MIN_QUOTE_BYTES))


def _matches(passages: list[Passage], letters: str) -> Iterator[Passage]:
    """Each passage that holds the letters; failing that, a stretch that runs across several."""
    across = Passage(" ".join(passage.text for passage in passages), pasted=True)
    for passage in (*passages, across):
        if (at := _letters(passage.text).find(letters)) >= 0:
            places = [letter.start() for letter in _LETTER.finditer(passage.text)]
            words = passage.text[places[at] : places[at + len(letters) - 1] + 1]
            yield Passage(words, passage.pasted)
