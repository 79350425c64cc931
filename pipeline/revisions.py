"""Corrects stored messages by what a later reading shows: their true author, or a newer text."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from claude_memory.pipeline.rebuild import redistill
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import By
from claude_memory.records.messages import Message, Role, Via
from claude_memory.store import authors, claims, messages, redaction

_CORRECTABLE = (Via.DIRECT, Via.HEADLESS, Via.AUTOMATED)


def correct_authors(
    work: UnitOfWork, read_again: Iterable[Message], corrections: Mapping[str, Via]
) -> None:
    """Credit stored messages to their true author, and derive their facts anew. No text changes.

    `corrections` are the parser's, by message id. They win over the messages that were read again.
    """
    db, again = work.db, {m.id: m for m in read_again if not m.replayed}
    if not (again or corrections):
        return
    changed = [
        new
        for old in messages.by_ids(db, again.keys() | corrections.keys())
        if (new := _credited(old, again.get(old.id), corrections.get(old.id))) != old
    ]
    if changed:
        authors.overwrite(db, changed)
        disowned = claims.of_messages(db, [m.id for m in changed if m.via is Via.AUTOMATED])
        work.remove_claims([c for c in disowned if c.by is By.USER and not c.action])
        redistill(work, {m.session_id for m in changed}, keep_on_bug=True)


def revise_texts(work: UnitOfWork, arrivals: Sequence[Message], revised: Collection[str]) -> None:
    """Give each stored message among `revised` the text of its last version in `arrivals`."""
    if not revised:
        return
    latest = {m.id: m for m in arrivals if m.id in revised}
    changes = [
        (old, replace(old, text=new.text, pasted=new.pasted))
        for old in messages.by_ids(work.db, latest)
        if (new := latest[old.id]).text != old.text and new.session_id == old.session_id
    ]
    if changes:
        redaction.overwrite_messages(work.db, changes)
        redistill(work, {old.session_id for old, _ in changes if old.typed}, keep_on_bug=True)


def _credited(old: Message, again: Message | None, correction: Via | None) -> Message:
    if old.via not in _CORRECTABLE:
        return old
    if correction is Via.AUTOMATED:
        return replace(
            old, role=Role.ASSISTANT if old.role is Role.USER else old.role, via=correction
        )
    if correction:
        return replace(old, role=Role.USER, via=correction)
    # A conversation through an SDK reads as headless until its person shows.
    if again and again.session_id == old.session_id and again.via in (Via.DIRECT, Via.AUTOMATED):
        return replace(old, role=again.role, via=again.via)
    return old
