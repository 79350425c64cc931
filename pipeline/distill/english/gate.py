"""A cheap first look at a sentence, so that the many which can state nothing are never parsed."""

from functools import cache
from itertools import chain

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.lexicon import Phrase, phrases
from claude_memory.pipeline.distill.english.span import plain
from claude_memory.pipeline.distill.entities import spellings

_KNOWN_NAME = "known_name"
_PUNCTUATION = ',;:!?.()"`“”'


def may_state(sentence: str) -> bool:
    """Whether it has a phrase from every list of one of the gates in words.toml."""
    tokens = (token.strip(_PUNCTUATION) for token in sentence.split())
    words = list(chain.from_iterable(map(plain, tokens)))
    line, index = f" {' '.join(words)} ", _index()
    lists = {name for word in index.keys() & words for text, name in index[word] if text in line}
    return bool(lists) and any(map(lists.issuperset, table("words")["gates"]))


@cache
def _index() -> dict[str, list[tuple[str, str]]]:
    """Each phrase and its list, under its longest word, which is likely its rarest."""
    index: dict[str, list[tuple[str, str]]] = {}
    for name in set(chain.from_iterable(table("words")["gates"])):
        for phrase in _phrases(name):
            index.setdefault(max(phrase, key=len), []).append((f" {' '.join(phrase)} ", name))
    return index


def _phrases(name: str) -> list[Phrase]:
    if name == _KNOWN_NAME:
        common = phrases("too_common")
        return [tuple(spelling.split()) for spelling in spellings() if spelling not in common]
    return list(chain.from_iterable(phrases(name).values()))
