"""Turns an answer into claims, keeping only the changes that the request's messages bear out.

A change that fails a check is dropped alone. The claims of one change share an action, so that it
can be undone alone too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from claude_memory.errors import UsageError
from claude_memory.pipeline.distill.claims import claim_from
from claude_memory.pipeline.llm.answer import Add, Again, Answer, Edit, Evidence, Retire
from claude_memory.pipeline.llm.evidence import Receipt, Shown
from claude_memory.pipeline.llm.listing import Known
from claude_memory.pipeline.llm.modes import Mode
from claude_memory.pipeline.llm.signals import GIVES_ORDERS
from claude_memory.pipeline.llm.statements import statement_of
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import Act, By, Claim, Origin, Scope, Statement, Trust, When
from claude_memory.records.ids import SHORT_ID, derive_id
from claude_memory.records.messages import Message
from claude_memory.records.text import one_line, storable, without_invisible
from claude_memory.records.times import Millis

MAX_SENTENCE_CHARS = 400

C = TypeVar("C")


@dataclass(slots=True)
class Changes:
    """The claims that an answer comes to, how many changes of each sort, and what was dropped."""

    claims: list[Claim] = field(default_factory=list)
    added: int = 0
    repeated: int = 0
    edited: int = 0
    retired: int = 0
    dropped: list[str] = field(default_factory=list)
    """For each dropped change, its place in the answer and the cause. No text is quoted."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Grounds:
    """All that an answer is checked against."""

    request_id: str
    messages: Sequence[Message]
    """Those shown, in order. A consolidation has none."""
    memory: Sequence[Known]
    """The listed facts that still stand."""
    by_rules: Sequence[Claim]
    """What the rules took from the turns that were read."""
    mode: Mode
    now: Millis


class _DroppedError(Exception):
    """Says why one change cannot be made."""


def changes_of(answer: Answer, grounds: Grounds) -> Changes:
    """Raises a UsageError, naming the field, if the answer does not fit its request's schema."""
    kinds = [kind.name for kind in grounds.mode.kinds]
    for place, add in enumerate(answer.add):
        if add.kind not in kinds:
            raise UsageError(f"add[{place}].kind must be one of {', '.join(kinds)}")
    changes, checker = Changes(), _Checker(grounds)

    def take(name: str, asked: Sequence[C], check: Callable[[C], list[Claim]]) -> int:
        taken = 0
        for place, change in enumerate(asked):
            try:
                claims = check(change)
            except _DroppedError as cause:
                changes.dropped.append(f"{name}[{place}]: {cause}")
                continue
            action = derive_id(name, *(claim.id for claim in claims))
            changes.claims += (replace(claim, action=action) for claim in claims)
            taken += 1
        return taken

    changes.added = take("add", answer.add, checker.add)
    changes.repeated = take("again", answer.again, checker.again)
    changes.edited = take("edit", answer.edit, checker.edit)
    changes.retired = take("retire", answer.retire, checker.retire)
    return changes


def clean(text: str, limit: int = MAX_SENTENCE_CHARS) -> str:
    """A model's words as they may be stored."""
    return one_line(redact(without_invisible(storable(text)), by_person=False), limit)


class _Checker:
    """Each public method returns the claims of one change, or raises _DroppedError."""

    def __init__(self, grounds: Grounds) -> None:
        self._grounds = grounds
        self._shown = Shown(grounds.messages)
        self._known = {known.short_id: known for known in grounds.memory}
        self._ended: set[str] = set()

    def add(self, add: Add) -> list[Claim]:
        receipts = self._receipts(add.evidence)
        reversed_facts = [self._find(id) for id in add.replaces]
        predicate = next(k.predicate for k in self._grounds.mode.kinds if k.name == add.kind)
        trust = _trust_of(add, receipts, is_lesson=predicate == "lesson")
        typed = {r.message.id for r in receipts if r.typed and trust is Trust.TYPED}
        by_rules = (c.statement for c in self._grounds.by_rules if c.message_id in typed)
        said = replace(
            statement_of(_sentence(add.text), predicate, by_rules),
            scope=Scope.GLOBAL if add.everywhere and trust is Trust.TYPED else Scope.PROJECT,
            reason=_sentence(add.reason) if add.reason.strip() else "",
            weight=add.weight,
            when=self._shown.occasions(add.when, receipts).map(clean),
        )
        backing = [r for r in receipts if _backs(r, trust)]
        claims = [self._state(r, said, trust if r in backing else Trust.PROSE) for r in receipts]
        # With no backing the new fact is only proposed, but the assistant may report a change.
        witness = next((r for r in backing or receipts if backing or r.by_assistant), None)
        for known in reversed_facts:
            # The resolver leaves a vouched fact standing, and has the new one dispute it.
            is_rival = bool(backing) and known.fact.project_id == claims[0].project_id
            if witness and (is_rival or not known.locked):
                claims.append(self._correction(Act.RETIRE, known, witness, reason="replaced"))
        return claims

    def again(self, again: Again) -> list[Claim]:
        known, receipts = self._find(again.id), self._receipts(again.evidence)
        held = {receipt.message_id for receipt in known.receipts}
        new = [r for r in receipts if r.message.id not in held and not r.pasted]
        if not new:
            raise _DroppedError("its evidence is pasted, or already a receipt")
        said = _repeated(known)
        return [
            replace(
                self._state(r, said, Trust.TYPED if r.typed and r.says_something else Trust.PROSE),
                project_id=known.fact.project_id,
                target=known.fact.id,
            )
            for r in new
        ]

    def edit(self, edit: Edit) -> list[Claim]:
        known = self._find(edit.id)
        if edit.merges and self._grounds.messages:
            raise _DroppedError("only a consolidation merges facts")
        others = [self._unlocked(id) for id in edit.merges if self._find(id) is not known]
        if known.locked and not others:
            raise _DroppedError("the fact is locked")
        if any(other.fact.project_id != known.fact.project_id for other in others):
            raise _DroppedError("a project's fact cannot be merged into a global one")
        witness = self._witness(edit.evidence)
        if witness and not witness.typed and known.fact.trust >= Trust.TYPED:
            raise _DroppedError("only the person's words can reword what the person said")
        old = known.fact.statement
        wording = replace(
            old,
            text=_sentence(edit.text) if edit.text.strip() else old.text,
            weight=edit.weight or old.weight,
            reason=next(filter(None, (k.fact.statement.reason for k in (known, *others))), ""),
            when=_united([k.fact.statement.when for k in (known, *others)]),
        )
        claims = [claim for other in others for claim in self._merge(other, known)]
        if not known.locked and wording != old:
            claim = self._correction(Act.EDIT, known, witness)
            # Dated now, so that edits apply in the order in which they were made.
            at = max(self._grounds.now, known.fact.last_said)
            claims.append(replace(claim, statement=claim.statement.worded_as(wording), said_at=at))
        if (
            witness
            and witness.typed
            and all(r.message_id != witness.message.id for r in known.receipts)
        ):
            claims += self.again(Again(edit.id, edit.evidence))
        if not claims:
            raise _DroppedError("it changes nothing")
        self._ended.update(other.short_id for other in others)
        return claims

    def retire(self, retire: Retire) -> list[Claim]:
        known, witness = self._unlocked(retire.id), self._witness(retire.evidence)
        return [self._correction(Act.RETIRE, known, witness, reason=clean(retire.why))]

    def _merge(self, duplicate: Known, keeper: Known) -> Iterator[Claim]:
        """Give the keeper a copy of each of the duplicate's receipts, and retire the duplicate."""
        for receipt in duplicate.receipts:
            quote, proposed = receipt.statement.quote, receipt.statement.proposed
            yield replace(
                receipt,
                id=derive_id(receipt.id, keeper.fact.id),
                statement=replace(_repeated(keeper), quote=quote, proposed=proposed),
                origin=Origin.MODEL,
                learned_at=self._grounds.now,
                target=keeper.fact.id,
            )
        yield self._correction(Act.RETIRE, duplicate, None, reason="merged")

    def _find(self, id: str) -> Known:
        short_id = id.strip().lower()[:SHORT_ID]
        if short_id not in self._known or short_id in self._ended:
            raise _DroppedError("no listed fact that still stands has that id")
        return self._known[short_id]

    def _unlocked(self, id: str) -> Known:
        if (known := self._find(id)).locked:
            raise _DroppedError("the fact is locked")
        return known

    def _receipts(self, evidence: Evidence) -> list[Receipt]:
        """One for each cited message, oldest first."""
        found: dict[str, Receipt] = {}
        for place, citation in enumerate(evidence):
            if (receipt := self._shown.receipt(citation)) is None:
                raise _DroppedError(f"evidence[{place}].quote is not in that message")
            found.setdefault(receipt.message.id, receipt)
        if not found:
            raise _DroppedError("it has no evidence")
        return sorted(found.values(), key=lambda receipt: receipt.message.at)

    def _witness(self, evidence: Evidence) -> Receipt | None:
        """The words that justify an edit or a retirement. A consolidation needs none."""
        if not self._grounds.messages:
            return None
        own = [r for r in self._receipts(evidence) if r.typed or r.by_assistant]
        if not (telling := [receipt for receipt in own if receipt.says_something]):
            raise _DroppedError("its evidence is pasted, or says nothing")
        return max(telling, key=lambda receipt: (receipt.typed, receipt.message.at))

    def _state(self, receipt: Receipt, said: Statement, trust: Trust) -> Claim:
        said = replace(said, quote=receipt.quote, proposed=trust is Trust.PROSE)
        by = By.USER if receipt.typed else By.AGENT
        return claim_from(receipt.message, said, by, trust, Origin.MODEL, self._grounds.now)

    def _correction(
        self, act: Act, known: Known, witness: Receipt | None, reason: str = ""
    ) -> Claim:
        fact, now = known.fact, self._grounds.now
        message = witness.message if witness else None
        return Claim(
            id=derive_id(act, fact.id, message.id if message else self._grounds.request_id),
            project_id=fact.project_id,
            statement=replace(
                fact.statement, quote=witness.quote if witness else "", reason=reason
            ),
            by=By.USER if witness and witness.typed else By.AGENT,
            trust=Trust.AGENT,
            origin=Origin.MODEL,
            said_at=message.at if message else max(now, fact.last_said),
            learned_at=now,
            act=act,
            message_id=message.id if message else None,
            session_id=message.session_id if message else None,
            branch=message.branch if message else None,
            target=fact.id,
        )


def _trust_of(add: Add, receipts: Sequence[Receipt], *, is_lesson: bool) -> Trust:
    """How far the receipts bear out the backing that the model names. PROSE: only proposed."""
    typed = [receipt for receipt in receipts if receipt.typed]
    offered = [receipt.message for receipt in receipts if not receipt.message.typed]
    has_paste = any(receipt.pasted and receipt.message.typed for receipt in receipts)
    if add.backing == "none" or (has_paste and add.backing in ("accepted", "asked")):
        return Trust.PROSE
    is_finding = is_lesson and any(r.by_assistant and r.says_something for r in receipts)
    is_stated = any(receipt.says_something for receipt in typed)
    if add.backing == "confirmed":
        if is_finding:
            return Trust.AGENT
        return Trust.TYPED if is_lesson and is_stated else Trust.PROSE
    if is_stated or any(r.message.session_id == m.session_id for r in typed for m in offered):
        return Trust.TYPED
    return Trust.AGENT if is_finding else Trust.PROSE


def _backs(receipt: Receipt, trust: Trust) -> bool:
    return {Trust.TYPED: receipt.typed, Trust.AGENT: receipt.by_assistant}.get(trust, False)


def _sentence(text: str) -> str:
    if GIVES_ORDERS.search(text):
        raise _DroppedError("its text gives orders to a model")
    if not (sentence := clean(text)):
        raise _DroppedError("its text is empty")
    return sentence


def _repeated(known: Known) -> Statement:
    """The fact's statement, as one more receipt has it: a repeat changes nothing else."""
    return replace(known.fact.statement, supersedes=False, replaces="", passage="")


def _united(whens: Sequence[When]) -> When:
    return When(
        errors=tuple(error for when in whens for error in when.errors),
        paths=tuple(path for when in whens for path in when.paths),
        commands=tuple(command for when in whens for command in when.commands),
    ).map(str)
