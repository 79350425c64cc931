"""Makes the claims for a person's edit of a fact's text, reason, weight or `when`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from claude_memory.corrections.apply import (
    ChangeRequest,
    correction_claim,
    receipts_of,
    statement_claim,
)
from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.resolve.beliefs import opposed
from claude_memory.pipeline.resolve.match_keys import match_keys_of
from claude_memory.records.claims import Act, Claim, Statement
from claude_memory.records.facts import Fact
from claude_memory.records.predicates import PredicatePolicy
from claude_memory.store import claims
from claude_memory.store.connection import Db


def edit_claims(
    db: Db,
    request: ChangeRequest,
    fact: Fact,
    wanted: Statement,
    policies: Mapping[str, PredicatePolicy],
) -> list[Claim]:
    """The claims that give a fact the text, reason, weight and `when` of `wanted`.

    The fact keeps its id, receipts, slot and conflict. But a text that says the opposite, or names
    another tool or command, is another fact: the old receipts would not support it.
    """
    latest = max(claim.said_at for claim in claims.by_ids(db, fact.claim_ids))
    request = replace(request, at=max(request.at, latest + 1))
    read = read_as_stated(wanted.text) if wanted.text != fact.statement.text else []
    held = _value_in_slot(fact.statement, read, policies)
    if held is None:
        (forgetting,) = correction_claim(db, request, Act.FORGET, fact)
        after = replace(request, at=forgetting.said_at + 1)
        new = (replace(s.worded_as(wanted), text=s.text, scope=wanted.scope) for s in read)
        return [forgetting, *(statement_claim(after, said, fact.project_id) for said in new)]
    (edit,) = correction_claim(db, request, Act.EDIT, fact)
    statement = replace(edit.statement.worded_as(wanted), object=held)
    return [replace(edit, statement=statement, target=receipts_of(db, fact)[-1].id)]


def _value_in_slot(
    old: Statement, read: Sequence[Statement], policies: Mapping[str, PredicatePolicy]
) -> str | None:
    """The fact's object under its new text, or None if the text states another fact."""
    keys = match_keys_of(old, policies)
    if policies.get(old.predicate, PredicatePolicy()).match == "wording":
        others = (match_keys_of(said, policies) for said in read)
        is_reversed = any(other.key == keys.key and opposed(other, keys) for other in others)
        return None if is_reversed else old.object
    alike = [replace(s, subject=old.subject) for s in read if s.predicate == old.predicate]
    for said in alike:
        if match_keys_of(said, policies).slot == keys.slot and said.polarity is old.polarity:
            return said.object
    return None if alike else old.object
