"""From a query to its messages, best first."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import islice

from claude_memory.recall import nearness, scoring
from claude_memory.recall.postings import Numbers, Postings
from claude_memory.recall.query import Query
from claude_memory.records.evidence import ToolKind, View
from claude_memory.store import candidates
from claude_memory.store.candidates import Candidate, Filters
from claude_memory.store.connection import Db
from claude_memory.store.vectors import Packed

RESCORED = 100
ROUTINE_RESCORED = 30
FOR_SESSIONS = 400
"""How many of the best matches tell which sessions are about the query."""
ROUGHLY_NEAR = 300
NEAREST = 100
CLOSE_ENOUGH = 0.3
"""The cosine from which a message is a result though it shares no word with the query."""


def ranked(db: Db, view: View, query: Query, filters: Filters, depth: int) -> list[int]:
    """The `seq`s of the best messages: `depth` or more, where there are as many."""
    pool = gather(db, view, query, filters, depth)
    scores = scoring.scores(query, pool)
    order = sorted(pool.candidates, key=lambda c: (-scores[c.seq], -c.at, -c.seq))
    return list(_without_repeats(order))


def gather(db: Db, view: View, query: Query, filters: Filters, depth: int) -> scoring.Pool:
    postings = Postings(db, view, query, complete=bool(filters) or view.everything)
    size = max(RESCORED, depth)
    sessions = _passing(db, postings.best_first(routine=False), filters, max(FOR_SESSIONS, size))
    best = list(islice(sessions, size))
    routine = _passing(db, postings.best_first(routine=True), filters, max(ROUTINE_RESCORED, depth))
    replies = [] if query.required else candidates.following(db, best)
    replies = list(candidates.sessions_of(db, list(postings.terms_held(replies)), filters))
    chosen = [*best, *replies, *routine]
    cosines = _cosines(db, view, query.meaning, filters, chosen) if query.meaning else {}
    found = candidates.load(db, [*chosen, *cosines])
    related = {seq for c in found for seq in (c.seq, c.previous, c.request) if seq}
    held = postings.terms_held([*related, *sessions])
    return scoring.Pool(postings.corpus, found, held, sessions, cosines)


def _cosines(
    db: Db, view: View, meaning: Packed, filters: Filters, chosen: Sequence[int]
) -> dict[int, float]:
    """Of the messages that words found, and of those that their meaning alone finds."""
    rough = _passing(db, nearness.roughly_nearest(db, view, meaning), filters, ROUGHLY_NEAR)
    cosines = nearness.cosines(db, [*rough, *chosen], meaning)
    nearest = nlargest(NEAREST, cosines, key=cosines.__getitem__)
    kept = [*chosen, *(seq for seq in nearest if cosines[seq] >= CLOSE_ENOUGH)]
    return {seq: cosines[seq] for seq in kept if seq in cosines}


def _passing(db: Db, seqs: Numbers, filters: Filters, wanted: int) -> dict[int, int]:
    """The first `wanted` that pass the filters, each with its session."""
    found: dict[int, int] = {}
    start, step = 0, wanted
    while start < len(seqs) and len(found) < wanted:
        found |= candidates.sessions_of(db, seqs[start : start + step].tolist(), filters)
        start, step = start + step, step * 2
    return dict(islice(found.items(), wanted))


def _without_repeats(order: Iterable[Candidate]) -> Iterator[int]:
    """A tool call is shown once. One that failed or changed a file, once for each session."""
    seen = set()
    for c in order:
        telling = c.tool_failed or c.tool_kind == ToolKind.EDIT
        key = (c.text, c.session if telling else None) if c.tool_kind else c.seq
        if key not in seen:
            seen.add(key)
            yield c.seq
