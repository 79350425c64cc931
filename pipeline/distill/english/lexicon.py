"""The word lists of words.toml, indexed for look-up."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import TypeAlias

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.entities import spellings

Phrase: TypeAlias = tuple[str, ...]
_Tree: TypeAlias = dict[str, tuple[frozenset[str], "_Tree"]]
"""For each word: the lists with a phrase that ends there, and the words that may follow."""

KNOWN_NAME = "known_name"
"""The one list that comes from entities.toml."""

_CHOICE = re.compile(r"\{(.*?)\}", re.DOTALL)
_NO_LISTS: frozenset[str] = frozenset()


def lists_in(words: Phrase) -> set[str]:
    """The names of all the lists that have a phrase among these words."""
    found: set[str] = set()
    root, end = _tree(), len(words)
    for at, word in enumerate(words, 1):
        node = root.get(word)
        while node:
            found |= node[0]
            node = node[1].get(words[at]) if at < end else None
            at += 1
    return found


def longest(words: Phrase, at: int, lists: tuple[str, ...]) -> int:
    """The length of the longest phrase of these lists that starts at `at`, or 0."""
    tree, length = _tree(), 0
    for count, word in enumerate(words[at:], 1):
        if word not in tree:
            break
        ending, tree = tree[word]
        if not ending.isdisjoint(lists):
            length = count
    return length


@cache
def first_words(*lists: str) -> frozenset[str]:
    return frozenset(phrase[0] for name in lists for phrase in phrases(name))


@cache
def phrases(name: str) -> list[Phrase]:
    if name == KNOWN_NAME:
        return [tuple(text.split()) for text in spellings().keys() - first_words("too_common")]
    entries = table("words")[name].split(",")
    return [phrase for entry in entries for phrase in _expand(entry.strip())]


@cache
def _tree() -> _Tree:
    root: _Tree = {}
    names = [name for name, entries in table("words").items() if isinstance(entries, str)]
    for name in (*names, KNOWN_NAME):
        for *before, last in filter(None, phrases(name)):
            tree = root
            for word in before:
                tree = tree.setdefault(word, (_NO_LISTS, {}))[1]
            ending, following = tree.get(last, (_NO_LISTS, {}))
            tree[last] = _with_list(ending, name), following
    return root


@cache
def _with_list(lists: frozenset[str], name: str) -> frozenset[str]:
    """Cached so that the tree's nodes share their sets, which would be most of its size."""
    return lists | {name}


def _expand(entry: str) -> Iterator[Phrase]:
    if entry.startswith("<"):
        yield from phrases(entry[1:-1])
    elif "{" in entry:
        for choice in product(*(part.split("|") for part in _CHOICE.split(entry))):
            yield tuple(map(sys.intern, "".join(choice).split()))
    else:
        yield tuple(entry.split())
