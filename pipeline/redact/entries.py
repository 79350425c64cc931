"""Turns one transcript entry into a redacted message of bounded size."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import FAILED, Message, Role, Title, Tool, ToolKind, Via
from claude_memory.records.private_spans import drop_private_spans
from claude_memory.records.text import one_line
from claude_memory.records.transcripts import Draft, Entry
from claude_memory.records.work import Work, WorkKind, work_text

MAX_MESSAGE = 100_000
MAX_WORK = dict.fromkeys(WorkKind, 20_000) | {WorkKind.TODO: 5000, WorkKind.INSTRUCTION: 10_000}
MAX_TARGET = 300
MAX_EXCERPT = 400
MAX_TITLE = 200
CUT_NOTICE = "\n[cut by claude-memory: {} more characters]"
PRIVATE_NOTICE = "[cut by claude-memory: a private tag was not closed]"
SUCCEEDED = " -> ok"

_OUR_TOOL = re.compile(r"memory[._](?:recall|search|learn|ask)$")


def redacted_call(entry: Entry) -> Entry:
    """A pending entry as it may be stored in a cursor."""
    text = redact(entry.text, by_person=is_by_person(entry))
    tool, draft = entry.tool and _redacted(entry.tool), entry.draft and redacted_draft(entry.draft)
    return replace(entry, text=text, tool=tool, draft=draft, arguments=None)


def redacted_draft(draft: Draft) -> Draft:
    return replace(
        draft,
        text=redacted_message(draft.text, by_person=False),
        files=tuple(redact(path, by_person=False) for path in draft.files),
        text_file=redact(draft.text_file, by_person=False),
    )


def stored_error(excerpt: str) -> str:
    """A failed call's error as its message holds it."""
    return one_line(redact(excerpt, by_person=False), MAX_EXCERPT)


def redact_title(title: Title) -> Title:
    return Title(title.session_id, one_line(redact(title.text), MAX_TITLE))


def to_message(entry: Entry, source: str, project_id: int) -> Message:
    tool = entry.tool and _redacted(entry.tool)
    work = entry.work and redacted_work(entry.work)
    if tool:
        text = _tool_line(tool, entry.text)
    elif work:
        body = redacted_message(entry.text, by_person=False, limit=MAX_WORK[work.kind])
        text = work_text(work, body)
    else:
        text = redacted_message(entry.text, by_person=is_by_person(entry))
    return Message(
        id=derive_id(source, entry.key),
        source=source,
        source_id=entry.source_id,
        session_id=entry.session_id,
        project_id=project_id,
        role=entry.role,
        at=entry.at,
        text=text,
        branch=entry.branch,
        via=Via.WORK if work else entry.via,
        position=entry.position,
        tool=tool,
        work=work,
        pasted=_spans_of(entry.pasted, text) if entry.pasted else (),
        replayed=entry.replayed,
        time_guessed=entry.time_guessed,
    )


def is_by_person(said: Entry | Message) -> bool:
    """Whether a person wrote it. A model writes summaries and sub-agents' prompts as the user."""
    return said.role is Role.USER and said.via not in (Via.SUBAGENT, Via.SUMMARY)


def redacted_message(text: str, *, by_person: bool = True, limit: int = MAX_MESSAGE) -> str:
    if len(text) <= limit:
        return redact(text, by_person=by_person, marker=PRIVATE_NOTICE)
    # Cut twice, so that a secret across the last cut is seen whole and a huge text costs little.
    public = drop_private_spans(text, by_person=by_person, marker=PRIVATE_NOTICE)
    clean = redact(public[: 2 * limit], by_person=by_person)
    lost = len(clean) - limit + max(len(public) - 2 * limit, 0)
    return clean[:limit] + CUT_NOTICE.format(lost) if lost > 0 else clean


def redacted_work(work: Work) -> Work:
    files = tuple(redact(path, by_person=False) for path in work.files)
    return replace(work, ref=redact(work.ref, by_person=False), files=files)


@lru_cache(maxsize=512)
def _redacted(tool: Tool) -> Tool:
    if _OUR_TOOL.search(tool.name):  # Or each search would find the ones before it.
        return replace(tool, target="")
    target = redact(tool.target, by_person=False).strip()
    if len(target) > MAX_TARGET and tool.kind is not ToolKind.EDIT:
        target = target[: MAX_TARGET - 1] + "…"
    return tool if target == tool.target else replace(tool, target=target)


def _tool_line(tool: Tool, output: str) -> str:
    call = f"{tool.name}: {one_line(tool.target)}" if tool.target else tool.name
    if not tool.failed:
        return call + SUCCEEDED
    excerpt = stored_error(output)
    return f"{call}{FAILED}: {excerpt}" if excerpt else call + FAILED


def _spans_of(pastes: Sequence[str], text: str) -> tuple[tuple[int, int], ...]:
    """If redaction has made a paste impossible to find, all that follows counts as pasted."""
    spans: list[tuple[int, int]] = []
    start = 0
    for paste in pastes:
        clean = redact(paste[:MAX_MESSAGE]).strip()
        found = text.find(clean, start)
        if found < 0:
            return (*spans, (start, len(text)))
        spans.append((found, start := found + len(clean)))
    return tuple(spans)
