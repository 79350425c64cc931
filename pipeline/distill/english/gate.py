"""A cheap first look at a sentence, so that the many which can state nothing are never parsed."""

from functools import lru_cache
from itertools import chain

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.lexicon import Phrase, lists_in
from claude_memory.pipeline.distill.english.span import plain

_PUNCTUATION = ',;:!?.()"`“”'


def skim(text: str) -> set[str]:
    """The word lists that the text draws on."""
    return lists_in(tuple(chain.from_iterable(map(_bare, text.split()))))


def may_state(lists: set[str]) -> bool:
    """Whether they include every list of one of the gates in words.toml."""
    return any(map(lists.issuperset, table("words")["gates"]))


@lru_cache(maxsize=4096)
def _bare(token: str) -> Phrase:
    return plain(token.strip(_PUNCTUATION))
