"""Checks captured work records against the store, just before they are added to it."""

from collections.abc import Container, Sequence
from dataclasses import replace

from claude_memory.records.messages import Message, ToolKind
from claude_memory.records.work import UNTITLED, Work, WorkKind, work_body, work_text
from claude_memory.store import messages, redaction, tombstones, work
from claude_memory.store.connection import Db


def admitted(db: Db, arrivals: Sequence[Message], withheld_from: Container[str]) -> list[Message]:
    """Without the work records that may repeat what their session lost.

    A summary retells the whole session, with what was paused, private or purged. A record from
    before a purge was not there to be purged if an earlier version read the transcript.
    """
    if not (sessions := {m.session_id for m in arrivals if m.work}):
        return list(arrivals)
    incomplete = {id for id in sessions if id in withheld_from} | tombstones.untitled(db, sessions)
    last_purge = tombstones.last_message_purge(db) if incomplete else 0
    return [
        m
        for m in arrivals
        if not (m.work and m.session_id in incomplete and (m.retells_session or m.at <= last_purge))
    ]


def completed(db: Db, arrivals: Sequence[Message]) -> list[Message]:
    """Give each amended commit and edited pull request what it keeps of its earlier version."""
    result: list[Message] = []
    latest: dict[tuple[str, str], Message] = {}
    for message in arrivals:
        if (new := message.work) and new.ref:
            earlier = new.replaces if new.kind is WorkKind.COMMIT else new.ref
            named = message.session_id, earlier
            if earlier and (old := latest.get(named) or work.with_ref(db, *named)) and old.work:
                message = _revised(message, new, old.work, old.text)
            latest[message.session_id, new.ref] = message
        result.append(message)
    return result


def restore_subjects(db: Db, arrivals: Sequence[Message]) -> None:
    """Rewrite the tool lines that earlier versions stored with a here-document cut out."""
    lines = {
        m.id: m
        for m in arrivals
        if m.tool and m.tool.kind is ToolKind.RUN and ("git " in m.text or "gh pr " in m.text)
    }
    changes = [
        (old, replace(old, text=new.text, tool=new.tool))
        for old in (messages.by_ids(db, lines) if lines else ())
        if "$(cat <<" in old.text and "$(cat <<" not in (new := lines[old.id]).text
    ]
    if changes:
        redaction.overwrite_messages(db, changes)


def _revised(message: Message, new: Work, old: Work, old_text: str) -> Message:
    title, _, body = work_body(new, message.text).partition("\n")
    old_title, _, old_body = work_body(old, old_text).partition("\n")
    if not body and (title == old_title or new.kind is WorkKind.PULL_REQUEST):
        body = old_body
    both = replace(new, files=tuple(dict.fromkeys((*old.files, *new.files))))
    text = work_text(both, f"{old_title if title == UNTITLED else title}\n{body}")
    return replace(message, work=both, text=text)
