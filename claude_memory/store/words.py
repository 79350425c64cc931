"""What is done to text before SQLite's tokenizer sees it, for messages and queries alike.

The index keeps no text, so a message is removed by giving its words again. A change to what
`indexed` returns therefore needs a migration that builds the index anew.
"""

import re
import string
import unicodedata
from functools import lru_cache

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002a6df"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"
UNSPACED = _HAN + _KANA + _HANGUL
"""Chinese, Japanese and Korean letters, as the inside of a character class."""
LONGEST_PART = 40

_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_SYMBOL_NAME = re.compile(r"\b([cfg])(\+\+|#)", re.I)
_SYMBOL_HINTS = ("++", "c#", "C#", "f#", "F#")
_SYMBOLS = {"++": "plusplus", "#": "sharp"}
# Starts at a capital, which `re` skips to several times faster than it tries every word.
_FROM_FIRST_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))[A-Za-z0-9]*")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NAME_LETTERS = string.ascii_letters + string.digits


def indexed(text: str) -> str:
    """The text as it is tokenized, followed by the parts of its camelCase names."""
    text = spelled(text)
    if not text.isascii():
        text = _UNSPACED_RUN.sub(lambda run: f" {' '.join(pairs(run[0]))} {run[0][-1]} ", text)
    parts = []
    for rest in _FROM_FIRST_HUMP.finditer(text):
        before = text[max(rest.start() - LONGEST_PART, 0) : rest.start()]
        parts += [before[len(before.rstrip(_NAME_LETTERS)) :], split_humps(rest[0])]
    return " ".join([text, *parts]) if parts else text


def spelled(text: str) -> str:
    """One form for each letter, and words for names such as C++ that the tokenizer would cut."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    for hint in _SYMBOL_HINTS:
        if hint in text:
            return _SYMBOL_NAME.sub(lambda name: f"{name[1].lower()}{_SYMBOLS[name[2]]} ", text)
    return text


def pairs(run: str) -> list[str]:
    """Text with no spaces between its words is indexed two characters at a time."""
    return [run[start : start + 2] for start in range(len(run) - 1)]


@lru_cache(maxsize=2048)
def split_humps(name: str) -> str:
    return _HUMP.sub(" ", name)
