"""Exact and near-duplicate detection for passages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from claude_memory.audit.passages import Passage, words_of

T = TypeVar("T")

MIN_WORDS = 4
MIN_WORDS_TO_DIFFER = 7
MIN_WORDS_IN_PART = 8
SHORT_PASSAGE = 20
MIN_SIMILARITY = 0.8
CANDIDATES = 3
COMMON_BIGRAM = 50
"""A bigram that this many passages share is too common to select candidates by."""

_DECISIVE = re.compile(r".*[\d./_].*|no|not|never|without|avoid|before|after|.*n['’]t")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")


class IndexedPassage(NamedTuple, Generic[T]):
    """A passage in a `SimilarityIndex`, with the file that it came from."""

    owner: T
    passage: Passage


class SimilarityIndex(Generic[T]):
    """An index of passages by sentence and by bigram, to find those that a new one repeats."""

    def __init__(self) -> None:
        self._by_sentence: dict[str, list[IndexedPassage[T]]] = defaultdict(list)
        self._by_bigram: dict[tuple[str, str], list[IndexedPassage[T]]] = defaultdict(list)

    def add(self, owner: T, passages: Iterable[Passage]) -> None:
        added: set[tuple[str, str]] = set()
        for passage in passages:
            fresh = {(sentence, passage.condition) for sentence in passage.sentences} - added
            added |= fresh
            for sentence, _ in fresh:
                self._by_sentence[sentence].append(IndexedPassage(owner, passage))
            for bigram in _bigrams(passage.words) if fresh and not passage.level else ():
                self._by_bigram[bigram].append(IndexedPassage(owner, passage))

    def holders(self, sentence: str) -> Sequence[IndexedPassage[T]]:
        """The indexed passages that contain this sentence."""
        return self._by_sentence.get(sentence, ())

    def exact(self, passage: Passage) -> IndexedPassage[T] | None:
        """If all of the passage's sentences are indexed, the first passage with its longest one."""
        if passage.sentences and all(map(self.holders, passage.sentences)):
            return self.holders(max(passage.sentences, key=len))[0]
        return None

    def similar(self, passage: Passage) -> IndexedPassage[T] | None:
        """An indexed passage with nearly the same words, if there is one."""
        if passage.level or len(passage.words) < MIN_WORDS:
            return None
        lists = (self._by_bigram.get(bigram, ()) for bigram in _bigrams(passage.words))
        shared = Counter(held for found in lists if len(found) < COMMON_BIGRAM for held in found)
        candidates = (held for held, _ in shared.most_common(CANDIDATES))
        return next((c for c in candidates if _are_alike(passage.words, c.passage.words)), None)

    def sentences_seen(self, passage: Passage) -> list[str]:
        """The passage's indexed sentences that are too long to be repeated by chance."""
        seen = filter(self.holders, passage.sentences)
        return [sentence for sentence in seen if len(words_of(sentence)) >= MIN_WORDS_IN_PART]


def _stems(words: Iterable[str]) -> list[str]:
    return [_SUFFIX.sub("", word) for word in words]


def _bigrams(words: Iterable[str]) -> Iterable[tuple[str, str]]:
    return dict.fromkeys(pairwise(_stems(words)))


def _are_alike(ours: list[str], theirs: list[str]) -> bool:
    shortest = min(len(ours), len(theirs))
    if ours == theirs or shortest < MIN_WORDS_TO_DIFFER:
        return ours == theirs
    # In a short rule, another number, path or negation makes it another rule.
    if shortest < SHORT_PASSAGE and any(map(_DECISIVE.fullmatch, set(ours) ^ set(theirs))):
        return False
    return SequenceMatcher(None, _stems(ours), _stems(theirs)).ratio() >= MIN_SIMILARITY
