"""Detached corrections: what is left of a correction when the saying that it quotes is purged.

A fact that was said twice must stay forgotten when one saying is purged, even if the other arrives
later. So the correction gives up its text for hashes of its meaning, and each fold attaches it to
whichever saying matches. Detaching depends on the correction alone, so every machine agrees.
"""

from collections import defaultdict
from dataclasses import replace
from typing import cast

from claude_memory.pipeline.resolve.match_keys import match_keys_of
from claude_memory.records.claims import MARKS, Act, Claim, Statement
from claude_memory.records.ids import derive_id
from claude_memory.records.predicates import POLICIES

_DETACHABLE = (Act.FORGET, Act.APPROVE, Act.PROMOTE, Act.SETTLE, Act.RETIRE, *MARKS)
"""An edit is not among them, since its text is all that it has."""


def is_detached(claim: Claim) -> bool:
    return claim.act in _DETACHABLE and not claim.statement.text and not claim.statement.quote


def detach(correction: Claim) -> Claim | None:
    """The correction without its text and message. None for a claim that a purge ends."""
    if correction.act not in _DETACHABLE or correction.waiting or is_detached(correction):
        return None
    said = correction.statement
    hashes = Statement(
        predicate=said.predicate if said.predicate in POLICIES else "",  # It decides the fold.
        object="",
        text="",
        quote="",
        passage=" ".join(_hashes(said)),
    )
    return replace(correction, statement=hashes, message_id=None, branch=None, target="")


def reattach(claims: list[Claim]) -> list[Claim]:
    """Point each detached correction at the last matching saying before it, or else drop it."""
    if not (detached := list(filter(is_detached, claims))):
        return claims
    by_own_hash, by_any_hash = defaultdict(list), defaultdict(list)
    until = max(correction.said_at for correction in detached)
    for claim in claims:
        if claim.act is Act.STATE and claim.said_at <= until:
            hashes = _hashes(claim.statement)
            by_own_hash[hashes[1]].append(claim)
            for one in hashes:
                by_any_hash[one].append(claim)
    attached = [claim for claim in claims if not is_detached(claim)]
    for correction in detached:
        hashes = correction.statement.passage.split()
        alike = [c for one in hashes[:2] for c in by_any_hash[one]]
        alike += [c for one in hashes[2:] for c in by_own_hash[one]]
        if earlier := [claim for claim in alike if claim.said_at <= correction.said_at]:
            last = max(earlier, key=lambda claim: (claim.said_at, claim.id))
            attached.append(
                replace(correction, statement=last.statement, message_id=last.message_id)
            )
    return attached


def _hashes(said: Statement) -> list[str]:
    """Hashes of the exact words, of the meaning, and then of each less specific meaning.

    The first still matches if a later release normalises words in another way.
    """
    keys = match_keys_of(said, POLICIES)
    matter = keys.order or (keys.name or said.object,)
    meanings = [(matter, keys.version, sorted(keys.purpose)), (matter, "", [])]
    for _, words in cast(tuple[tuple[object, frozenset[str]], ...], keys.near_keys):
        meanings.append((tuple(word for word in matter if word in words), "", []))
    return [
        derive_id(said.subject, said.predicate, said.object, said.polarity),
        *dict.fromkeys(derive_id(keys.key[0], keys.positive, *meaning) for meaning in meanings),
    ]
