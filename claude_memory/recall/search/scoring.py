"""The second ranking: BM25 over a message and what led up to it, then over its session."""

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
"""Lower than is usual, since the long messages are the ones that explain."""
FROM_REQUEST = 0.3
FROM_PREVIOUS = 0.2
"""An answer seldom repeats the question, so it is credited with this much of its words."""
HALF_WEIGHT_CHARS = 25
NARRATION_CHARS = 200
NARRATION_WEIGHT = 0.6
ROUTINE_WEIGHT = 0.5
OWN_WORDS_WEIGHT = 2.0
SESSION_BEST = 0.3
SESSION_WHOLE = 0.3
MEANING_WEIGHT = 2.0
"""Cosines lie closer together than word scores do, so this gives the two about an equal say."""
IN_PERIOD = 1.0
NEAR_PERIOD = 7 * DAY
MIN_INNER_ROOT = 4


@dataclass(frozen=True, slots=True)
class Corpus:
    weights: Sequence[float]
    """Of each of the query's terms."""
    average_chars: float
    read_from: Sequence[int]
    """For each term, the `seq` below which its postings were not read."""


@dataclass(frozen=True, slots=True)
class Pool:
    corpus: Corpus
    candidates: Sequence[Candidate]
    held: Mapping[int, int]
    """By `seq`, a bit for each term that the message holds."""
    sessions: Mapping[int, int]
    """The session of each of the many best matches, by `seq`."""
    cosines: Mapping[int, float]
    """With the query, for the candidates that have a vector."""


def saturation(count: float, relative_length: float) -> float:
    return count / (count + K1 * (1 - B + B * relative_length))


def scores(query: Query, pool: Pool) -> dict[int, float]:
    """By `seq`, scaled to the best."""
    own = scaled({c.seq: _bm25(query, pool, c) * prior(query, c) for c in pool.candidates})
    if pool.cosines:
        own = _with_meaning(query, pool, own)
    best: dict[int, float] = defaultdict(float)
    for c in pool.candidates:
        best[c.session] = max(best[c.session], own[c.seq])
    whole = _session_scores(pool)
    in_context = {}
    for c in pool.candidates:
        session = SESSION_BEST * best[c.session] + SESSION_WHOLE * whole.get(c.session, 0)
        in_context[c.seq] = (own[c.seq] + session * _tool_weight(c)) * _timeliness(query, c)
    return scaled(in_context)


def scaled(values: Mapping[int, float]) -> dict[int, float]:
    top = max(values.values(), default=0) or 1
    return {key: value / top for key, value in values.items()}


def prior(query: Query, c: Candidate) -> float:
    """How likely a message is to be worth reading, whatever words it holds."""
    weight = c.chars / (c.chars + HALF_WEIGHT_CHARS) * _tool_weight(c)
    if c.role == Role.ASSISTANT and c.chars < NARRATION_CHARS and english.NARRATION.search(c.text):
        return weight * NARRATION_WEIGHT
    return weight * OWN_WORDS_WEIGHT if c.role == Role.USER and query.wants_own_words else weight


def _with_meaning(query: Query, pool: Pool, by_words: Mapping[int, float]) -> dict[int, float]:
    """A message that has no vector is taken to be as near in meaning as it is in words."""
    near = scaled(
        {
            c.seq: max(pool.cosines[c.seq], 0) * prior(query, c)
            for c in pool.candidates
            if c.seq in pool.cosines
        }
    )
    return scaled({seq: s + MEANING_WEIGHT * near.get(seq, s) for seq, s in by_words.items()})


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
    for place, term in enumerate(query.terms):
        count = FROM_REQUEST * (request >> place & 1) + FROM_PREVIOUS * (previous >> place & 1)
        if own >> place & 1:
            count += _occurrences(term.roots, text) or 1
        elif c.seq < corpus.read_from[place]:
            count += _occurrences(term.roots, text)
        if count:
            total += corpus.weights[place] * saturation(count, length)
    return total


def _occurrences(roots: Sequence[str], text: str) -> int:
    """Near enough, at a small part of the cost of tokenizing the text again."""
    return sum(text.count(r if len(r) >= MIN_INNER_ROOT else f" {r}") for r in roots)


def _session_scores(pool: Pool) -> dict[int, float]:
    """Each session as one document, in which a term counts once for each message."""
    alike = Counter((session, pool.held[seq]) for seq, session in pool.sessions.items())
    counts: dict[tuple[int, int], int] = defaultdict(int)
    for (session, terms), messages in alike.items():
        while terms:
            place = terms.bit_length() - 1
            counts[session, place] += messages
            terms ^= 1 << place
    totals: dict[int, float] = defaultdict(float)
    for (session, place), count in counts.items():
        totals[session] += pool.corpus.weights[place] * saturation(count, 1.0)
    return scaled(totals)


def _timeliness(query: Query, c: Candidate) -> float:
    if query.period is None:
        return 1.0
    return 1 + IN_PERIOD * max(1 - query.period.distance(c.at) / NEAR_PERIOD, 0)
