"""Detects the facts that instruction files or other facts already state, for the brief to omit."""

import re
from collections.abc import Iterable
from functools import lru_cache

from claude_memory.recall.search.english import SENTENCE_END, STOP_WORDS, root
from claude_memory.recall.search.query import folded

_WORD = re.compile(r"\w[\w+#]*")
_NEGATION = re.compile(r"\b(?:not|no|never|avoid|without|stop|instead of|rather than)\b|n['’]t\b")
_RULE = re.compile(r"(?i)\b(?:always|never|must|not|no|avoid)\b|n['’]t\b")
_CLAUSE_END = re.compile(r"[,:(—–]| -+ |\b(?:because|since|so|and)\b")
_IGNORED_WORDS = STOP_WORDS | {
    "always",
    "directly",
    "ever",
    "never",
    "must",
    "please",
    "project",
    "use",
    "uses",
    "used",
    "using",
}

MIN_OVERLAP = 0.8
"""The share of their keywords that two wordings of one statement have in common."""

Gist = tuple[frozenset[str], frozenset[str]]
"""A sentence's keywords: those before any negation, and those after it."""


class InstructionCoverage:
    """The sentences of an agent's instruction files, reduced to keywords for comparison."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)
        self._gists = [gist for text in self._texts for gist in _gists(text)]
        self._clauses = {gist for text in self._texts for gist in _clauses_of_file(text)}
        self.sentences = len(self._gists)

    def says(self, text: str) -> bool:
        """Whether the instruction files already state `text`.

        Each of its sentences must have all its keywords in one sentence of the files, on the same
        side of any negation. A rule must also match a whole clause, since "never force push" does
        not state "never push".
        """
        if not self._gists:
            return False
        if _RULE.search(text) and self._clauses.isdisjoint(_clause_gists(text)[:1]):
            return False
        gists = [gist for gist in map(_gist, SENTENCE_END.split(text)) if any(gist)]
        return bool(gists) and all(
            any(affirmed <= theirs[0] and denied <= theirs[1] for theirs in self._gists)
            for affirmed, denied in gists
        )

    def names(self, command: str) -> bool:
        """Whether the instruction files contain this command."""
        return any(names_command(text, command) for text in self._texts)


def names_command(text: str, command: str) -> bool:
    """Whether `text` has this command whole: "make test-all" does not name "make test"."""
    return command in text and bool(re.search(rf"{re.escape(command)}(?![\w:/-])", text))


def is_repeat(text: str, earlier: str) -> bool:
    """Whether `text` says what `earlier` does: in nearly the same words, or as its first clause.

    Words with digits must agree, since a version or a port is often the whole point.
    """
    ours, theirs = _signed_keywords(text), _signed_keywords(earlier)
    if not ours or len(ours & theirs) < MIN_OVERLAP * len(ours):
        return False
    if len(ours & theirs) >= MIN_OVERLAP * len(ours | theirs):
        return not any(char.isdigit() for _, word in ours ^ theirs for char in word)
    return _gist(text) in _clause_gists(earlier)[:1]


@lru_cache(maxsize=1024)
def _signed_keywords(text: str) -> frozenset[tuple[bool, str]]:
    affirmed, denied = _gist(text)
    return frozenset({(True, word) for word in affirmed} | {(False, word) for word in denied})


@lru_cache(maxsize=64)
def _gists(text: str) -> list[Gist]:
    return [_gist(sentence) for sentence in SENTENCE_END.split(text) if sentence.strip()]


@lru_cache(maxsize=64)
def _clauses_of_file(text: str) -> list[Gist]:
    """`_clause_gists`, cached for files only: a long brief's facts would evict them."""
    return _clause_gists(text)


def _clause_gists(text: str) -> list[Gist]:
    clauses = (clause for part in SENTENCE_END.split(text) for clause in _CLAUSE_END.split(part))
    return [gist for gist in map(_gist, clauses) if any(gist)]


@lru_cache(maxsize=1024)
def _gist(sentence: str) -> Gist:
    affirmed, *denied = _NEGATION.split(folded(sentence).replace("don't", "not"), maxsplit=1)
    return keywords_of(affirmed), keywords_of("".join(denied))


def keywords_of(text: str) -> frozenset[str]:
    """The stems of a text's keywords, which are its words other than stop words."""
    return frozenset(
        root(word) for word in _WORD.findall(folded(text)) if word not in _IGNORED_WORDS
    )
