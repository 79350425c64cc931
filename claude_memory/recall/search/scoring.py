"""Second-stage scoring: BM25 over a message and its context, plus a score for its session."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from claude_memory.recall.search import english
from claude_memory.recall.search.query import Query, folded
from claude_memory.records.messages import Role, ToolKind
from claude_memory.records.times import DAY
from claude_memory.store.candidates import Candidate

K1 = 1.0
B = 0.4
"""BM25's length normalization. Lower than usual, since long messages are the ones that explain."""
FROM_REQUEST = 0.3
FROM_PREVIOUS = 0.2
"""The credit for a term in the request or the previous message: answers seldom repeat them."""
HALF_WEIGHT_CHARS = 25
NARRATION_CHARS = 200
NARRATION_WEIGHT = 0.6
ROUTINE_WEIGHT = 0.5
OWN_WORDS_WEIGHT = 2.0
SESSION_BEST = 0.3
SESSION_WHOLE = 0.3
COSINE_WEIGHT = 2.0
"""The weight of the cosine. Cosines vary less than BM25 scores, so 2 about balances them."""
IN_PERIOD = 1.0
NEAR_PERIOD = 7 * DAY
MIN_INNER_ROOT = 4


@dataclass(frozen=True, slots=True)
class Corpus:
    """The statistics that BM25 needs for one query."""

    weights: Sequence[float]
    """For each query term, its IDF times its weight in the query."""
    average_chars: float
    read_from: Sequence[int]
    """For each term, the `seq` below which its postings were not read."""


@dataclass(frozen=True, slots=True)
class Pool:
    """One tier of candidates, with everything that scoring them needs."""

    corpus: Corpus
    candidates: Sequence[Candidate]
    held: Mapping[int, int]
    """For each `seq`, a bitmask of the query terms that the message contains."""
    sessions: Mapping[int, int]
    """For the `seq` of each of the best first-stage matches, its session."""
    cosines: Mapping[int, float]
    """The cosine with the query, for each candidate that has an embedding."""


def saturation(count: float, relative_length: float) -> float:
    """BM25's term frequency factor."""
    return count / (count + K1 * (1 - B + B * relative_length))


def scores(query: Query, pool: Pool) -> dict[int, float]:
    """Each candidate's final score by `seq`, scaled so that the best is 1."""
    own = scaled({c.seq: _bm25(query, pool, c) * prior(query, c) for c in pool.candidates})
    if pool.cosines:
        own = _with_cosines(query, pool, own)
    best: dict[int, float] = defaultdict(float)
    for c in pool.candidates:
        best[c.session] = max(best[c.session], own[c.seq])
    whole = _session_scores(pool)
    in_context = {}
    for c in pool.candidates:
        session = SESSION_BEST * best[c.session] + SESSION_WHOLE * whole.get(c.session, 0)
        in_context[c.seq] = (own[c.seq] + session * _tool_weight(c)) * _period_boost(query, c)
    return scaled(in_context)


def scaled(values: Mapping[int, float]) -> dict[int, float]:
    top = max(values.values(), default=0) or 1
    return {key: value / top for key, value in values.items()}


def prior(query: Query, c: Candidate) -> float:
    """A weight for how useful a message is likely to be, from its length, role and kind."""
    weight = c.chars / (c.chars + HALF_WEIGHT_CHARS) * _tool_weight(c)
    if c.role == Role.ASSISTANT and c.chars < NARRATION_CHARS and english.NARRATION.search(c.text):
        return weight * NARRATION_WEIGHT
    return weight * OWN_WORDS_WEIGHT if c.role == Role.USER and query.wants_own_words else weight


def _with_cosines(query: Query, pool: Pool, by_words: Mapping[int, float]) -> dict[int, float]:
    """Add cosines to the BM25 scores. A message with no embedding uses its BM25 score for both."""
    near = scaled(
        {
            c.seq: max(pool.cosines[c.seq], 0) * prior(query, c)
            for c in pool.candidates
            if c.seq in pool.cosines
        }
    )
    return scaled({seq: s + COSINE_WEIGHT * near.get(seq, s) for seq, s in by_words.items()})


def _tool_weight(c: Candidate) -> float:
    if c.tool_kind is None or c.tool_failed:
        return 1.0
    return ROUTINE_WEIGHT if c.tool_kind in (ToolKind.EDIT, ToolKind.RUN) else ROUTINE_WEIGHT / 2


def _bm25(query: Query, pool: Pool, c: Candidate) -> float:
    corpus, text = pool.corpus, folded(c.text)
    own = pool.held.get(c.seq, 0)
    request = 0 if c.tool_kind else pool.held.get(c.request or 0, 0)
    previous = 0 if c.tool_kind else pool.held.get(c.previous or 0, 0)
    length = len(text) / corpus.average_chars
    total = 0.0
    for term_index, term in enumerate(query.terms):
        count = FROM_REQUEST * (request >> term_index & 1) + FROM_PREVIOUS * (
            previous >> term_index & 1
        )
        if own >> term_index & 1:
            count += _occurrences(term.roots, text) or 1
        elif c.seq < corpus.read_from[term_index]:
            count += _occurrences(term.roots, text)
        if count:
            total += corpus.weights[term_index] * saturation(count, length)
    return total


def _occurrences(roots: Sequence[str], text: str) -> int:
    """An approximate term frequency, by substring count: far cheaper than tokenizing again."""
    return sum(text.count(r if len(r) >= MIN_INNER_ROOT else f" {r}") for r in roots)


def _session_scores(pool: Pool) -> dict[int, float]:
    """BM25 for each session as one document, in which a term counts once for each message."""
    alike = Counter((session, pool.held[seq]) for seq, session in pool.sessions.items())
    counts: dict[tuple[int, int], int] = defaultdict(int)
    for (session, terms), messages in alike.items():
        while terms:
            term_index = terms.bit_length() - 1
            counts[session, term_index] += messages
            terms ^= 1 << term_index
    totals: dict[int, float] = defaultdict(float)
    for (session, term_index), count in counts.items():
        totals[session] += pool.corpus.weights[term_index] * saturation(count, 1.0)
    return scaled(totals)


def _period_boost(query: Query, c: Candidate) -> float:
    if query.period is None:
        return 1.0
    return 1 + IN_PERIOD * max(1 - query.period.distance(c.at) / NEAR_PERIOD, 0)
