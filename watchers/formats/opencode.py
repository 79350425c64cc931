"""opencode: the rows of `opencode.db`. A record is a part (1.x) or a whole message (2.x).

An upgrade copies the old messages to the new table, and leaves the old tables as they were.
A fork gives its copies new ids but keeps their times, so keys come from time and content.
"""

import re
from dataclasses import dataclass, replace

from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.watchers.database import UNFINISHED, DatabaseFormat, Table
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    items,
    prose,
    string,
    table,
    tables,
    texts,
    timestamp,
    whole,
)
from claude_memory.watchers.parser import (
    INJECTED,
    NO_TEXT,
    NOT_TALK,
    REPEATED,
    Parser,
    SkipReason,
    all_skipped,
)

_QUOTED_ARGUMENT = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"', re.S)
"""How `opencode run` passes on an argument that holds a space."""
_WORDLESS = ("reasoning", "file", "agent", "subtask", "compaction")
_UNTITLED = ("New session - ", "Child session - ")


@dataclass(kw_only=True)
class Opencode(Parser):
    """Parser for the rows of opencode's database."""

    def recognises(self, record: Json) -> bool:
        return "session_id" in record

    def next_position(self) -> int:
        return self.now

    def feed(self, record: Json) -> SkipReason | None:
        parent = string(record.get("parent_id"))
        self.session, self.subagent = parent or string(record.get("session_id")), bool(parent)
        if "message" not in record:
            return self._session(record)
        message, row_id = table(record["message"]), string(record.get("id"))
        self.folder = string(record.get("directory"))
        self.cwd = string(table(message.get("path")).get("cwd")) or self.folder
        self.set_time(table(message.get("time")).get("created") or record.get("created"))
        self.replayed = self.now < (timestamp(record.get("session_created")) or 0)
        self.headless = False
        if "part" in record:
            return self._part(row_id, message, table(record["part"]))
        if record.get("migrated"):
            return REPEATED
        return self._message(row_id, string(record.get("type")), message)

    def _message(self, row_id: str, kind: str, message: Json) -> SkipReason | None:
        """A message of 2.x. Its entries get the keys that its parts would have had in 1.x."""
        if kind == "user":
            return self._text(row_id, {"role": kind}, message)
        if kind == "compaction":
            if message.get("status") not in ("completed", "failed", None):
                return UNFINISHED
            summary = string(message.get("summary"))
            return self.summary(derive_id(self.now, "assistant", summary), row_id, summary)
        if kind not in ("assistant", "shell"):
            return INJECTED if kind in ("synthetic", "system") else NOT_TALK
        if "completed" not in table(message.get("time")) and "error" not in message:
            return UNFINISHED
        if kind == "shell":
            call_id = string(message.get("shellID"))
            output = string(table(message.get("output")).get("output"))
            self.call(call_id, str(self.now), "shell", {"command": message.get("command")})
            return self.finish(call_id, output if whole(message.get("exit")) else None, output)
        reply = {"role": kind, "time": {"completed": self.now}}
        outcomes = [self._part(row_id, reply, part) for part in tables(message.get("content"))]
        return all_skipped(*outcomes, NO_TEXT)

    def _part(self, part_id: str, message: Json, part: Json) -> SkipReason | None:
        if part.get("type") == "tool":
            return self._tool(part_id, part)
        if part.get("type") != "text":
            return NO_TEXT if part.get("type") in _WORDLESS else NOT_TALK
        if part.get("synthetic") or part.get("ignored"):
            return INJECTED
        return self._text(part_id, message, part)

    def _session(self, record: Json) -> SkipReason | None:
        outcomes = []
        if undone := timestamp(record.get("undone_from")):
            outcomes.append(self.rewind(undone, timestamp(record.get("updated")) or undone))
        title = string(record.get("title"))
        return all_skipped(
            *outcomes, NOT_TALK if title.startswith(_UNTITLED) else self.title(title)
        )

    def _text(self, part_id: str, message: Json, part: Json) -> SkipReason | None:
        role, text = string(message.get("role")), string(part.get("text"))
        key = derive_id(self.now, role, text)
        if role == "user" and message.get("summary") is not True:
            if (quoted := _QUOTED_ARGUMENT.fullmatch(text.strip())) and " " in text:
                self.headless, text = True, quoted[1].replace('\\"', '"')
            return self.prompt(key, part_id, own_words([text], vouched=True))
        span = table(part.get("time"))
        streaming = "end" not in span and ("start" in span or not text)
        if streaming and "completed" not in table(message.get("time")):
            return UNFINISHED
        if message.get("summary") is True:
            return self.summary(key, part_id, text)
        return self.reply(key, part_id, text)

    def _tool(self, part_id: str, part: Json) -> SkipReason | None:
        state, call_id = table(part.get("state")), string(part.get("callID") or part.get("id"))
        if state.get("status") not in ("completed", "error"):
            return UNFINISHED
        metadata, name = table(state.get("metadata")), string(part.get("tool") or part.get("name"))
        if name == "question" and (answers := items(metadata.get("answers"))):
            questions = tables(table(state.get("input")).get("questions"))
            outcomes = []
            for n, (question, answer) in enumerate(zip(questions, answers, strict=False)):
                key, asked = f"{self.now}:{call_id}:{n}", string(question.get("question"))
                outcomes.append(self.answered(key, part_id, asked, ", ".join(texts(answer))))
            return all_skipped(*outcomes, NO_TEXT)
        failed = state["status"] == "error" or whole(metadata.get("exit"))
        error = table(state.get("error")).get("message", state.get("error"))
        output = string(error) or string(state.get("output")) or prose(state.get("content"))
        self.call(call_id, str(self.now), name, state.get("input"))
        return self.finish(call_id, output if failed else None, output)


def _changed_sessions(sessions: str, messages: str) -> str:
    return f"""
        SELECT id AS session_id, parent_id, title, time_updated AS updated, (
            SELECT time_created FROM {messages} WHERE {messages}.id =
                CASE WHEN json_valid(revert) THEN json_extract(revert, '$.messageID') END
        ) AS undone_from
        FROM {sessions} WHERE time_updated > ?"""


_SESSION = {
    "parent_id": "session.parent_id",
    "directory": "session.directory",
    "session_created": "session.time_created",
}
_PARTS = Table(
    name="part",
    id="part.id",
    created="part.time_created",
    columns=_SESSION | {"session_id": "part.session_id", "created": "message.time_created"},
    objects={"message": "message.data", "part": "part.data"},
    joins="""LEFT JOIN message ON message.id = part.message_id
             LEFT JOIN session ON session.id = part.session_id""",
    needs=("message", "session"),
    sessions=_changed_sessions("session", "message"),
)
_MESSAGES = Table(
    name="session_message",
    id="session_message.id",
    created="session_message.time_created",
    columns=_SESSION
    | {
        "session_id": "session_message.session_id",
        "type": "session_message.type",
        "created": "session_message.time_created",
    },
    objects={"message": "session_message.data"},
    joins="LEFT JOIN session_v2 AS session ON session.id = session_message.session_id",
    needs=("session_v2",),
    sessions=_changed_sessions("session_v2", "session_message"),
)
_MIGRATED = "EXISTS (SELECT 1 FROM message WHERE message.id = session_message.id)"
_UPGRADED_MESSAGES = replace(
    _MESSAGES,
    columns={**_MESSAGES.columns, "migrated": _MIGRATED},
    needs=(*_MESSAGES.needs, _PARTS.name, *_PARTS.needs),
)
FORMAT = DatabaseFormat(
    "opencode",
    Opencode,
    patterns=("opencode*.db",),
    commands=("command/**/*.md", "commands/**/*.md"),
    tables=(_PARTS, _UPGRADED_MESSAGES, _MESSAGES),
)
