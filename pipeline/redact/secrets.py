"""Removes private spans and credentials from text, in linear time."""

from claude_memory.pipeline.redact import context_rules, vocabulary
from claude_memory.pipeline.redact.named_secrets import named_secrets
from claude_memory.pipeline.redact.token_patterns import provider_tokens
from claude_memory.pipeline.redact.value_checks import REDACTED
from claude_memory.records.pem import private_keys
from claude_memory.records.private_spans import drop_private_spans, replace_spans
from claude_memory.records.text import storable

_MAX_PASSES = 10
_CUES = context_rules.CUES.union(vocabulary.CUES)


def redact(text: str, *, by_person: bool = True, marker: str = "") -> str:
    """The text as it may be stored. Redacting that again changes nothing.

    `by_person` and `marker` say what an unclosed private tag does: see `drop_private_spans`.
    """
    text = storable(text)
    # Taking something out can bring a name and a value together.
    for _ in range(_MAX_PASSES):
        clean = _without_secrets(drop_private_spans(text, by_person=by_person, marker=marker))
        if clean == text:
            break
        text = clean
    return text


def _without_secrets(text: str) -> str:
    plain = text.encode("ascii", "replace")  # One byte for each character, so that offsets hold.
    lowered = plain.lower().decode()
    cues = [cue for cue in _CUES if cue in lowered]
    spans = provider_tokens(text, plain)
    if cues:
        spans += context_rules.placed_secrets(text, lowered, cues)
        spans += named_secrets(text, lowered, cues)
    if "key" in cues:
        spans += private_keys(text)
    return replace_spans(text, spans, REDACTED) if spans else text
