"""Results and handles for stating, correcting and reviewing facts."""

from typing import NotRequired, TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import Empty, FactJson, Noted


class StoredFacts(TypedDict):
    """The facts that were stated, and the action that undoes them."""

    facts: list[FactJson]
    action: str


class RememberResult(StoredFacts):
    """Stated facts, with the first of them repeated as `fact`."""

    fact: FactJson


class CorrectionResult(Noted):
    """A fact after a correction. With `waiting`, a person has yet to approve the correction."""

    fact: FactJson
    action: str | None
    waiting: NotRequired[bool]
    brought_back: NotRequired[list[FactJson]]
    """The facts that hold again, because the forgotten fact had replaced them."""
    undid: NotRequired[list[str]]
    """The actions that this took back, which `REDO` repeats."""


class CorrectionResults(TypedDict):
    """Several corrections that were made together, each with an action of its own."""

    results: list[CorrectionResult]


class UndoResult(TypedDict):
    """The action that was undone."""

    undone: str


class CorrectionRequest(TypedDict):
    """A correction that an agent asked for, and that waits for a person."""

    action: str
    kind: str
    fact: FactJson
    at: str


class Inbox(TypedDict):
    """The proposed facts and requested corrections that wait for review."""

    facts: list[FactJson]
    requests: list[CorrectionRequest]


REMEMBER = Operation[RememberResult]("corrections.remember")
STORE_EXTRACTION = Operation[StoredFacts]("corrections.store_extraction")
FORGET = Operation[CorrectionResult]("corrections.forget")
FORGET_MANY = Operation[CorrectionResults]("corrections.forget_many")
DEMOTE = Operation[CorrectionResult]("corrections.demote")
PROMOTE = Operation[CorrectionResult]("corrections.promote")
MARK_PRIVATE = Operation[CorrectionResult]("corrections.mark_private")
UNMARK_PRIVATE = Operation[CorrectionResult]("corrections.unmark_private")
RESOLVE = Operation[CorrectionResult]("corrections.resolve")
APPROVE_FACT = Operation[CorrectionResult]("corrections.approve")
EDIT_FACT = Operation[CorrectionResult]("corrections.edit")
UNDO_EDIT = Operation[CorrectionResult]("corrections.undo_edit")
RESTORE_FACT = Operation[CorrectionResult]("corrections.restore")
RESTORE_MANY = Operation[CorrectionResults]("corrections.restore_many")
UNDO = Operation[UndoResult]("corrections.undo")
REDO = Operation[Empty]("corrections.redo")
INBOX = Operation[Inbox]("corrections.inbox")
DECIDE = Operation[CorrectionResult]("corrections.decide")
