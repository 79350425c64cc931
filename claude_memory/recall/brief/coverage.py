"""What an agent's instruction files already say, so that the brief need not."""

import re
from collections.abc import Iterable
from functools import lru_cache

from claude_memory.recall.search.english import SENTENCE_END, STOP_WORDS, root
from claude_memory.recall.search.query import folded

_WORD = re.compile(r"\w[\w+#]*")
_NEGATION = re.compile(r"\b(?:not|no|never|avoid|without|stop|instead of|rather than)\b|n['’]t\b")
_RULE = re.compile(r"(?i)\b(?:always|never|must|not|no|avoid)\b|n['’]t\b")
_CLAUSE_END = re.compile(r"[,:(—–]| -+ |\b(?:because|since|so|and)\b")
_EMPTY = STOP_WORDS | {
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

Gist = tuple[frozenset[str], frozenset[str]]
"""The words of a sentence that it affirms, and those that follow a negation."""


class InstructionCoverage:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)
        self._gists = [gist for text in self._texts for gist in _gists(text)]
        self._clauses = {gist for text in self._texts for gist in _clauses_of_file(text)}
        self.sentences = len(self._gists)

    def says(self, text: str) -> bool:
        """Whether, for each of its sentences, one of theirs has all the telling words, each on the
        same side of a negation. "Never force push" does not say "never push", though."""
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
        holding = [text for text in self._texts if command in text]
        return any(re.search(rf"{re.escape(command)}(?![\w:/-])", text) for text in holding)


@lru_cache(maxsize=64)
def _gists(text: str) -> list[Gist]:
    return [_gist(sentence) for sentence in SENTENCE_END.split(text) if sentence.strip()]


@lru_cache(maxsize=64)
def _clauses_of_file(text: str) -> list[Gist]:
    """Facts bypass this cache, or a long brief would push the files out of it."""
    return _clause_gists(text)


def _clause_gists(text: str) -> list[Gist]:
    clauses = (clause for part in SENTENCE_END.split(text) for clause in _CLAUSE_END.split(part))
    return [gist for gist in map(_gist, clauses) if any(gist)]


@lru_cache(maxsize=1024)
def _gist(sentence: str) -> Gist:
    affirmed, *denied = _NEGATION.split(folded(sentence).replace("don't", "not"), maxsplit=1)
    return telling_words(affirmed), telling_words("".join(denied))


def telling_words(text: str) -> frozenset[str]:
    """The roots of those that say what a rule or a request is about."""
    return frozenset(root(word) for word in _WORD.findall(folded(text)) if word not in _EMPTY)
