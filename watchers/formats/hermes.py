"""Hermes: the table `messages` of `state.db`, in the shape of OpenAI's chat messages.

Compacting and branching write earlier turns again under new ids and times. Such a copy is known
by being written in a burst, with the content of an earlier row.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from claude_memory.agents import AGENTS
from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.records.work import WorkKind
from claude_memory.watchers.database import DatabaseFormat, Table
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import embedded, prose, string, table, tables, whole
from claude_memory.watchers.machine_prompts import Template, names_scheduler
from claude_memory.watchers.parser import (
    INJECTED,
    NO_TEXT,
    NOT_TALK,
    REPEATED,
    WAITING,
    Parser,
    SkipReason,
    all_skipped,
)

MAX_COPY_GAP = 100
"""Milliseconds. Rows this close together were not waited for by a person or a model."""

_NAMES = ToolNames(
    {
        "bash": "terminal",
        "grep": "search_files",
        "todowrite": "todo",
        "question": "clarify",
        "task": "delegate_task",
    },
    {"goal": "description"},
)
_BLOCKS = "\0json:"
_SUMMARY = re.compile(r"^\[CONTEXT (?:COMPACTION[^\n]*|SUMMARY\]:)", re.M)
_DELEGATION = "[ASYNC DELEGATION"
_REPORT = re.compile(r"^--- (?:\S+ TASK \d|RESULT)[^\n]*\n", re.M)
_NOTE = re.compile(
    r"\[(?:System(?: note)?:|Note: model was|The user (?:sent|attached)|Replying to:)"
    r".*?\](?:\s*\n|\s*\Z)",
    re.S,
)
"""Hermes puts these before the person's words."""
_TEMPLATES = (
    Template("[", " skill bundle,", "\nUser instruction: ", "\n\n[Loaded as part of"),
    Template("[", "The user has invoked the ", "the skill invocation: ", "\n\n[Runtime note:"),
    Template("[Your active task list was preserved", before="\n\n"),
    Template("[IMPORTANT: "),
    Template("[Continuing toward your standing goal"),
    Template("You've reached the maximum number of tool-calling iterations"),
    Template("Review the conversation above and ", "skill"),
    Template("Review the conversation above and consider saving to memory"),
)
_ATTACHED = re.compile(r"\n--- (?:Attached Context|Context Warnings) ---\n")


@dataclass(kw_only=True)
class Hermes(Parser):
    """Parser for the rows of Hermes' database."""

    copied: tuple[str, Millis] = ("", 0)
    """The session and the time of the latest copy."""
    titled: str = ""
    """A digest of the latest title."""

    def recognises(self, record: Json) -> bool:
        return {"session_id", "role"} <= record.keys()

    def feed(self, record: Json) -> SkipReason | None:
        own, source = string(record.get("session_id")), record.get("source")
        config = embedded(record.get("model_config"))
        self.subagent = source == "subagent" or "_delegate_from" in config
        self.session = (self.subagent and string(record.get("parent"))) or own
        self.folder = self.cwd = string(record.get("cwd"))
        # In a group, a row does not say which member wrote it.
        in_group = record.get("chat_type") in ("group", "channel", "forum")
        self.headless = in_group or source in ("webhook", "batch", "tool")
        if names_scheduler(source):
            self.scheduled = self.session
        self.set_time(record.get("timestamp"))
        outcome = self._message(own, record, is_branch="_branched_from" in config)
        return all_skipped(self._retitle(string(record.get("title"))), outcome)

    def _retitle(self, title: str) -> SkipReason | None:
        if not title or (digest := derive_id(self.session, title)) == self.titled:
            return NOT_TALK
        self.titled = digest
        return self.title(title)

    def _message(self, own: str, record: Json, *, is_branch: bool) -> SkipReason | None:
        role, text = string(record.get("role")), _text(record.get("content"))
        row, summary = string(record.get("id")), role != "tool" and _SUMMARY.search(text)
        key = derive_id(self.last_time or row, role, text, string(record.get("tool_calls")))
        # A branch joins adjacent prompts, so that copy equals no earlier row.
        follows_copy = self.copied[0] == own and 0 <= self.now - self.copied[1] <= MAX_COPY_GAP
        if summary and text.startswith(("[CONTEXT", "[PRIOR CONTEXT")) and not record.get("copy"):
            self.copied = own, self.now
            body = text[summary.end() :].partition("--- END OF CONTEXT SUMMARY")[0]
            return self.summary(key, row, body)
        if record.get("copy") or (follows_copy and (is_branch or role != "user")):
            self.copied = own, self.now
            return REPEATED
        if role == "tool":
            return self._result(f"{own}:{string(record.get('tool_call_id'))}", text)
        if role == "assistant":
            calls = tables(_listed(record.get("tool_calls")))
            replied = self.reply(key, row, text)
            for call in calls:
                function = table(call.get("function"))
                name, given = string(function.get("name")), embedded(function.get("arguments"))
                described = _NAMES.describe(name, given, self.cwd)
                self.begin(f"{own}:{string(call.get('id'))}", key, described)
            return all_skipped(replied, WAITING if calls else NO_TEXT)
        if role != "user" or record.get("observed"):
            return INJECTED
        return self._user(key, row, text.strip(), record)

    def _user(self, key: str, row: str, text: str, record: Json) -> SkipReason | None:
        if text.startswith(_DELEGATION):
            reports = (part.partition("\nFull live transcript")[0] for part in _REPORT.split(text))
            return self.work(WorkKind.REPORT, key, row, "\n\n".join([*reports][1:])) and INJECTED
        scheduled = names_scheduler(record.get("source"))
        if not scheduled:
            text = _typed(text)
        outcome = self.prompt(key, row, own_words([text]), scheduled=scheduled)
        if outcome is None and record.get("active") == record.get("compacted") == 0:
            self.rewind(self.position, self.now + 1)
        return outcome

    def _result(self, call_id: str, text: str) -> SkipReason | None:
        result = embedded(text)
        error = string(result.get("error"))
        output = string(result.get("output")) or error or ("" if result else text)
        if answer := string(result.get("user_response")):
            timed_out = answer.startswith(("The user did not provide", "[user did not respond"))
            output = "" if timed_out else f"User answered: {answer}"
        elif reports := tables(result.get("results")):
            output = "\n\n".join(string(report.get("summary")) for report in reports)
        failed = error or whole(result.get("exit_code")) or result.get("success") is False
        return self.finish(call_id, output if failed else None, output)


def _listed(text: object) -> object:
    """A list that is given as a string of JSON."""
    return embedded(f'{{"list": {string(text)}}}').get("list")


def _text(content: object) -> str:
    if type(content) is str and content.startswith(_BLOCKS):
        return prose(_listed(content.removeprefix(_BLOCKS)))
    return string(content)


def _typed(text: str) -> str:
    start = 0
    while note := _NOTE.match(text, start):
        start = note.end()
    text = text[start:]
    for template in _TEMPLATES:
        if text.startswith(template.opening) and template.holds in text[:500]:
            return template.typed_in(text)
    return _ATTACHED.split(text, maxsplit=1)[0]


def _optional(column: str, rows: str) -> str:
    """SQL for a column that older versions lack. Its name then resolves to the outer NULL."""
    return f"(SELECT (SELECT {column} FROM {rows}) FROM (SELECT NULL AS {column}))"


def _of_session(column: str, session: str = "messages.session_id") -> str:
    return _optional(column, f"sessions WHERE sessions.id = {session}")


def _is_copy(parent: str, started: str) -> str:
    gap = MAX_COPY_GAP / 1000
    return f"""CASE WHEN messages.role != 'tool' AND messages.content != '' AND (
            abs(messages.timestamp - {started}) < {gap} OR EXISTS (
                SELECT 1 FROM messages AS near
                WHERE near.rowid IN (messages.rowid - 1, messages.rowid + 1)
                    AND +near.session_id = messages.session_id
                    AND abs(near.timestamp - messages.timestamp) < {gap}))
        THEN EXISTS (
            SELECT 1 FROM messages AS old
            WHERE old.session_id IN (messages.session_id, {parent}) AND old.rowid < messages.rowid
                AND old.role = messages.role AND old.content = messages.content
                AND {_CALLS.format("old")} IS {_CALLS.format("messages")})
        END"""


_OWN_ROW = "messages AS own WHERE own.rowid = {}.rowid"
_CALLS = _optional("tool_calls", _OWN_ROW)
_PARENT = _of_session("parent_session_id")
_FOLDER = f"""(
    WITH RECURSIVE line (session, depth) AS (
        SELECT messages.session_id, 0 UNION ALL
        SELECT {_of_session("parent_session_id", "line.session")}, depth + 1
        FROM line WHERE session IS NOT NULL AND depth < 100)
    SELECT {_of_session("cwd", "line.session")} AS folder
    FROM line WHERE folder != '' ORDER BY depth LIMIT 1)"""
"""A sub-agent's session and a branch have no folder, so it is that of their nearest ancestor."""
_MESSAGE = {name: f"messages.{name}" for name in ("session_id", "role", "content", "timestamp")} | {
    name: _optional(name, _OWN_ROW.format("messages"))
    for name in ("tool_calls", "tool_call_id", "observed", "active", "compacted")
}
_SESSION = {name: _of_session(name) for name in ("source", "title", "model_config", "chat_type")}
_SESSION |= {"parent": _PARENT, "cwd": _FOLDER}


def _messages(columns: dict[str, str], *needs: str) -> Table:
    return Table(
        name="messages",
        id="messages.rowid || '@' || messages.timestamp",
        created="messages.timestamp",
        columns=_MESSAGE | columns,
        needs=needs,
    )


def _profiles() -> dict[str, Path]:
    found = Path(AGENTS["hermes"].home.path()).glob("profiles/*/state.db")
    return {f"hermes_{path.parent.name}": path.parent for path in sorted(found)}


FORMAT = DatabaseFormat(
    "hermes",
    Hermes,
    patterns=("state.db",),
    other_roots=_profiles,
    tables=(
        _messages(_SESSION | {"copy": _is_copy(_PARENT, _of_session("started_at"))}, "sessions"),
        _messages({"copy": _is_copy("NULL", "NULL")}),
    ),
)
