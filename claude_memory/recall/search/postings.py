"""First-stage retrieval: scores every message that has a query term, from postings alone.

A posting's rowid encodes the message's `seq`, its rough length and whether it is a routine tool
call, so no message is loaded.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from claude_memory.recall.search.query import Query, Term
from claude_memory.recall.search.scoring import Corpus, saturation
from claude_memory.records.projects import View
from claude_memory.store import search_index
from claude_memory.store.connection import Db
from claude_memory.store.search_index import ROUTINE_BIT, SEQ_MASK, SEQ_SHIFT, SIZE_MASK

Numbers = NDArray[np.int64]

MIN_BUDGET = 30_000
BUDGET_PER_MESSAGE = 0.1
"""With `MIN_BUDGET`, how many postings a query reads. A common term gets only its newest."""
UNREAD_CREDIT = 0.5
"""The fraction of a truncated term's weight that older messages get until they are rescored."""
_NEWER_FIRST = 1e-12


class Ranked(NamedTuple):
    """Messages in a rough order that is not yet sorted, since most are never looked at."""

    seqs: Numbers
    ranks: NDArray[np.float64]
    """The lower, the better."""

    def where(self, chosen: NDArray[np.bool_]) -> "Ranked":
        return Ranked(self.seqs[chosen], self.ranks[chosen])

    def split(self, count: int) -> tuple["Ranked", "Ranked"]:
        """The best `count`, and the rest."""
        bound = np.partition(self.ranks, count)[count] if count < len(self.ranks) else np.inf
        return self.where(self.ranks < bound), self.where(self.ranks >= bound)

    def best_first(self) -> Numbers:
        return self.seqs[np.argsort(self.ranks)]


class _TermPostings(NamedTuple):
    rowids: Numbers
    weight: float
    read_from: int = 0


class _Matches(NamedTuple):
    """The messages that have any term, in the order of their `seq`s."""

    seqs: Numbers
    traits: NDArray[np.uint8]
    """The rowid's low bits: the routine bit and the size."""
    terms: NDArray[np.unsignedinteger[Any]]
    """A bitmask of the terms that it has."""
    weights: NDArray[np.float64]
    """The sum of those terms' weights."""


def numbers(listed: str) -> Numbers:
    """Parse a comma-separated list of integers, as the store returns it, into an array."""
    return np.fromstring(listed, dtype=np.int64, sep=",")


class Postings:
    """The merged postings of a query's terms, with a rough BM25 score for each message."""

    def __init__(self, db: Db, view: View, query: Query, *, complete: bool) -> None:
        messages, chars = search_index.totals(db, view)
        budget = MIN_BUDGET + int(messages * BUDGET_PER_MESSAGE)
        limit = -1 if complete else budget // len(query.terms)
        postings = [_read(db, view, term, limit, messages) for term in query.terms]
        _, weights, read_from = zip(*postings, strict=True)
        self.corpus = Corpus(weights, max(chars, 1) / max(messages, 1), read_from)
        self._seqs, self._traits, self._terms, held = _merged(postings)
        self._scores = self._rough_scores(held)
        self._allowed = np.ones(len(self._seqs), dtype=bool)
        if query.required:
            required = numbers(search_index.postings(db, view, query.required))
            self._allowed = np.isin(self._seqs, _seqs(required))

    def ranked(self, *, routine: bool) -> Ranked:
        """By rough score: the routine (successful) tool calls, or all the rest."""
        chosen = np.flatnonzero(self._allowed & ((self._traits & ROUTINE_BIT != 0) == routine))
        return Ranked(self._seqs[chosen], -self._scores[chosen] - chosen * _NEWER_FIRST)

    def among(self, seqs: Sequence[int]) -> Numbers:
        """Those of `seqs` that contain a query term."""
        return self._seqs[self._positions(seqs)]

    def terms_held(self, seqs: Sequence[int]) -> dict[int, int]:
        """A bitmask of the query terms in each of `seqs` that contains any."""
        positions = self._positions(seqs)
        terms = self._terms[positions]
        return dict(zip(self._seqs[positions].tolist(), terms.tolist(), strict=True))

    def _positions(self, seqs: Sequence[int]) -> NDArray[np.intp]:
        wanted = np.array(seqs, dtype=np.int64)
        starts, ends = self._seqs.searchsorted(wanted), self._seqs.searchsorted(wanted, "right")
        return starts[starts < ends]

    def _rough_scores(self, held: NDArray[np.float64]) -> NDArray[np.float64]:
        scores = held.copy()
        for weight, start in zip(self.corpus.weights, self.corpus.read_from, strict=True):
            scores[: self._seqs.searchsorted(start)] += UNREAD_CREDIT * weight
        lengths = (2 ** (size / 2) / self.corpus.average_chars for size in range(SIZE_MASK + 1))
        # The square root, since a long message tends to repeat its terms, which no rowid shows.
        by_size = np.array([saturation(1, math.sqrt(length)) for length in lengths])
        scores *= by_size[self._traits & SIZE_MASK]
        return scores


def _merged(postings: Sequence[_TermPostings]) -> _Matches:
    """Adds them up in arrays with a place for every `seq`, which is quicker than sorting them."""
    lists = [_seqs(term.rowids) for term in postings]
    size = max(seqs.max(initial=0) for seqs in lists) + 1
    traits, weights = np.zeros(size, np.uint8), np.zeros(size)
    terms = np.zeros(size, np.min_scalar_type(2 ** len(postings) - 1))
    for bit, (seqs, term) in enumerate(zip(lists, postings, strict=True)):
        traits[seqs] = term.rowids & (ROUTINE_BIT | SIZE_MASK)
        terms[seqs] |= terms.dtype.type(1 << bit)
        weights[seqs] += term.weight
    seqs = np.flatnonzero(terms != 0)
    return _Matches(seqs, traits[seqs], terms[seqs], weights[seqs])


def _read(db: Db, view: View, term: Term, limit: int, messages: int) -> _TermPostings:
    rowids = numbers(search_index.postings(db, view, term.match, limit))
    # Routine calls repeat a path without making it common.
    document_frequency = float(np.count_nonzero(rowids & ROUTINE_BIT == 0))
    if len(rowids) != limit:
        return _TermPostings(rowids, term.weight * _idf(document_frequency, messages))
    newest, oldest_read = _seqs(rowids[[0, -1]]).tolist()
    document_frequency *= (newest - search_index.oldest(db, view, term.match) + 1) / (
        newest - oldest_read + 1
    )
    return _TermPostings(rowids, term.weight * _idf(document_frequency, messages), oldest_read)


def _seqs(rowids: Numbers) -> Numbers:
    return rowids >> SEQ_SHIFT & SEQ_MASK


def _idf(document_frequency: float, messages: int) -> float:
    """BM25's inverse document frequency."""
    document_frequency = min(max(document_frequency, 1), messages)
    return math.log(1 + (messages - document_frequency + 0.5) / (document_frequency + 0.5))
