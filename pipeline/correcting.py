"""Builds the claims that correct the memory."""

from dataclasses import dataclass, replace

from claude_memory.pipeline.claiming import home_of, identity_of
from claude_memory.records.claims import Act, By, Claim, Origin, Scope, Statement, Trust
from claude_memory.records.evidence import GLOBAL
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.times import Millis
from claude_memory.store import claims
from claude_memory.store.connection import Db

_NO_STATEMENT = Statement(predicate="", object="", text="", quote="")


@dataclass(frozen=True, slots=True)
class Request:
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


def stating(request: Request, said: Statement, project_id: int) -> Claim:
    """A statement with no message behind it."""
    return request.claim(Act.STATE, said, home_of(said, project_id))


def correcting(db: Db, request: Request, act: Act, fact: Fact) -> list[Claim]:
    receipts = receipts_of(db, fact)
    # The latest receipt, because a backfill can split a fact, and the later part is the one meant.
    latest = receipts[-1]
    correction = replace(
        request.claim(act, latest.statement, fact.project_id),
        said_at=max(request.at, latest.said_at + 1),
        message_id=latest.message_id,
        session_id=latest.session_id,
    )
    if act is not Act.PROMOTE or request.waiting:
        return [correction]
    return [correction, *(_global_copy(receipt, fact, request) for receipt in receipts)]


def undoing(action: str, at: Millis) -> Claim:
    return Request(action, at).claim(Act.UNDO, _NO_STATEMENT, GLOBAL)


def receipts_of(db: Db, fact: Fact) -> list[Claim]:
    """Oldest first."""
    own = (c for c in claims.by_ids(db, fact.claim_ids) if c.project_id == fact.project_id)
    return sorted((c for c in own if c.act is Act.STATE), key=lambda c: (c.said_at, c.id))


def _global_copy(receipt: Claim, fact: Fact, request: Request) -> Claim:
    """It keeps its id, and so the fact keeps its own."""
    return replace(
        receipt,
        project_id=GLOBAL,
        statement=replace(receipt.statement, scope=Scope.GLOBAL, proposed=False, passage=""),
        trust=max(receipt.trust, fact.trust),
        action=request.action,
    )
