"""Reads a model's reply, and keeps of it only what the messages that were sent bear out."""

import re
from dataclasses import dataclass, replace

import orjson

from claude_memory.errors import UsageError
from claude_memory.pipeline.distill.claims import claim_from
from claude_memory.pipeline.distill.extraction import TABLES, parse_extraction
from claude_memory.pipeline.distill.local import MIN_PASSAGE_CHARS
from claude_memory.pipeline.distill.quotes import holds_quote
from claude_memory.pipeline.llm.backend import LlmReply, UnusableError
from claude_memory.pipeline.llm.batches import LlmBatch
from claude_memory.pipeline.llm.prompt import OBSERVATION_TYPES, SUMMARY_PARTS
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import By, Claim, Origin, Scope, Statement, Trust
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Role, Via
from claude_memory.records.predicates import RULE_PREDICATES
from claude_memory.records.text import Json, count_tokens, one_line, storable
from claude_memory.records.times import Millis

MAX_NOTE = 500
MAX_OBSERVATIONS = 5
MIN_QUOTE_TOKENS = 2
"""A bare "yes" or "ok" could stand behind any fact."""

_FENCED = re.compile(r"^```(?:json)?\s*\n(.*)\n```", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_CITED = re.compile(r"```.*?(?:```|\Z)|^ *>[^\n]*", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Findings:
    claims: list[Claim]
    notes: list[Message]
    """The summary and the observations."""


def read_reply(reply: LlmReply, batch: LlmBatch, now: Millis, *, notes: bool) -> Findings:
    """Raises UnusableError."""
    if reply.cut_off:
        raise UnusableError("the model's reply was cut off", tokens=reply.tokens)
    document = _document_in(reply.text)
    if document is None:
        raise UnusableError("the model's reply was not the JSON asked for", tokens=reply.tokens)
    try:
        statements = _statements(document)
    except UsageError:  # Its message may quote the reply.
        raise UnusableError("the model's reply was no extraction", tokens=reply.tokens) from None
    claims = [claim for said in statements if (claim := _borne_out(said, batch, now))]
    return Findings(claims, _notes(document, batch) if notes else [])


def _document_in(text: str) -> Json | None:
    """With no schema enforced, a model may think aloud first, or fence its answer."""
    answer = text.partition("</think>")[2]
    fenced = _FENCED.search(answer or text)
    for candidate in (text, answer, fenced[1] if fenced else ""):
        try:
            document = orjson.loads(candidate)
        except orjson.JSONDecodeError:
            continue
        known = (*TABLES, "summary", "observations")
        if isinstance(document, dict) and (not document or any(k in document for k in known)):
            return document
    return None


def _statements(document: Json) -> list[Statement]:
    """We also ask what each fact replaces: an extraction's signal speaks for all of its facts."""
    extraction = {key: document[key] for key in TABLES if key in document}
    listed = extraction.get("facts")
    facts = [f for f in listed if isinstance(f, dict)] if isinstance(listed, list) else []
    old_values = [fact.pop("replaces", "") for fact in facts]
    statements = parse_extraction(extraction)
    for number, (said, fact, old) in enumerate(zip(statements, facts, old_values, strict=False)):
        if isinstance(old, str) and said.quote == fact["quote"].strip():
            statements[number] = replace(said, replaces=one_line(old))
    return statements


def _borne_out(said: Statement, batch: LlmBatch, now: Millis) -> Claim | None:
    holders = [
        excerpt.message
        for excerpt in reversed(batch.excerpts)
        if holds_quote(excerpt.text, said.quote) and holds_quote(excerpt.message.text, said.quote)
    ]
    if turn := next((message for message in holders if _typed_in(message, said.quote)), None):
        said = replace(said, replaces=_old_value(said, turn, batch), passage=_passage(turn))
        return claim_from(turn, said, By.USER, Trust.TYPED, Origin.MODEL, now)
    if holders:
        said = replace(said, proposed=True, scope=Scope.PROJECT, supersedes=False, replaces="")
        return claim_from(holders[0], said, By.AGENT, Trust.PROSE, Origin.MODEL, now)
    return None


def _typed_in(message: Message, quote: str) -> bool:
    if not message.typed or count_tokens(quote.strip()) < MIN_QUOTE_TOKENS:
        return False
    return any(holds_quote(part, quote) for part in _CITED.split(message.own_words()))


def _old_value(said: Statement, turn: Message, batch: LlmBatch) -> str:
    """One that the turn names, or a known one of the same kind. The resolver does the rest."""
    old = said.replaces.casefold()
    kind = RULE_PREDICATES if said.predicate in RULE_PREDICATES else (said.predicate,)
    known = {one.object.casefold() for one in batch.known.values() if one.predicate in kind}
    named = re.search(
        rf"(?<![a-z]){re.escape(old)}(?![a-z])", one_line(turn.own_words()).casefold()
    )
    return said.replaces if named or old in known else ""


def _passage(turn: Message) -> str:
    words = one_line(turn.own_words()).lower()
    return derive_id(words) if len(words) >= MIN_PASSAGE_CHARS else ""


def _notes(document: Json, batch: LlmBatch) -> list[Message]:
    """These are extras: one in the wrong shape is left out, and not worth a second call."""
    last = batch.turns[-1]
    texts = [(Via.SUMMARY, _summary(document.get("summary")))]
    if isinstance(observations := document.get("observations"), list):
        texts += [(Via.OBSERVATION, _observation(o)) for o in observations[:MAX_OBSERVATIONS]]
    return [
        Message(
            id=(id := derive_id(last.id, via, number)),
            source=last.source,
            source_id=id,
            session_id=last.session_id,
            project_id=last.project_id,
            role=Role.ASSISTANT,
            at=batch.excerpts[-1].message.at,
            text=text,
            branch=last.branch,
            via=via,
            position=last.position,
        )
        for number, (via, text) in enumerate(texts)
        if text
    ]


def _summary(parts: object) -> str:
    given = parts if isinstance(parts, dict) else {}
    lines = ((label, _line(given.get(key))) for key, label in SUMMARY_PARTS.items())
    return "\n".join(f"{label}: {line}" for label, line in lines if line)


def _observation(observation: object) -> str:
    match observation:
        case {"type": kind, "text": text} if kind in OBSERVATION_TYPES and (line := _line(text)):
            return f"{kind}: {line}"
    return ""


def _line(value: object) -> str:
    sentences = value if isinstance(value, list) else [value]
    text = "; ".join(sentence for sentence in sentences if isinstance(sentence, str))
    return one_line(redact(storable(text)), MAX_NOTE)
