"""Redacts imported records as capture would. One that is clean already comes back unchanged."""

from dataclasses import replace
from functools import partial

from claude_memory.pipeline.redact.entries import (
    CUT_NOTICE,
    MAX_MESSAGE,
    is_by_person,
    redacted_message,
    redacted_work,
)
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message

_MAX_CUT_MESSAGE = MAX_MESSAGE + len(CUT_NOTICE.format(10**12))
_redact = partial(redact, by_person=False)
"""For tool calls and claims, which may quote an assistant's `<secret>` placeholder."""


def redact_message(message: Message) -> Message:
    cut = redact if len(message.text) <= _MAX_CUT_MESSAGE else redacted_message
    text = cut(message.text, by_person=is_by_person(message))
    tool = message.tool and replace(message.tool, target=_redact(message.tool.target))
    work = message.work and redacted_work(message.work)
    if (text, tool, work) == (message.text, message.tool, message.work):
        return message
    # The spans no longer fit the text, and a paste must never pass for typed words.
    pasted = ((0, len(text)),) if message.pasted else ()
    return replace(message, text=text, tool=tool, work=work, pasted=pasted)


def redact_claim(claim: Claim) -> Claim:
    said = claim.statement
    clean = replace(
        said,
        subject=_redact(said.subject),
        predicate=_redact(said.predicate),
        object=_redact(said.object),
        text=_redact(said.text),
        quote=_redact(said.quote),
        replaces=_redact(said.replaces),
        time_hint=_redact(said.time_hint),
        reason=_redact(said.reason),
        when=said.when.map(_redact),
    )
    return replace(claim, statement=clean)
