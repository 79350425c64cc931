"""The ranking pipeline: retrieves candidates, filters and rescores them, and drops repeats."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, islice

import numpy as np

from claude_memory.recall.search import scoring, vectors
from claude_memory.recall.search.postings import Numbers, Postings, Ranked, numbers
from claude_memory.recall.search.query import Query
from claude_memory.records.messages import Role, ToolKind, Via
from claude_memory.records.projects import View
from claude_memory.store import candidates
from claude_memory.store.candidates import Candidate, Filters
from claude_memory.store.connection import Db
from claude_memory.store.vectors import Packed

TIERS = (100, 200, 400, 800, 1500)
"""The sizes of the batches in which candidates are rescored. Fixed, so pages never overlap."""
ROUTINE_SHARE = 0.3
REPEAT_CHARS = 1000
SESSION_SAMPLE = 300
"""How many of the best matches are used to score whole sessions."""
MAX_CHECKED_FIRST = 5000
MAX_IN_BULK = 150_000
"""A filter that passes more messages than this is quicker to check one by one."""
MAX_ROUGH_NEIGHBOURS = 300
MAX_NEIGHBOURS = 100
MIN_COSINE = 0.3
"""The lowest cosine at which a message that shares no word with the query is a result."""


class _CandidateFilter:
    """Applies the filters: message by message to the best, and in bulk if those are not enough."""

    def __init__(self, db: Db, filters: Filters) -> None:
        self._db, self._filters = db, filters

    def passing(self, found: Ranked, *, routine: bool = False) -> Iterator[tuple[int, int]]:
        """Each `seq` that passes, with its session, the best first."""
        best, rest = found.split(MAX_CHECKED_FIRST)
        yield from self.checked(best.best_first())
        if self._filters and len(rest.seqs) > MAX_CHECKED_FIRST:
            listed = candidates.all_passing(self._db, self._filters, MAX_IN_BULK, routine=routine)
            if listed is not None:
                rest = rest.where(np.isin(rest.seqs, numbers(listed)))
        yield from self.checked(rest.best_first())

    def seqs(self, found: Ranked, *, routine: bool = False) -> Iterator[int]:
        return (seq for seq, _ in self.passing(found, routine=routine))

    def checked(self, seqs: Numbers) -> Iterator[tuple[int, int]]:
        for start in range(0, len(seqs), SESSION_SAMPLE):
            some = seqs[start : start + SESSION_SAMPLE].tolist()
            yield from candidates.sessions_of(self._db, some, self._filters).items()


def ranked(db: Db, view: View, query: Query, filters: Filters) -> Iterator[int]:
    """The `seq`s of the matching messages, best first. Each tier is scored only when reached."""
    in_tiers = (_best_first(query, pool) for pool in pools(db, view, query, filters))
    return _without_repeats(chain.from_iterable(in_tiers))


def pools(db: Db, view: View, query: Query, filters: Filters) -> Iterator[scoring.Pool]:
    """The candidates of each tier in turn, with what is needed to score them."""
    postings = Postings(db, view, query, complete=bool(filters) or view.everything)
    candidate_filter = _CandidateFilter(db, filters)
    matches = candidate_filter.passing(postings.ranked(routine=False))
    sessions = dict(islice(matches, SESSION_SAMPLE))
    talk = chain(sessions, (seq for seq, _ in matches))
    routine: Iterator[int] = iter(())
    if filters.role in (None, Role.TOOL):
        routine = candidate_filter.seqs(postings.ranked(routine=True), routine=True)
    for size in TIERS:
        chosen = list(islice(talk, size))
        if not query.required:
            following = postings.among(candidates.following(db, chosen))
            chosen += dict(candidate_filter.checked(following))
        chosen += islice(routine, int(size * ROUTINE_SHARE))
        meaning = query.meaning if size == TIERS[0] else None
        cosines = _cosines(db, view, meaning, candidate_filter, chosen) if meaning else {}
        found = candidates.load(db, [*chosen, *cosines])
        if not found:
            return
        related = {seq for c in found for seq in (c.seq, c.previous, c.request) if seq}
        held = postings.terms_held([*related, *sessions])
        yield scoring.Pool(postings.corpus, found, held, sessions, cosines)


def _cosines(
    db: Db, view: View, meaning: Packed, candidate_filter: _CandidateFilter, chosen: Sequence[int]
) -> dict[int, float]:
    """The query's cosine with each of `chosen`, and with its nearest neighbours by embedding."""
    rough = islice(
        candidate_filter.seqs(vectors.roughly_nearest(db, view, meaning)), MAX_ROUGH_NEIGHBOURS
    )
    cosines = vectors.cosines(db, [*rough, *chosen], meaning)
    nearest = nlargest(MAX_NEIGHBOURS, cosines, key=cosines.__getitem__)
    kept = [*chosen, *(seq for seq in nearest if cosines[seq] >= MIN_COSINE)]
    return {seq: cosines[seq] for seq in kept if seq in cosines}


def _best_first(query: Query, pool: scoring.Pool) -> list[Candidate]:
    scores = scoring.scores(query, pool)
    return sorted(pool.candidates, key=lambda c: (-scores[c.seq], -c.at, -c.seq))


def _without_repeats(order: Iterable[Candidate]) -> Iterator[int]:
    """Drop repeated tool calls. A failure or an edit is kept once for each session.

    A sub-agent's last reply and the report that repeats it count as one.
    """
    seen = set()
    for c in order:
        is_notable = c.tool_failed or c.tool_kind == ToolKind.EDIT
        key: object = c.seq
        if c.tool_kind:
            key = (c.text, c.session if is_notable else None)
        elif c.via in (Via.SUBAGENT, Via.WORK):
            key = (c.text[:REPEAT_CHARS], c.session)
        if key not in seen:
            seen.add(key)
            yield c.seq
