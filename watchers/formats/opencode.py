"""opencode: the rows of `opencode.db`. A record is a part, with its message and its session.

A fork gives its copies new ids but keeps their times, so keys come from time and content.
"""

import re
from dataclasses import dataclass

from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import items, string, table, tables, texts, timestamp, whole
from claude_memory.watchers.parser import (
    INJECTED,
    NO_TEXT,
    NOT_TALK,
    WAITING,
    Format,
    Parser,
    SkipReason,
    all_skipped,
)

_QUOTED_ARGUMENT = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"', re.S)
"""How `opencode run` passes on an argument that holds a space."""
_UNTITLED = ("New session - ", "Child session - ")


@dataclass(kw_only=True)
class Opencode(Parser):
    """Parser for the rows of opencode's database."""

    def recognises(self, record: Json) -> bool:
        return "session_id" in record

    def next_position(self) -> int:
        return self.now

    def feed(self, record: Json) -> SkipReason | None:
        """Returns WAITING for a part that is still being written."""
        parent = string(record.get("parent_id"))
        self.session, self.subagent = parent or string(record.get("session_id")), bool(parent)
        if "part" not in record:
            return self._session(record)
        message, part = table(record.get("message")), table(record["part"])
        self.folder = string(record.get("directory"))
        self.cwd = string(table(message.get("path")).get("cwd")) or self.folder
        self.set_time(table(message.get("time")).get("created") or record.get("created"))
        self.replayed = self.now < (timestamp(record.get("session_created")) or 0)
        self.headless = False
        if part.get("type") == "tool":
            return self._tool(string(record.get("id")), part)
        if part.get("type") != "text":
            return NO_TEXT if part.get("type") == "reasoning" else NOT_TALK
        if part.get("synthetic") or part.get("ignored"):
            return INJECTED
        return self._text(string(record.get("id")), message, part)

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
            return WAITING
        if message.get("summary") is True:
            return self.summary(key, part_id, text)
        return self.reply(key, part_id, text)

    def _tool(self, part_id: str, part: Json) -> SkipReason | None:
        state, call_id = table(part.get("state")), string(part.get("callID"))
        if state.get("status") not in ("completed", "error"):
            return WAITING
        metadata, name = table(state.get("metadata")), string(part.get("tool"))
        if name == "question" and (answers := items(metadata.get("answers"))):
            questions = tables(table(state.get("input")).get("questions"))
            outcomes = []
            for n, (question, answer) in enumerate(zip(questions, answers, strict=False)):
                key, asked = f"{self.now}:{call_id}:{n}", string(question.get("question"))
                outcomes.append(self.answered(key, part_id, asked, ", ".join(texts(answer))))
            return all_skipped(*outcomes, NO_TEXT)
        failed = state["status"] == "error" or whole(metadata.get("exit"))
        output = string(state.get("error")) or string(state.get("output"))
        self.call(call_id, str(self.now), name, state.get("input"))
        return self.finish(call_id, output if failed else None, output)


FORMAT = Format("opencode", Opencode, patterns=("opencode*.db",))
