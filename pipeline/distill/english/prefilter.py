"""A cheap first look at a sentence, so that the many which can state nothing are never parsed."""

from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.lexicon import Phrase, lists_in
from claude_memory.pipeline.distill.english.span import plain

_PUNCTUATION = ',;:!?.()"`“”'


class Glance(NamedTuple):
    words: Phrase
    lists: set[str]
    """The word lists that it draws on."""
    asks: bool


def skim(text: str) -> Glance:
    words = tuple(chain.from_iterable(map(_bare, text.split())))
    return Glance(words, lists_in(words), text.endswith("?"))


def may_state(glance: Glance) -> bool:
    """Whether it draws on every list of one of the gates in words.toml."""
    return any(map(glance.lists.issuperset, table("words")["gates"]))


@lru_cache(maxsize=4096)
def _bare(token: str) -> Phrase:
    return plain(word) if (word := token.strip(_PUNCTUATION)) else ()
