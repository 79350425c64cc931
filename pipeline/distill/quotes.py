"""Checks that words which an agent or a model attributes to a person are really theirs."""

import unicodedata
from collections.abc import Iterable

from claude_memory.records.messages import Message

MIN_QUOTE = 8

_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


def holds_quote(text: str, quote: str) -> bool:
    """Whether the text contains the quote, ignoring case and spacing.

    A very short quote would be found anywhere, so it must equal the whole text.
    """
    return _holds(_plain(text), _plain(quote))


def turns_quoted(turns: Iterable[Message], quotes: Iterable[str]) -> dict[str, Message]:
    """For each quote, the first of these turns in which a person typed it."""
    sought = {quote: _plain(quote) for quote in quotes}
    found: dict[str, Message] = {}
    for turn in (message for message in turns if message.typed):
        words = _plain(turn.own_words())
        found = {quote: turn for quote, part in sought.items() if _holds(words, part)} | found
        if len(found) == len(sought):
            break
    return found


def _holds(whole: str, part: str) -> bool:
    long_enough = len(part.encode()) >= MIN_QUOTE
    return bool(part) and (part in whole if long_enough else part == whole)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold()
    return " ".join(folded.split()).strip(" .!\"'")
