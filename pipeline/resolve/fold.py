"""The fold from a project's claims to its facts.

It is pure: it uses no database and no clock, and the claims may arrive in any order.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from claude_memory.pipeline.resolve.beliefs import Belief
from claude_memory.pipeline.resolve.detached import is_detached, reattach
from claude_memory.pipeline.resolve.resolver import Resolver
from claude_memory.records.claims import Act, By, Claim, Origin, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.predicates import PredicatePolicy
from claude_memory.records.times import DAY, Millis
from claude_memory.settings import RetentionSettings

BOILERPLATE_SESSIONS = 3
OBSERVED_SESSIONS = 2

_Position = tuple[Millis, bool, bool, str]


def resolve(
    claims: Iterable[Claim],
    policies: Mapping[str, PredicatePolicy],
    retention: RetentionSettings,
    now: Millis,
) -> list[Fact]:
    """The facts that the claims of one project add up to at `now`, oldest first."""
    state = FoldState(policies, retention)
    state.extend(claims)
    return list(filter(None, state.changed_facts(now).values()))


class OutOfOrderError(Exception):
    """New claims come before those that are folded, or change how those count."""


class FoldState:
    """A fold so far, which later claims can extend. After any error it must be discarded."""

    def __init__(
        self, policies: Mapping[str, PredicatePolicy], retention: RetentionSettings
    ) -> None:
        self._retention = retention
        self._resolver = Resolver(policies, partial(_expiry, retention))
        self._actions: dict[str, str] = {}
        """The action of each claim so far, by the claim's id."""
        self._last: _Position | None = None
        self._passages = _Recurrence(BOILERPLATE_SESSIONS)
        self._commands = _Recurrence(OBSERVED_SESSIONS)
        self._expiring: dict[Belief, Millis] = {}
        self._now: Millis = 0

    def __len__(self) -> int:
        return len(self._actions)

    def extend(self, claims: Iterable[Claim]) -> None:
        """Fold these too, but for those that it has. Give the undos of their actions with them.

        Raises OutOfOrderError if the result would differ from that of folding all at once.
        """
        new = [c for c in _in_force(claims) if self._actions.get(c.id) != c.action]
        detached = list(filter(is_detached, new))
        if self._actions and (detached or any(c.id in self._actions for c in new)):
            raise OutOfOrderError
        self._actions.update((claim.id, claim.action) for claim in new)
        counted = self._without_one_offs(self._with_boilerplate_demoted(reattach(new)))
        for claim in sorted(counted, key=_position):
            if self._last and _position(claim) < self._last:
                raise OutOfOrderError
            self._last = _position(claim)
            self._resolver.apply(claim)
        for correction in detached:  # It would attach to a saying from its own instant too.
            after = (correction.said_at + 1, False, False, "")
            self._last = max(after, self._last or after)

    def changed_facts(self, now: Millis) -> dict[str, Fact | None]:
        """By id, the facts that may have changed since the last call. None for one that is gone."""
        since, until = sorted((self._now, now))
        self._now = now
        due = [belief for belief, at in self._expiring.items() if since < at <= until]
        changed = [*self._resolver.take_changed(), *due]
        for belief in changed:
            if (expiry := _expiry(self._retention, belief)) is not None:
                self._expiring[belief] = expiry
        return {
            belief.claims[0].id: None if belief.promoted else _fact(belief, self._retention, now)
            for belief in changed
        }

    def _with_boilerplate_demoted(self, claims: list[Claim]) -> list[Claim]:
        """Demote claims to proposals if their passage recurs across sessions, like a template."""
        said = (c for c in claims if c.statement.passage and c.act is Act.STATE and not c.action)
        self._passages.add((claim.statement.passage, claim.session_id) for claim in said)
        return [
            replace(claim, statement=replace(claim.statement, proposed=True))
            if self._passages.recurs(claim.statement.passage)
            else claim
            for claim in claims
        ]

    def _without_one_offs(self, claims: list[Claim]) -> list[Claim]:
        """Drop the observed commands that have worked in only one session."""

        def seen_to_run(claim: Claim) -> bool:
            return claim.by is By.OBSERVED and claim.origin is Origin.LOCAL

        self._commands.add((c.statement.object, c.session_id) for c in claims if seen_to_run(c))
        return [
            c for c in claims if not seen_to_run(c) or self._commands.recurs(c.statement.object)
        ]


class _Recurrence:
    """Tells which texts have come up in enough sessions, and never changes an answer."""

    def __init__(self, enough: int) -> None:
        self._enough = enough
        self._sessions: defaultdict[str, set[str | None]] = defaultdict(set)
        self._denied: set[str] = set()

    def add(self, occurrences: Iterable[tuple[str, str | None]]) -> None:
        for text, session_id in occurrences:
            self._sessions[text].add(session_id)
            if text in self._denied and self.recurs(text):
                raise OutOfOrderError

    def recurs(self, text: str) -> bool:
        if not (recurs := len(self._sessions.get(text, ())) >= self._enough):
            self._denied.add(text)
        return recurs


def _in_force(claims: Iterable[Claim]) -> list[Claim]:
    """Drop duplicate claims, undone corrections, and requests that still wait for review."""
    listed = sorted(claims, key=lambda claim: claim.action)
    undone = {claim.action for claim in listed if claim.act is Act.UNDO}
    return list({c.id: c for c in listed if c.action not in undone and not c.waiting}.values())


def _position(claim: Claim) -> _Position:
    """Claims go by when they were said. Within a turn, a change follows what it changes."""
    return claim.said_at, claim.act is not Act.STATE, claim.statement.supersedes, claim.id


def _expiry(retention: RetentionSettings, belief: Belief) -> Millis | None:
    """When a proposal or an agent's disputed fact expires, or None if the belief does not.

    A user's own contradiction never expires, or the older statement would win unnoticed. Nor does
    a teammate's fact, which lasts while it is shared.
    """
    if belief.statement.author:
        return None
    if belief.status is Status.PROPOSED:
        days = retention.proposed_days
    elif belief.status is Status.DISPUTED and belief.trust < Trust.TYPED:
        days = retention.disputed_days
    else:
        return None
    return max(claim.learned_at for claim in belief.claims) + days * DAY if days else None


def _fact(belief: Belief, retention: RetentionSettings, now: Millis) -> Fact:
    first = belief.claims[0]
    expiry = _expiry(retention, belief)
    lapsed = expiry is not None and expiry <= now
    return Fact(
        id=first.id,
        project_id=first.project_id,
        statement=belief.statement.worded_as(belief.edit or belief.statement),
        status=Status.EXPIRED if lapsed else belief.status,
        trust=belief.trust,
        valid_from=first.said_at,
        valid_to=expiry if lapsed else belief.valid_to,
        active_from=belief.active_from,
        last_said=max(claim.said_at for claim in belief.claims if claim.act is Act.STATE),
        expires_at=None if lapsed else expiry,
        superseded_by=belief.successor.claims[0].id if belief.successor else None,
        disputes=belief.disputes.claims[0].id if belief.disputes and not lapsed else None,
        slot=belief.keys.slot,
        claim_ids=tuple(claim.id for claim in belief.claims),
        sessions=len({c.session_id for c in belief.claims if c.act is Act.STATE} - {None}) or 1,
        private=any(claim.act is Act.PRIVATE for claim in belief.claims),
    )
