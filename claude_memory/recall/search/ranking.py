"""From a query to its messages, best first."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, islice

import numpy as np

from claude_memory.recall.search import scoring, vectors
from claude_memory.recall.search.postings import Numbers, Postings, numbers
from claude_memory.recall.search.query import Query
from claude_memory.records.messages import Role, ToolKind
from claude_memory.records.projects import View
from claude_memory.store import candidates
from claude_memory.store.candidates import Candidate, Filters
from claude_memory.store.connection import Db
from claude_memory.store.vectors import Packed

TIERS = (100, 200, 400, 800, 1500)
"""The rough ranking is rescored in these fixed steps, so that pages never overlap."""
ROUTINE_SHARE = 0.3
FOR_SESSIONS = 300
"""How many of the best matches tell which sessions are about the query."""
ROUGHLY_NEAR = 300
NEAREST = 100
CLOSE_ENOUGH = 0.3
"""The cosine from which a message is a result though it shares no word with the query."""


class _CandidateFilter:
    """Applies the filters: in bulk as far as an index allows, then message by message."""

    def __init__(self, db: Db, filters: Filters) -> None:
        self._db, self._filters = db, filters
        narrowed = candidates.narrowed(db, filters)
        self._narrowed = None if narrowed is None else numbers(narrowed)

    def passing(self, seqs: Numbers, step: int) -> Iterator[tuple[int, int]]:
        """Each `seq` that passes, with its session, in the order given."""
        if self._narrowed is not None:
            seqs = seqs[np.isin(seqs, self._narrowed)]
        for start in range(0, len(seqs), step):
            some = seqs[start : start + step].tolist()
            yield from candidates.sessions_of(self._db, some, self._filters).items()

    def seqs(self, seqs: Numbers, step: int = TIERS[0]) -> Iterator[int]:
        return (seq for seq, _ in self.passing(seqs, step))


def ranked(db: Db, view: View, query: Query, filters: Filters) -> Iterator[int]:
    """The `seq`s of the matching messages. Only as much work is done as is asked for."""
    in_tiers = (_best_first(query, pool) for pool in pools(db, view, query, filters))
    return _without_repeats(chain.from_iterable(in_tiers))


def pools(db: Db, view: View, query: Query, filters: Filters) -> Iterator[scoring.Pool]:
    postings = Postings(db, view, query, complete=bool(filters) or view.everything)
    sieve = _CandidateFilter(db, filters)
    matches = sieve.passing(postings.best_first(routine=False), FOR_SESSIONS)
    sessions = dict(islice(matches, FOR_SESSIONS))
    talk = chain(sessions, (seq for seq, _ in matches))
    wants_tools = filters.role in (None, Role.TOOL)
    routine = sieve.seqs(postings.best_first(routine=True)) if wants_tools else iter(())
    for size in TIERS:
        chosen = list(islice(talk, size))
        if not query.required:
            chosen += sieve.seqs(postings.among(candidates.following(db, chosen)))
        chosen += islice(routine, int(size * ROUTINE_SHARE))
        meaning = query.meaning if size == TIERS[0] else None
        cosines = _cosines(db, view, meaning, sieve, chosen) if meaning else {}
        found = candidates.load(db, [*chosen, *cosines])
        if not found:
            return
        related = {seq for c in found for seq in (c.seq, c.previous, c.request) if seq}
        held = postings.terms_held([*related, *sessions])
        yield scoring.Pool(postings.corpus, found, held, sessions, cosines)


def _cosines(
    db: Db, view: View, meaning: Packed, sieve: _CandidateFilter, chosen: Sequence[int]
) -> dict[int, float]:
    """Of the messages that words found, and of those that their meaning alone finds."""
    rough = islice(sieve.seqs(vectors.roughly_nearest(db, view, meaning)), ROUGHLY_NEAR)
    cosines = vectors.cosines(db, [*rough, *chosen], meaning)
    nearest = nlargest(NEAREST, cosines, key=cosines.__getitem__)
    kept = [*chosen, *(seq for seq in nearest if cosines[seq] >= CLOSE_ENOUGH)]
    return {seq: cosines[seq] for seq in kept if seq in cosines}


def _best_first(query: Query, pool: scoring.Pool) -> list[Candidate]:
    scores = scoring.scores(query, pool)
    return sorted(pool.candidates, key=lambda c: (-scores[c.seq], -c.at, -c.seq))


def _without_repeats(order: Iterable[Candidate]) -> Iterator[int]:
    """A tool call is shown once. One that failed or changed a file, once for each session."""
    seen = set()
    for c in order:
        telling = c.tool_failed or c.tool_kind == ToolKind.EDIT
        key = (c.text, c.session if telling else None) if c.tool_kind else c.seq
        if key not in seen:
            seen.add(key)
            yield c.seq
