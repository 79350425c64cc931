"""Text normalisation ahead of SQLite's tokenizer, for messages and queries alike.

The index keeps no text, so a message is removed by giving its words again. A change to what
`indexed` returns therefore needs a migration that builds the index anew.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import TypeAlias

Words: TypeAlias = Mapping[str, str]
"""What `indexed` returns for some texts, worked out ahead so that the writer need not."""
NO_WORDS: Words = {}

MAX_NAME = 80
"""What is longer is encoded data, and its parts are no words."""

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002a6df"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"
CJK_RUN = f"[{_HAN}{_KANA}{_HANGUL}]+"
"""All that was indexed in pairs before the migration `scripts`."""
_THAI, _LAO = "\u0e01-\u0e3a\u0e40-\u0e4e", "\u0e81-\u0ece\u0edc-\u0edf"
_BURMESE, _KHMER = "\u1000-\u103f\u1050-\u108f", "\u1780-\u17d3"
_TAI, _BALINESE, _JAVANESE = "\u1950-\u19c9\u1a20-\u1a7c", "\u1b00-\u1b4c", "\ua980-\ua9c0"
_BOPOMOFO, _YI = "\u3105-\u312f", "\ua000-\ua48c"
WITH_MARKS = f"{_THAI}{_LAO}{_BURMESE}{_KHMER}{_TAI}{_BALINESE}{_JAVANESE}"
"""Scripts without spaces whose vowels and tones are combining marks."""
_UNSPACED_RUN = f"[{_HAN}{_KANA}{_HANGUL}{_BOPOMOFO}{_YI}{WITH_MARKS}]+"
"""Not compiled here: that takes milliseconds, and most commands never need it."""
_BELOW_UNSPACED = bytes([*range(0xE0), 0xE2])
"""In UTF-8, each of those letters starts with another byte. Arrows, dashes and accents do not."""
_PRIVATE_USE = 0xF0000
_SYMBOL_NAME = re.compile(r"\b([cfg])(\+\+|#)", re.I)
_SYMBOL_HINTS = ("++", "c#", "C#", "f#", "F#")
_SYMBOLS = {"++": "plusplus", "#": "sharp"}
# Starts at a capital, which `re` skips to several times faster than it tries every word.
_FROM_FIRST_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))[A-Za-z0-9]*")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NAME_LETTERS = string.ascii_letters + string.digits


def indexed(text: str, runs: str = _UNSPACED_RUN) -> str:
    """The text as it is tokenized, followed by the parts of its camelCase names."""
    text = _replace_runs(spelled(text), lambda run: joined(" ".join([*pairs(run), run[-1]])), runs)
    parts = []
    for rest in _FROM_FIRST_HUMP.finditer(text):
        if len(rest[0]) > MAX_NAME:
            continue
        before = text[max(rest.start() - MAX_NAME, 0) : rest.start()]
        parts += [before[len(before.rstrip(_NAME_LETTERS)) :], split_humps(rest[0])]
    return " ".join([text, *parts]) if parts else text


def spelled(text: str) -> str:
    """One form for each letter, and words for names such as C++ that the tokenizer would cut."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    # Looking for one character is many times quicker than for two, and most text has neither.
    if ("+" in text or "#" in text) and any(hint in text for hint in _SYMBOL_HINTS):
        return _SYMBOL_NAME.sub(lambda name: f"{name[1].lower()}{_SYMBOLS[name[2]]} ", text)
    return text


def apart(text: str) -> str:
    """With spaces around each run of letters that are written without spaces."""
    return _replace_runs(text, str)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(_UNSPACED_RUN, word) is not None


def pairs(run: str) -> list[str]:
    """Text with no spaces between its words is indexed two characters at a time."""
    return [run[start : start + 2] for start in range(len(run) - 1)]


def joined(pieces: str) -> str:
    """With a stand-in for each mark in `WITH_MARKS`, at which the tokenizer would cut a word."""
    return pieces if pieces.isascii() else pieces.translate(_stand_ins())


@cache
def _stand_ins() -> dict[int, int]:
    ranges = re.findall("(.)-(.)", WITH_MARKS)
    codes = (code for first, last in ranges for code in range(ord(first), ord(last) + 1))
    return {code: _PRIVATE_USE + code for code in codes if not chr(code).isalpha()}


@lru_cache(maxsize=2048)
def split_humps(name: str) -> str:
    return _HUMP.sub(" ", name)


def _replace_runs(text: str, replacement: Callable[[str], str], runs: str = _UNSPACED_RUN) -> str:
    if text.isascii() or not text.encode(errors="ignore").translate(None, _BELOW_UNSPACED):
        return text
    return re.sub(runs, lambda run: f" {replacement(run[0])} ", text)
