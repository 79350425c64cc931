"""Text normalisation ahead of SQLite's tokenizer, for messages and queries alike.

The index keeps no text, so a message is removed by giving its words again. A change to what
`indexed` returns therefore needs a migration that builds the index anew.
"""

import re
import string
import unicodedata
from collections.abc import Callable
from functools import lru_cache

MAX_NAME = 80
"""What is longer is encoded data, and its parts are no words."""

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002a6df"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"
_UNSPACED_RUN = f"[{_HAN}{_KANA}{_HANGUL}]+"
"""Not compiled here: that takes milliseconds, and most commands never need it."""
_BELOW_UNSPACED = bytes(range(0xE3))
"""In UTF-8, each of those letters starts with a higher byte. Arrows, dashes and accents do not."""
_SYMBOL_NAME = re.compile(r"\b([cfg])(\+\+|#)", re.I)
_SYMBOL_HINTS = ("++", "c#", "C#", "f#", "F#")
_SYMBOLS = {"++": "plusplus", "#": "sharp"}
# Starts at a capital, which `re` skips to several times faster than it tries every word.
_FROM_FIRST_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))[A-Za-z0-9]*")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NAME_LETTERS = string.ascii_letters + string.digits


def indexed(text: str) -> str:
    """The text as it is tokenized, followed by the parts of its camelCase names."""
    text = _replace_runs(spelled(text), lambda run: " ".join([*pairs(run), run[-1]]))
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
    """With spaces around each run of Chinese, Japanese or Korean letters."""
    return _replace_runs(text, str)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(_UNSPACED_RUN, word) is not None


def pairs(run: str) -> list[str]:
    """Text with no spaces between its words is indexed two characters at a time."""
    return [run[start : start + 2] for start in range(len(run) - 1)]


@lru_cache(maxsize=2048)
def split_humps(name: str) -> str:
    return _HUMP.sub(" ", name)


def _replace_runs(text: str, replacement: Callable[[str], str]) -> str:
    if text.isascii() or not text.encode(errors="ignore").translate(None, _BELOW_UNSPACED):
        return text
    return re.sub(_UNSPACED_RUN, lambda run: f" {replacement(run[0])} ", text)
