"""Beliefs, the mutable form of facts during a fold, and the indexes that keep the fold linear."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from claude_memory.pipeline.distill.entities import find_entity
from claude_memory.pipeline.resolve.match_keys import MatchKeys
from claude_memory.pipeline.resolve.normalize import normalize_text, split_version
from claude_memory.pipeline.resolve.roles import SIDE_SUBJECTS
from claude_memory.records.claims import WHOLE_PROJECT, Claim, Origin, Statement, Trust
from claude_memory.records.facts import Status
from claude_memory.records.times import Millis

STANDING = (Status.ACTIVE, Status.DISPUTED)
MAX_ALTERNATIVES = 20
"""The most beliefs with one role among which an implied replacement is looked for."""

_DISTILLERS = (Origin.LOCAL, Origin.MODEL, Origin.MANIFEST)


def is_vouched_for(claims: Iterable[Claim]) -> bool:
    """Whether a person stored, approved or edited the fact with these claims."""
    return any(c.origin not in _DISTILLERS and c.trust >= Trust.TYPED for c in claims)


@dataclass(eq=False, slots=True)
class Belief:
    """A fact under construction: a statement, its claims, its status and its links to rivals."""

    statement: Statement
    keys: MatchKeys
    claims: list[Claim] = field(default_factory=list)
    status: Status = Status.PROPOSED
    trust: Trust = Trust.PROSE
    active_from: Millis | None = None
    valid_to: Millis | None = None
    successor: "Belief | None" = None
    disputes: "Belief | None" = None
    """The active belief that this one contradicts."""
    challengers: "dict[Belief, None]" = field(default_factory=dict)
    """The disputed beliefs that contradict this one."""
    promoted: bool = False
    edit: Statement | None = None
    """The latest edit, whose wording the fact shows."""
    retired: bool = False
    """A `RETIRE` claim ended it."""

    @property
    def lost_its_successor(self) -> bool:
        """It was replaced by a belief that has since been forgotten."""
        successor = self.successor if self.status is Status.SUPERSEDED else None
        return successor is not None and successor.status is Status.FORGOTTEN


# Dictionaries stand in for sets throughout, because their order does not vary from run to run.
_Index = defaultdict[Hashable, dict[Belief, None]]


class CurrentBeliefs:
    """An index of the beliefs that a new claim can restate, contradict or replace."""

    def __init__(self) -> None:
        self._by_key: _Index = defaultdict(dict)
        self._by_near_key: _Index = defaultdict(dict)
        self._by_word: _Index = defaultdict(dict)
        self._by_role: _Index = defaultdict(dict)
        self.exclusive_holders: dict[tuple[str, str], Belief] = {}

    def add(self, belief: Belief) -> None:
        for bucket in self._buckets(belief.keys):
            bucket[belief] = None

    def remove(self, belief: Belief) -> None:
        for bucket in self._buckets(belief.keys):
            bucket.pop(belief, None)
        self.release_exclusive(belief)

    def release_exclusive(self, belief: Belief) -> None:
        """Free the belief's single-valued predicate, so that another value can take it."""
        if (
            belief.keys.exclusive_key
            and self.exclusive_holders.get(belief.keys.exclusive_key) is belief
        ):
            del self.exclusive_holders[belief.keys.exclusive_key]

    def same_as(self, keys: MatchKeys) -> Belief | None:
        """The current belief that a statement with these keys restates, if there is one."""
        return next((b for b in self._alike(keys) if b.keys.agrees_with(keys)), None)

    def contradicting(self, belief: Belief, *, loosely: bool) -> list[Belief]:
        """The active beliefs that cannot hold along with this one."""
        keys = belief.keys
        alike = self._alike(keys) if loosely else self._by_key.get(keys.key, ())
        rivals = [b for b in alike if b.status is Status.ACTIVE and opposed(b.keys, keys)]
        if keys.exclusive_key and (holder := self.exclusive_holders.get(keys.exclusive_key)):
            rivals.append(holder)
        return [rival for rival in dict.fromkeys(rivals) if rival is not belief]

    def replaced(self, old_value: str, newcomer: Belief) -> list[Belief]:
        """The beliefs that a change replaces, whether or not it names its old value.

        The person's own and their teammates' are looked for apart, so that neither side makes the
        other's ambiguous.
        """
        return [
            belief
            for of_teammates in (False, True)
            for belief in (
                self._named(old_value, newcomer, of_teammates)
                if old_value
                else self._implied(newcomer, of_teammates)
            )
        ]

    def _named(self, old_value: str, newcomer: Belief, of_teammates: bool) -> list[Belief]:
        """The beliefs replaced by a change that names its old value ("pnpm instead of npm").

        Those with the newcomer's subject come first. A belief with another subject is replaced only
        if it is the sole match.
        """
        name, version = split_version(old_value)
        candidates = _others(self._mentioning(name), newcomer, of_teammates)
        if valued := [b for b in candidates if b.keys.name == name]:
            valued = [b for b in valued if b.keys.version_fits(version)]
            valued = _with_matching_purpose(valued, newcomer.keys)
            own = [b for b in valued if b.statement.subject == newcomer.statement.subject]
            return own or (valued if len(valued) == 1 else [])
        worded = _others(self._mentioning(old_value), newcomer, of_teammates)
        return worded if len(worded) == 1 else []

    def _implied(self, newcomer: Belief, of_teammates: bool) -> list[Belief]:
        """The belief replaced by a change that names no old value: the only one with its role."""
        holder = self.exclusive_holders.get(key) if (key := newcomer.keys.exclusive_key) else None
        if holder and (of_teammates or not holder.statement.author):
            return []
        buckets = (self._by_role[role] for role in newcomer.keys.roles)
        peers = {b: None for bucket in buckets if len(bucket) <= MAX_ALTERNATIVES for b in bucket}
        active = (b for b in _others(peers, newcomer, of_teammates) if b.status is Status.ACTIVE)
        found = [b for b in active if _is_replaced_by(b, newcomer)]
        found = [b for b in found if b.statement.subject == newcomer.statement.subject] or found
        return found if len(found) == 1 else []

    def _mentioning(self, value: str) -> list[Belief]:
        entity = find_entity(value)
        found: dict[Belief, None] = {}
        for spelling in (value, *(entity.aliases if entity else ())):
            words = normalize_text(spelling).affirmed
            rarest = min((self._by_word.get(word, {}) for word in words), key=len, default={})
            found |= {b: None for b in rarest if words <= b.keys.words}
        return [b for b in found if b.status in STANDING and b.keys.positive]

    def _alike(self, keys: MatchKeys) -> Iterator[Belief]:
        yield from self._by_key.get(keys.key, ())
        yield from self._by_near_key.get(keys.key, ())
        for key in keys.near_keys:
            yield from self._by_key.get(key, ())

    def _buckets(self, keys: MatchKeys) -> Iterator[dict[Belief, None]]:
        yield self._by_key[keys.key]
        yield from (self._by_near_key[key] for key in keys.near_keys)
        yield from (self._by_word[word] for word in keys.words)
        yield from (self._by_role[role] for role in keys.roles)


def _others(beliefs: Iterable[Belief], newcomer: Belief, of_teammates: bool) -> list[Belief]:
    return [b for b in beliefs if b is not newcomer and bool(b.statement.author) == of_teammates]


def _with_matching_purpose(named: list[Belief], change: MatchKeys) -> list[Belief]:
    """Narrow the beliefs that a change names to those with the purpose that it is about.

    Moving the cache off Postgres must leave Postgres as the database, and a tool such as Redis may
    have several purposes.
    """
    named = [
        b
        for b in named
        if not (change.is_side_use and b.keys.exclusive_key and not b.keys.is_side_use)
    ]
    fitting = [b for b in named if b.keys.purpose_fits(change)]
    if fitting or len(named) != 1:
        return fitting
    is_other_job = change.is_side_use and named[0].keys.is_side_use and not change.positive
    return [] if is_other_job else named


def _is_replaced_by(old: Belief, new: Belief) -> bool:
    """Whether `new` replaces `old`, given that the two share a role."""
    before, after = old.statement, new.statement
    if old.keys.key[1] == new.keys.key[1] and old.keys.agrees_with(new.keys):
        return False
    if new.keys.exclusive_key:
        return after.subject == WHOLE_PROJECT and before.subject not in SIDE_SUBJECTS
    if not old.keys.purpose_fits(new.keys):
        return False
    covers = before.subject == WHOLE_PROJECT and after.subject in ("tests", "ci")
    return covers or after.subject in (before.subject, WHOLE_PROJECT)


def opposed(one: MatchKeys, other: MatchKeys) -> bool:
    """Whether two statements with matching keys say the same with opposite polarity."""
    return one.positive != other.positive and one.same_matter(other)
