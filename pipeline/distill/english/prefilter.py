"""A cheap prefilter, which spares parsing the many sentences that cannot state a fact."""

from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.lexicon import Phrase, lists_in
from claude_memory.pipeline.distill.english.span import plain

_PUNCTUATION = ',;:!?.()"`“”'


class Glance(NamedTuple):
    """A sentence's words, and the word lists that they match."""

    words: Phrase
    lists: set[str]
    """The names of the word lists that have a phrase in the sentence."""


def skim(text: str) -> Glance:
    words = tuple(chain.from_iterable(map(_bare, text.split())))
    return Glance(words, lists_in(words))


def may_state(glance: Glance) -> bool:
    """Whether the sentence matches every word list of at least one of the gates in words.toml."""
    return any(map(glance.lists.issuperset, table("words")["gates"]))


@lru_cache(maxsize=4096)
def _bare(token: str) -> Phrase:
    return plain(word) if (word := token.strip(_PUNCTUATION)) else ()
