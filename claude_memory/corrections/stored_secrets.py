"""Applies today's redaction rules to records that were stored under earlier ones.

Records are overwritten in place and keep their ids, so corrections and tombstones still apply.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

from claude_memory.pipeline.redact.entries import SUCCEEDED, is_by_person, redacted_draft
from claude_memory.pipeline.redact.records import redact_claim, redact_message
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.pipeline.redact.value_checks import REDACTED
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import Claim
from claude_memory.records.messages import FAILED, Message, Title, Tool
from claude_memory.records.text import one_line
from claude_memory.records.transcripts import Cursor
from claude_memory.store import messages, redaction
from claude_memory.store.connection import Db

R = TypeVar("R")
Key = int | str

_WORD = re.compile(r"\w{4,}")
_WORDED_FIELDS = ("subject", "object", "text", "quote", "replaces", "time_hint", "reason")


class RecordPage(NamedTuple, Generic[R]):
    """One stretch of a table, scanned."""

    changes: list[tuple[R, R]]
    """Each record that redaction changes, before and after."""
    last: Key | None
    """Where the next page starts. None if this one was empty."""


@dataclass(frozen=True)
class RedactableTable(Generic[R]):
    """One kind of record that holds text: how to read, redact and overwrite it."""

    name: str
    start: Key
    read_after: Callable[[Db, Any], Sequence[tuple[Key, R]]]
    redacted: Callable[[Db, R], R]
    overwrite: Callable[[UnitOfWork, Sequence[tuple[R, R]]], None]

    def scan(self, db: Db, after: Key) -> RecordPage[R]:
        rows = self.read_after(db, after)
        changes = [(old, new) for _, old in rows if (new := self.redacted(db, old)) != old]
        return RecordPage(changes, rows[-1][0] if rows else None)


def redacted_stored_message(message: Message) -> Message:
    if message.tool and message.text.startswith(_call(message.tool)):
        return _redacted_call(message, message.tool)
    clean = redact_message(message)
    if clean.text == message.text or not message.pasted:
        return clean
    # Unless a secret lies across the edge of a paste, the typed words can stay typed.
    edges = [0, *(edge for span in message.pasted for edge in span), len(message.text)]
    by_person = is_by_person(message)
    pieces = [
        redact(message.text[start:end], by_person=by_person) for start, end in pairwise(edges)
    ]
    if "".join(pieces) != clean.text:
        return clean
    moved = list(accumulate(map(len, pieces[:-1])))
    return replace(clean, pasted=tuple(zip(moved[::2], moved[1::2], strict=True)))


def _call(tool: Tool) -> str:
    return f"{tool.name}: {one_line(tool.target)}" if tool.target else tool.name


def _redacted_call(message: Message, tool: Tool) -> Message:
    """In parts, as capture does: the text has lost the target's line ends, which rules go by."""
    clean = replace(tool, target=_redacted_excerpt(tool.target))
    outcome = message.text.removeprefix(_call(tool))
    if outcome != SUCCEEDED:
        before, failed, excerpt = outcome.partition(f"{FAILED}: ")
        outcome = _redacted_excerpt(before) + failed + _redacted_excerpt(excerpt)
    return replace(message, tool=clean, text=_call(clean) + outcome)


def _redacted_excerpt(text: str) -> str:
    """Part of a tool call. Where it was cut inside a `REDACTED`, the stump is no secret."""
    before, bracket, rest = text.rpartition("[")
    if bracket and rest.endswith("…") and REDACTED.startswith(bracket + rest[:-1]):
        return redact(before + REDACTED, by_person=False).removesuffix(REDACTED) + bracket + rest
    return redact(text, by_person=False)


def _redacted_claim(db: Db, claim: Claim) -> Claim:
    """A claim can hold a secret without the name that tells it, so its evidence is asked too."""
    clean = redact_claim(claim)
    said = claim.statement
    sources = [(said.quote, clean.statement.quote), (said.text, clean.statement.text)]
    sources += [(m.text, redacted_stored_message(m).text) for m in _evidence_of(db, claim)]
    secrets = {word for old, new in sources if old != new for word in _words(old) - _words(new)}
    if not secrets:
        return clean

    def masked(word: re.Match[str]) -> str:
        return REDACTED if word[0].lower() in secrets else word[0]

    fields: dict[str, Any] = {
        name: _WORD.sub(masked, getattr(clean.statement, name)) for name in _WORDED_FIELDS
    }
    fields["when"] = clean.statement.when.map(lambda literal: _WORD.sub(masked, literal))
    return replace(clean, statement=replace(clean.statement, **fields))


def _evidence_of(db: Db, claim: Claim) -> list[Message]:
    """Its message, and the proposal that this may have accepted."""
    own = messages.by_ids(db, [claim.message_id] if claim.message_id else [])
    replies = (messages.reply_before(db, m.session_id, m.at - 1) for m in own if m.typed)
    return [*own, *filter(None, replies)]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _redacted_cursor(db: Db, cursor: Cursor) -> Cursor:
    pending = {
        key: replace(
            call,
            text=_redacted_excerpt(call.text),
            tool=call.tool and replace(call.tool, target=_redacted_excerpt(call.tool.target)),
            draft=call.draft and redacted_draft(call.draft),
        )
        for key, call in cursor.pending.items()
    }
    return replace(cursor, pending=pending)


def _overwrite_cursors(work: UnitOfWork, changes: Sequence[tuple[Cursor, Cursor]]) -> None:
    for _, cursor in changes:
        redaction.overwrite_pending(work.db, cursor)


CLAIMS = RedactableTable[Claim](
    "claims", "", redaction.claims_after, _redacted_claim, UnitOfWork.overwrite_claims
)
CURSORS = RedactableTable[Cursor](
    "cursors", "", redaction.cursors_after, _redacted_cursor, _overwrite_cursors
)
TITLES = RedactableTable[Title](
    "titles",
    0,
    redaction.titles_after,
    lambda db, title: replace(title, text=redact(title.text)),
    lambda work, changes: messages.set_titles(work.db, [new for _, new in changes]),
)
MESSAGES = RedactableTable[Message](
    "messages",
    0,
    redaction.messages_after,
    lambda db, message: redacted_stored_message(message),
    lambda work, changes: redaction.overwrite_messages(work.db, changes),
)
TABLES: tuple[RedactableTable[Any], ...] = (CLAIMS, CURSORS, TITLES, MESSAGES)
"""Claims come before messages, whose old text tells what to take out of them."""
