"""Takes private spans and credentials out of text, in linear time."""

import re
from collections.abc import Iterator

from claude_memory.pipeline.redact.places import CUES, rules_for
from claude_memory.pipeline.redact.tokens import provider_tokens
from claude_memory.pipeline.redact.values import REDACTED, Found
from claude_memory.records.privacy import drop_private_spans
from claude_memory.records.text import storable

Span = tuple[int, int]

_QUOTED = re.compile(r"""\\?(["'`])(.+)\1""")


def redact(text: str) -> str:
    text = drop_private_spans(storable(text))
    plain = text.encode("ascii", "replace")  # One byte for each character, so that offsets hold.
    spans, lowered = provider_tokens(text, plain), plain.lower().decode()
    for cue in CUES:
        if cue in lowered:
            spans += _found_by(cue, text, lowered)
    return _without(text, spans) if spans else text


def _found_by(cue: str, text: str, lowered: str) -> Iterator[Span]:
    for pattern, is_secret in rules_for(cue):
        for match in pattern.finditer(lowered):
            start, end = match.span("secret")
            if is_secret(Found(match, value := text[start:end])):
                if quoted := _QUOTED.fullmatch(value):
                    yield start + quoted.start(2), start + quoted.end(2)
                else:
                    yield start, start + len(value.rstrip(".,;)}") or value)


def _without(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
