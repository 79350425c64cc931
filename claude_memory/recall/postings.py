"""The first, rough ranking: every message that holds a term, scored from its rowid alone."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from claude_memory.recall.query import Query
from claude_memory.recall.scoring import Corpus, saturation
from claude_memory.records.evidence import View
from claude_memory.store import search_index
from claude_memory.store.connection import Db
from claude_memory.store.search_index import ROUTINE_BIT, SEQ_MASK, SEQ_SHIFT, SIZE_MASK

Numbers = NDArray[np.int64]

POSTINGS_BUDGET = 120_000
"""Shared by a query's terms. A term that is more common than its share is read for the newest."""


def numbers(listed: str) -> Numbers:
    return np.fromstring(listed, dtype=np.int64, sep=",")


class Postings:
    def __init__(self, db: Db, view: View, query: Query, *, complete: bool) -> None:
        limit = -1 if complete else POSTINGS_BUDGET // len(query.terms)
        lists = [numbers(search_index.postings(db, view, t.match, limit)) for t in query.terms]
        messages, chars = search_index.totals(db, view)
        oldest = [int(_seqs(found)[-1]) if len(found) == limit else 0 for found in lists]
        self.corpus = Corpus(
            weights=[
                term.weight * _rarity(found, messages)
                for term, found in zip(query.terms, lists, strict=True)
            ],
            average_chars=max(chars, 1) / max(messages, 1),
            read_from=oldest,
        )
        rowids = np.concatenate(lists)
        self._seqs, first, owner = np.unique(_seqs(rowids), return_index=True, return_inverse=True)
        sizes = [len(found) for found in lists]
        bits = np.repeat(2.0 ** np.arange(len(lists)), sizes)
        self._terms = np.bincount(owner, bits).astype(np.int64)
        self._routine = rowids[first] & ROUTINE_BIT != 0
        lengths = 2 ** ((rowids[first] & SIZE_MASK) / 2) / self.corpus.average_chars
        # A long message tends to repeat its terms, and the rowid does not say how often.
        likely = saturation(1.0, np.sqrt(lengths))
        self._scores = np.bincount(owner, np.repeat(self.corpus.weights, sizes)) * likely
        self._allowed = np.ones(len(self._seqs), dtype=bool)
        if query.required:
            required = numbers(search_index.postings(db, view, query.required))
            self._allowed = np.isin(self._seqs, _seqs(required))

    def best_first(self, *, routine: bool) -> Numbers:
        """The `seq`s of the tool calls that went well, or of all else. Of equals, the newest."""
        chosen = np.flatnonzero(self._allowed & (self._routine == routine))[::-1]
        return self._seqs[chosen[np.argsort(-self._scores[chosen], kind="stable")]]

    def terms_held(self, seqs: Sequence[int]) -> dict[int, int]:
        """For those that hold any term: a bit for each term that they hold."""
        if not len(self._seqs):
            return {}
        places = np.searchsorted(self._seqs, seqs).clip(max=len(self._seqs) - 1)
        found = places[self._seqs[places] == seqs]
        return dict(zip(self._seqs[found].tolist(), self._terms[found].tolist(), strict=True))


def _seqs(rowids: Numbers) -> Numbers:
    return rowids >> SEQ_SHIFT & SEQ_MASK


def _rarity(rowids: Numbers, messages: int) -> float:
    """BM25's inverse document frequency. Routine calls repeat a path without making it common."""
    holding = min(max(int(np.count_nonzero(rowids & ROUTINE_BIT == 0)), 1), messages)
    return math.log(1 + (messages - holding + 0.5) / (holding + 0.5))
