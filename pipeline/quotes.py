"""Checks that words which an agent or a model attributes to a person are really theirs."""

import unicodedata
from collections.abc import Iterable

from claude_memory.records.evidence import Message

SHORTEST_QUOTE = 8

_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


def holds_quote(text: str, quote: str) -> bool:
    """Letter case and spacing aside. A word or two would be found anywhere, and proves nothing."""
    whole, part = _plain(text), _plain(quote)
    long_enough = len(part.encode()) >= SHORTEST_QUOTE
    return bool(part) and (part in whole if long_enough else part == whole)


def typed_in(turns: Iterable[Message], quote: str) -> Message | None:
    return next((m for m in turns if m.typed and holds_quote(m.own_words(), quote)), None)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold()
    return " ".join(folded.split()).strip(" .!\"'")
