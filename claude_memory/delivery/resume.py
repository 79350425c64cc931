"""Finds what a resumed Claude Code session still holds, so that only newer facts are sent."""

import os
import re
from collections.abc import Sequence

import orjson

from claude_memory.recall.brief.compose import FACT_CHARS
from claude_memory.recall.brief.envelope import escaped, wrap
from claude_memory.records.facts import Fact, Status, fact_line, with_author
from claude_memory.records.text import MEMORY_TAG, one_line
from claude_memory.store import facts
from claude_memory.store.connection import Db

TAIL_BYTES = 8_000_000

_COMPACTION = b'"subtype":"compact_boundary"'
_RECALLED = re.compile(rf"<{MEMORY_TAG}>[^\n]*?</{MEMORY_TAG}>".encode())


def recalled_in(transcript: str) -> bytes:
    """What we have put before the model since the last compaction, still written as JSON."""
    if not os.path.isfile(transcript) or not os.access(transcript, os.R_OK):
        return b""
    with open(transcript, "rb") as file:
        file.seek(max(os.path.getsize(transcript) - TAIL_BYTES, 0))
        return b"".join(_RECALLED.findall(file.read().rpartition(_COMPACTION)[2]))


def changes_since_brief(db: Db, fact_ids: Sequence[str], recalled: bytes) -> str:
    def is_held(fact: Fact) -> bool:
        text = with_author(one_line(fact.statement.text, FACT_CHARS), fact.statement.author)
        return orjson.dumps(escaped(text))[1:-1] in recalled

    active = (fact for fact in facts.by_ids(db, fact_ids) if fact.status is Status.ACTIVE)
    lines = [f"- {fact_line(fact, FACT_CHARS)}" for fact in active if not is_held(fact)]
    return wrap("\n".join(["Newer than the notes recalled above:", *lines])) if lines else ""
