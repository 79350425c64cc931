"""Facts while they are being folded, and the indexes that keep the fold linear."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from claude_memory.pipeline.distill.entities import find_entity
from claude_memory.pipeline.resolve.match_keys import MatchKeys
from claude_memory.pipeline.resolve.normalize import normalize_text, split_version
from claude_memory.pipeline.resolve.roles import SIDE_SUBJECTS
from claude_memory.records.claims import WHOLE_PROJECT, Claim, Statement, Trust
from claude_memory.records.facts import Status
from claude_memory.records.times import Millis

STANDING = (Status.ACTIVE, Status.DISPUTED)
MAX_ALTERNATIVES = 20
"""Among more, none is plainly the one that a change means."""


@dataclass(eq=False, slots=True)
class Belief:
    statement: Statement
    meaning: MatchKeys
    claims: list[Claim] = field(default_factory=list)
    status: Status = Status.PROPOSED
    trust: Trust = Trust.PROSE
    active_from: Millis | None = None
    valid_to: Millis | None = None
    successor: "Belief | None" = None
    disputes: "Belief | None" = None
    challengers: "dict[Belief, None]" = field(default_factory=dict)
    promoted: bool = False


# Dictionaries stand in for sets throughout, because their order does not vary from run to run.
_Index = defaultdict[Hashable, dict[Belief, None]]


class CurrentBeliefs:
    """Those that a new claim can restate, contradict or replace."""

    def __init__(self) -> None:
        self._by_key: _Index = defaultdict(dict)
        self._by_near_key: _Index = defaultdict(dict)
        self._by_word: _Index = defaultdict(dict)
        self._by_role: _Index = defaultdict(dict)
        self.seats: dict[tuple[str, str], Belief] = {}

    def add(self, belief: Belief) -> None:
        for bucket in self._buckets(belief.meaning):
            bucket[belief] = None

    def remove(self, belief: Belief) -> None:
        for bucket in self._buckets(belief.meaning):
            bucket.pop(belief, None)
        self.unseat(belief)

    def unseat(self, belief: Belief) -> None:
        if belief.meaning.seat and self.seats.get(belief.meaning.seat) is belief:
            del self.seats[belief.meaning.seat]

    def same_as(self, meaning: MatchKeys) -> Belief | None:
        return next((b for b in self._alike(meaning) if b.meaning.agrees_with(meaning)), None)

    def contradicting(self, belief: Belief, *, loosely: bool) -> list[Belief]:
        """The active beliefs that cannot hold along with this one."""
        meaning = belief.meaning
        alike = self._alike(meaning) if loosely else self._by_key.get(meaning.key, ())
        rivals = [b for b in alike if b.status is Status.ACTIVE and opposed(b.meaning, meaning)]
        if meaning.seat and (holder := self.seats.get(meaning.seat)):
            rivals.append(holder)
        return [rival for rival in dict.fromkeys(rivals) if rival is not belief]

    def named(self, old_value: str, newcomer: Belief) -> list[Belief]:
        """What a replacement names: under its own subject, or under any when there is but one."""
        name, version = split_version(old_value)
        candidates = [b for b in self._mentioning(name) if b is not newcomer]
        if valued := [b for b in candidates if b.meaning.name == name]:
            valued = [b for b in valued if b.meaning.version_fits(version)]
            valued = _within_reach(valued, newcomer.meaning)
            own = [b for b in valued if b.statement.subject == newcomer.statement.subject]
            return own or (valued if len(valued) == 1 else [])
        worded = [b for b in self._mentioning(old_value) if b is not newcomer]
        return worded if len(worded) == 1 else []

    def implied(self, newcomer: Belief) -> list[Belief]:
        """What a change that names no old value replaces: the one belief that did its job."""
        if newcomer.meaning.seat in self.seats:
            return []
        buckets = (self._by_role[role] for role in newcomer.meaning.roles)
        peers = {b: None for bucket in buckets if len(bucket) <= MAX_ALTERNATIVES for b in bucket}
        found = [b for b in peers if b.status is Status.ACTIVE and _gives_way(b, newcomer)]
        found = [b for b in found if b.statement.subject == newcomer.statement.subject] or found
        return found if len(found) == 1 else []

    def _mentioning(self, value: str) -> list[Belief]:
        entity = find_entity(value)
        found: dict[Belief, None] = {}
        for spelling in (value, *(entity.aliases if entity else ())):
            words = normalize_text(spelling).affirmed
            rarest = min((self._by_word.get(word, {}) for word in words), key=len, default={})
            found |= {b: None for b in rarest if words <= b.meaning.words}
        return [b for b in found if b.status in STANDING and b.meaning.positive]

    def _alike(self, meaning: MatchKeys) -> Iterator[Belief]:
        yield from self._by_key.get(meaning.key, ())
        yield from self._by_near_key.get(meaning.key, ())
        for key in meaning.near_keys:
            yield from self._by_key.get(key, ())

    def _buckets(self, meaning: MatchKeys) -> Iterator[dict[Belief, None]]:
        yield self._by_key[meaning.key]
        yield from (self._by_near_key[key] for key in meaning.near_keys)
        yield from (self._by_word[word] for word in meaning.words)
        yield from (self._by_role[role] for role in meaning.roles)


def _within_reach(named: list[Belief], change: MatchKeys) -> list[Belief]:
    """To move the cache off Postgres leaves the database, and Redis may have several jobs."""
    named = [b for b in named if not (change.aside and b.meaning.seat and not b.meaning.aside)]
    fitting = [b for b in named if b.meaning.purpose_fits(change)]
    if fitting or len(named) != 1:
        return fitting
    is_other_job = change.aside and named[0].meaning.aside and not change.positive
    return [] if is_other_job else named


def _gives_way(old: Belief, new: Belief) -> bool:
    """For two beliefs with a role in common."""
    before, after = old.statement, new.statement
    if old.meaning.key[1] == new.meaning.key[1] and old.meaning.agrees_with(new.meaning):
        return False
    if new.meaning.seat:
        return after.subject == WHOLE_PROJECT and before.subject not in SIDE_SUBJECTS
    if not old.meaning.purpose_fits(new.meaning):
        return False
    covers = before.subject == WHOLE_PROJECT and after.subject in ("tests", "ci")
    return covers or after.subject in (before.subject, WHOLE_PROJECT)


def opposed(one: MatchKeys, other: MatchKeys) -> bool:
    """For two meanings with matching keys."""
    return one.positive != other.positive and one.same_matter(other)
