"""Tells a conversation what mended an error before, when it meets that error again."""

import re
from collections.abc import Iterable, Iterator

from claude_memory.delivery.conversation import Conversation, remind
from claude_memory.delivery.hook_events import HookEvent
from claude_memory.pipeline.redact.entries import stored_error
from claude_memory.recall import fixes
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.english import ERROR_LINE
from claude_memory.records.ids import SHORT_ID
from claude_memory.records.messages import Message
from claude_memory.records.times import describe_age, now
from claude_memory.service.context import Memory
from claude_memory.watchers.error_excerpts import failure_excerpt

MAX_TRIED = 10
"""How many earlier failures are followed in search of a fix."""

_FAILURE_STATUS = re.compile(r"^Exit Code: -?[1-9]", re.M)


async def on_failure(memory: Memory, event: HookEvent) -> str:
    if not _has_failed(event):
        return ""
    error = stored_error(failure_excerpt(event.output))

    def lines(conversation: Conversation) -> list[str]:
        return fix_lines(
            conversation, error, fixes.same_failures(conversation.db, conversation.view, error)
        )

    return await remind(memory, event, lines)


def fix_lines(conversation: Conversation, error: str, failures: Iterable[Message]) -> list[str]:
    """One fix of these failures, unless the conversation has had one. A stated cause wins."""
    earlier = [
        m for m in failures if m.session_id != conversation.event.session_id and not m.rewound
    ]
    if any(failure.id in conversation.seen.shown for failure in earlier):
        return []
    found = (fixes.fix_for(conversation.db, failure) for failure in earlier[:MAX_TRIED])
    useful = [fix for fix in found if fix and fix.helps_with(error)]
    if not useful:
        return []
    best = max(useful, key=lambda fix: bool(fix.cause))
    conversation.seen.shown.add(best.failure.id)
    return list(_lines(conversation, best))


def _has_failed(event: HookEvent) -> bool:
    """Gemini CLI gives the exit status in the output, and Codex does not give it at all."""
    if event.agent == "gemini":
        return bool(_FAILURE_STATUS.search(event.output))
    if event.agent == "codex":
        return bool(ERROR_LINE.search(failure_excerpt(event.output)))
    return event.failed


def _lines(conversation: Conversation, fix: fixes.Fix) -> Iterator[str]:
    shown = fixes.fix_json(Presenter(conversation.db, conversation.view, is_agent=False), fix)
    age, id = describe_age(fix.failure.at, now()), fix.failure.id[:SHORT_ID]
    yield f"The same error occurred {age} (message {id}). Before the command passed again:"
    if fix.changed:
        yield f"- Changed: {', '.join(shown['changed'])}"
    if fix.ran:
        yield f"- Ran: {'; '.join(shown['ran'])}"
    if fix.cause:
        yield f"- Cause, as stated then: {fix.cause}"
    elif fix.diagnosis:
        yield f"- Said then: {fix.diagnosis}"
