"""The fold from a project's claims to its facts.

It is pure: it uses no database and no clock, and the claims may arrive in any order.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from claude_memory.pipeline.resolve.beliefs import Belief
from claude_memory.pipeline.resolve.detached import reattach
from claude_memory.pipeline.resolve.resolver import Resolver
from claude_memory.records.claims import Act, By, Claim, Origin, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.predicates import PredicatePolicy
from claude_memory.records.times import DAY, Millis
from claude_memory.settings import RetentionSettings

BOILERPLATE_SESSIONS = 3
OBSERVED_SESSIONS = 2


def resolve(
    claims: Iterable[Claim],
    policies: Mapping[str, PredicatePolicy],
    retention: RetentionSettings,
    now: Millis,
) -> list[Fact]:
    """The facts that the claims of one project add up to at `now`, oldest first."""
    resolver = Resolver(policies, partial(_expiry, retention))
    in_force = reattach(_in_force(claims))
    for claim in _in_order(_without_one_offs(_with_boilerplate_demoted(in_force))):
        resolver.apply(claim)
    return [_fact(belief, retention, now) for belief in resolver.beliefs if not belief.promoted]


def _in_force(claims: Iterable[Claim]) -> list[Claim]:
    """Drop duplicate claims, undone corrections, and requests that still wait for review."""
    listed = sorted(claims, key=lambda claim: claim.action)
    undone = {claim.action for claim in listed if claim.act is Act.UNDO}
    return list({c.id: c for c in listed if c.action not in undone and not c.waiting}.values())


def _with_boilerplate_demoted(claims: list[Claim]) -> list[Claim]:
    """Demote claims to proposals if their passage recurs in several sessions, like a template."""
    sessions = defaultdict(set)
    for claim in claims:
        if claim.statement.passage and claim.act is Act.STATE and not claim.action:
            sessions[claim.statement.passage].add(claim.session_id)
    return [
        replace(claim, statement=replace(claim.statement, proposed=True))
        if len(sessions.get(claim.statement.passage, ())) >= BOILERPLATE_SESSIONS
        else claim
        for claim in claims
    ]


def _without_one_offs(claims: list[Claim]) -> list[Claim]:
    """Drop the observed commands that have worked in only one session."""

    def seen_to_run(claim: Claim) -> bool:
        return claim.by is By.OBSERVED and claim.origin is Origin.LOCAL

    sessions = defaultdict(set)
    for claim in filter(seen_to_run, claims):
        sessions[claim.statement.object].add(claim.session_id)
    return [
        claim
        for claim in claims
        if not seen_to_run(claim) or len(sessions[claim.statement.object]) >= OBSERVED_SESSIONS
    ]


def _in_order(claims: list[Claim]) -> list[Claim]:
    """Sort claims by when they were said. Within a turn, a change follows what it changes."""
    return sorted(
        claims, key=lambda c: (c.said_at, c.act is not Act.STATE, c.statement.supersedes, c.id)
    )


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
