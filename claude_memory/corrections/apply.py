"""Records the claims that correct facts: forget, approve, promote, resolve, mark private, undo."""

from dataclasses import dataclass, replace

from claude_memory.errors import UserError
from claude_memory.pipeline.distill.claims import home_of, identity_of
from claude_memory.pipeline.resolve.detached import detach
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import MARKS, Act, By, Claim, Origin, Scope, Statement, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import GLOBAL
from claude_memory.records.sharing import sharing_mark
from claude_memory.records.times import Millis
from claude_memory.store import claims, facts
from claude_memory.store.connection import Db

_IN_PLAY = (Status.ACTIVE, Status.PROPOSED, Status.DISPUTED)
_NO_STATEMENT = Statement(predicate="", object="", text="", quote="")


@dataclass(frozen=True, slots=True)
class ChangeRequest:
    """Who asks for a change, and on what authority."""

    action: str
    at: Millis
    by: By = By.USER
    trust: Trust = Trust.COMMAND
    origin: Origin = Origin.COMMAND
    waiting: bool = False

    def claim(self, act: Act, said: Statement, project_id: int) -> Claim:
        return Claim(
            id=derive_id(self.action, act, *identity_of(said)),
            project_id=project_id,
            statement=said,
            by=self.by,
            trust=self.trust,
            origin=self.origin,
            said_at=self.at,
            learned_at=self.at,
            act=act,
            action=self.action,
            waiting=self.waiting,
        )


def statement_claim(request: ChangeRequest, said: Statement, project_id: int) -> Claim:
    """A statement with no message behind it."""
    return request.claim(Act.STATE, said, home_of(said, project_id))


def correct(work: UnitOfWork, request: ChangeRequest, act: Act, fact: Fact) -> str:
    """Record a correction, once however often it is sent. Returns an id that finds the outcome."""
    db = work.db
    if not claims.of_action(db, request.action):
        if obstacle := work.read(obstacle_to, act, fact):
            raise UserError(f"{fact.id} {obstacle}")
        correction, *copies = correction_claim(db, request, act, fact)
        is_forgetting = act is Act.FORGET and not request.waiting
        returns = _returns(db, request, fact, correction.said_at + 1) if is_forgetting else []
        work.add_claims([correction, *copies, *returns])
        promoted = work.read(facts.find, fact.id) if copies else None
        if promoted and promoted.status not in _IN_PLAY:
            work.add_claims([_said_anew(copies[-1], request)])
    stated = [c for c in claims.of_action(db, request.action) if c.act is Act.STATE]
    return max(stated, key=lambda claim: claim.said_at).id if stated else fact.id


def keep_marks(work: UnitOfWork, request: ChangeRequest, old: Fact, new_id: str) -> None:
    """Give the marks of a fact to the one that a correction has put in its place.

    Each has an action of its own, so that taking it back leaves the correction.
    """
    marks = _marks_of(work.db, old)
    if marks and (new := work.read(facts.find, new_id)):
        for mark in marks - _marks_of(work.db, new):
            marking = ChangeRequest(derive_id(request.action, mark), request.at)
            work.add_claims(correction_claim(work.db, marking, mark, new))


def _marks_of(db: Db, fact: Fact) -> set[Act]:
    sharing = sharing_mark(claims.by_ids(db, fact.claim_ids))
    return set(filter(None, (Act.PRIVATE if fact.private else None, sharing)))


def obstacle_to(db: Db, act: Act, fact: Fact) -> str | None:
    """Why this correction cannot be made to the fact, as the end of a sentence."""
    if (author := fact.statement.author) and act in (Act.EDIT, Act.PROMOTE, *MARKS):
        return (
            f"was shared by {author}: to make it your own, `remember` it; to drop it, `forget` it"
        )
    if act is Act.FORGET and fact.status is Status.FORGOTTEN:
        return "is already forgotten"
    if act is Act.PRIVATE and fact.private:
        return "is already private"
    if act is Act.PROMOTE and fact.project_id == GLOBAL:
        return "is already global"
    if act is Act.PROMOTE and fact.status not in _IN_PLAY:
        return f"is {fact.status}, and only a fact that still stands can be promoted"
    if act is Act.SETTLE and fact.status is Status.SUPERSEDED:
        return "was replaced: if it holds again, `remember` it"
    if act is Act.SETTLE and not fact.disputes and not facts.disputing(db, [fact.id]):
        return "is in no open conflict: `claude-memory conflicts` lists them"
    is_waiting = fact.outdated or fact.status in (Status.PROPOSED, Status.EXPIRED)
    if act is Act.APPROVE and not is_waiting:
        return f"is {fact.status}, not proposed"
    return None


def target_of(db: Db, correction: Claim) -> Fact | None:
    """The fact that a waiting correction is about."""

    def evidence(claim: Claim) -> tuple[object, ...]:
        return claim.project_id, claim.message_id, claim.statement.object

    quoting = claims.quoting(db, [correction.statement.quote])
    stated = (c for c in quoting if c.act is Act.STATE and evidence(c) == evidence(correction))
    return next(filter(None, (facts.find(db, claim.id) for claim in stated)), None)


def correction_claim(db: Db, request: ChangeRequest, act: Act, fact: Fact) -> list[Claim]:
    """The correction, and after a promotion global copies of the fact's edits and receipts."""
    receipts = receipts_of(db, fact)
    # The latest receipt, because a backfill can split a fact, and the later part is the one meant.
    latest = receipts[-1]
    correction = replace(
        request.claim(act, latest.statement, fact.project_id),
        said_at=max(request.at, latest.said_at + 1),
        message_id=latest.message_id,
        session_id=latest.session_id,
    )
    if latest.statement.author:  # It must not keep the words that the teammate may take back.
        return [detach(correction) or correction]
    if act is not Act.PROMOTE or request.waiting:
        return [correction]
    copied = [*corrections_of(db, fact, Act.EDIT), *receipts]
    return [correction, *(_global_copy(claim, fact, request) for claim in copied)]


def undo_claim(action: str, at: Millis) -> Claim:
    return ChangeRequest(action, at).claim(Act.UNDO, _NO_STATEMENT, GLOBAL)


def receipts_of(db: Db, fact: Fact) -> list[Claim]:
    """The claims that stated a fact, oldest first. Teammates' count only in a teammate's fact."""
    stated = corrections_of(db, fact, Act.STATE)
    is_teammates = bool(fact.statement.author)
    counted = (c for c in stated if bool(c.statement.author) == is_teammates)
    return sorted(counted, key=lambda c: (c.said_at, c.id))


def corrections_of(db: Db, fact: Fact, act: Act) -> list[Claim]:
    own = (c for c in claims.by_ids(db, fact.claim_ids) if c.project_id == fact.project_id)
    return [claim for claim in own if claim.act is act]


def promotions_of(db: Db, fact: Fact) -> set[str]:
    """The actions that made this fact global."""
    actions = {receipt.action for receipt in receipts_of(db, fact) if receipt.action}
    return {c.action for one in actions for c in claims.of_action(db, one) if c.act is Act.PROMOTE}


def _returns(db: Db, request: ChangeRequest, forgotten: Fact, at: Millis) -> list[Claim]:
    """Approvals of the facts that an active fact had replaced, which bring those back.

    They share the forgetting's action, so that one undo takes back both. A duplicate that was
    merged into the fact said the same, and stays away.
    """
    replaced = facts.replaced_by(db, forgotten.id) if forgotten.status is Status.ACTIVE else []
    return [
        correction_claim(db, replace(request, at=at), Act.APPROVE, old)[0]
        for old in replaced
        if old.status is Status.SUPERSEDED
        and old.active_from is not None
        and not any(c.statement.reason == "merged" for c in corrections_of(db, old, Act.RETIRE))
    ]


def _global_copy(receipt: Claim, fact: Fact, request: ChangeRequest) -> Claim:
    """Copy a receipt to the global scope. It keeps its id, so that the fact does too."""
    return replace(
        receipt,
        project_id=GLOBAL,
        statement=replace(receipt.statement, scope=Scope.GLOBAL, proposed=False, passage=""),
        trust=max(receipt.trust, fact.trust),
        action=request.action,
    )


def _said_anew(copy: Claim, request: ChangeRequest) -> Claim:
    """Restate a promoted fact as of now.

    Its copies keep their old dates, so a later retirement of the same global fact retires them too.
    """
    return replace(
        request.claim(Act.STATE, copy.statement, GLOBAL),
        trust=min(request.trust, Trust.TYPED),
        said_at=max(request.at, copy.said_at + 1),
        message_id=copy.message_id,
        session_id=copy.session_id,
    )
