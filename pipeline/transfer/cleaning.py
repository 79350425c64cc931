"""Redacts imported records as capture would. One that is clean already comes back unchanged."""

from dataclasses import replace

from claude_memory.pipeline.redact.admit import (
    CUT_NOTICE,
    LONGEST_MESSAGE,
    LONGEST_TITLE,
    redacted_message,
)
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import Claim
from claude_memory.records.evidence import Message, Title
from claude_memory.records.text import one_line

_LONGEST_CUT_MESSAGE = LONGEST_MESSAGE + len(CUT_NOTICE.format(10**12))


def clean_message(message: Message) -> Message:
    cut = redact if len(message.text) <= _LONGEST_CUT_MESSAGE else redacted_message
    text = cut(message.text)
    tool = message.tool and replace(message.tool, target=redact(message.tool.target))
    if text == message.text and tool == message.tool:
        return message
    # The spans no longer fit the text, and a paste must never pass for typed words.
    pasted = ((0, len(text)),) if message.pasted else ()
    return replace(message, text=text, tool=tool, pasted=pasted)


def clean_title(title: Title) -> Title:
    return Title(title.session_id, one_line(redact(title.text), LONGEST_TITLE))


def clean_claim(claim: Claim) -> Claim:
    said = claim.statement
    clean = replace(
        said,
        subject=redact(said.subject),
        predicate=redact(said.predicate),
        object=redact(said.object),
        text=redact(said.text),
        quote=redact(said.quote),
        replaces=redact(said.replaces),
        time_hint=redact(said.time_hint),
    )
    return replace(claim, statement=clean)
