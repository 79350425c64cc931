"""The distill stage: finds the claims in a redacted chunk, and its words for the search index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from claude_memory.pipeline.distill.claims import local_claims
from claude_memory.pipeline.errors import noting_bugs
from claude_memory.pipeline.redact.chunks import RedactedChunk
from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause
from claude_memory.records.transcripts import Failure, Stage
from claude_memory.store.tokenize import Words, indexed


@dataclass(frozen=True, slots=True)
class DistilledChunk:
    """A redacted chunk with its claims: all that the commit stage is given."""

    redacted: RedactedChunk
    claims: Sequence[Claim]
    replies: Mapping[str, Message | None]
    """What the assistant last said in each session, for the file's next chunk."""
    failures: Sequence[Failure]
    """Those of all stages so far."""
    words: Words

    @property
    def is_last(self) -> bool:
        return self.redacted.cursor.signature is not None


def distill_chunk(
    chunk: RedactedChunk,
    replies: Mapping[str, Message | None],
    pauses: Sequence[Pause],
    now: Millis,
) -> DistilledChunk:
    """A message that meets a bug gives no claims, and is noted in `failures`."""
    latest, failures = dict(replies), list(chunk.failures)
    try:
        claims = local_claims(chunk.messages, latest, now, pauses)
    except Exception:
        claims, latest = [], dict(replies)
        for message in chunk.messages:
            with noting_bugs(failures, Stage.DISTILL):
                claims += local_claims([message], latest, now, pauses)
    return DistilledChunk(chunk, claims, latest, failures, _words_of(chunk.messages))


def _words_of(messages: Sequence[Message]) -> Words:
    try:
        return {text: indexed(text) for text in {message.text for message in messages}}
    except Exception:  # The commit meets the same bug, and narrows it down to its message.
        return {}
