"""Makes the claims for a person's edit of a fact's text, reason, weight or `when`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from claude_memory.corrections.apply import (
    ChangeRequest,
    correction_claim,
    obstacle_to,
    promotions_of,
    receipts_of,
    statement_claim,
)
from claude_memory.errors import UsageError, UserError
from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.pipeline.resolve.beliefs import opposed
from claude_memory.pipeline.resolve.match_keys import match_keys_of
from claude_memory.records.claims import Act, Claim, Origin, Statement
from claude_memory.records.facts import Fact
from claude_memory.records.model_json import MAX_TEXT
from claude_memory.records.predicates import PredicatePolicy
from claude_memory.records.text import one_line
from claude_memory.store import claims, facts
from claude_memory.store.connection import Db

MAX_LITERALS = 20


@dataclass(frozen=True, slots=True)
class FactEdit:
    """The parts of a fact that a person wants changed. None leaves a part as it is."""

    text: str | None
    weight: int | None
    reason: str | None
    when: Mapping[str, tuple[str, ...]]
    """The fields of `When` that change."""

    @classmethod
    def checked(
        cls,
        text: str | None,
        weight: int | None,
        reason: str | None,
        when: Mapping[str, Sequence[str] | None],
    ) -> Self:
        """Redact and check the parts. Raises UsageError, naming the one that is wrong."""
        lists = {name: literals for name, literals in when.items() if literals is not None}
        if (text, weight, reason) == (None, None, None) and not lists:
            raise UsageError("there is nothing to change: give a text, weight, reason or when")
        if weight not in (None, 1, 2, 3):
            raise UsageError("weight must be 1, 2 or 3")
        if text is not None and not (text := one_line(admitted("text", text))):
            raise UsageError("text is empty, or all of it is private")
        for name, literals in lists.items():
            if len(literals) > MAX_LITERALS:
                raise UsageError(f"{name} must have at most {MAX_LITERALS} items")
        clean = {name: tuple(admitted(name, one) for one in lists[name]) for name in lists}
        return cls(text, weight, reason and admitted("reason", reason), clean)

    def applied_to(self, said: Statement) -> Statement:
        return replace(
            said,
            text=self.text or said.text,
            weight=self.weight or said.weight,
            reason=said.reason if self.reason is None else self.reason,
            when=replace(said.when, **self.when).map(one_line),
        )


def admitted(name: str, text: str) -> str:
    """An argument's text as it may be stored: within the limit, and redacted."""
    if len(text) > MAX_TEXT:
        raise UsageError(f"{name} must be at most {MAX_TEXT} characters: one fact at a time")
    return redact(text).strip()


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
    if obstacle := obstacle_to(db, Act.EDIT, fact):
        raise UserError(f"{fact.id} {obstacle}")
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


def last_edit_of(db: Db, fact: Fact) -> tuple[str, str]:
    """The action of a person's last edit of a fact, and the id that the fact had before it."""
    promotions = promotions_of(db, fact)
    own = (c for c in claims.by_ids(db, fact.claim_ids) if c.origin is Origin.COMMAND)
    for claim in sorted(own, key=lambda claim: -claim.said_at):
        if claim.act is Act.EDIT and claim.action not in promotions:
            return claim.action, fact.id
        for other in claims.of_action(db, claim.action) if claim.act is Act.STATE else ():
            if other.act is Act.FORGET and (replaced := facts.find(db, other.id)):
                return claim.action, replaced.id
    raise UserError(f"{fact.id} has no edit of yours to take back")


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
