"""Turns the summaries in an answer into messages of their sessions, where search finds them."""

from collections.abc import Iterator, Sequence

from claude_memory.pipeline.llm.answer import OBSERVATION_TYPES, SUMMARY_PARTS, Summary
from claude_memory.pipeline.llm.changes import clean
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Role, Via

MAX_NOTE_CHARS = 500
MAX_OBSERVATIONS = 5


def summary_messages(
    summaries: Sequence[Summary], last_turns: Sequence[Message], shown: Sequence[Message]
) -> Iterator[Message]:
    """`last_turns` has one for each session that a summary was asked for. Others are ignored."""
    given = {summary.session: summary for summary in summaries}
    for number, last in enumerate(last_turns, 1):
        if number not in given:
            continue
        ended_at = max(m.at for m in (last, *shown) if m.session_id == last.session_id)
        for place, (via, text) in enumerate(_texts(given[number])):
            if text:
                yield Message(
                    id=(id := derive_id(last.id, via, place)),
                    source=last.source,
                    source_id=id,
                    session_id=last.session_id,
                    project_id=last.project_id,
                    role=Role.ASSISTANT,
                    at=ended_at,
                    text=text,
                    branch=last.branch,
                    via=via,
                    position=last.position,
                )


def _texts(summary: Summary) -> Iterator[tuple[Via, str]]:
    parts = {
        label: clean(getattr(summary, key), MAX_NOTE_CHARS) for key, label in SUMMARY_PARTS.items()
    }
    yield Via.SUMMARY, "\n".join(f"{label}: {line}" for label, line in parts.items() if line)
    for observation in summary.observations[:MAX_OBSERVATIONS]:
        line = clean(observation.text, MAX_NOTE_CHARS)
        if line and observation.type in OBSERVATION_TYPES:
            yield Via.OBSERVATION, f"{observation.type}: {line}"
