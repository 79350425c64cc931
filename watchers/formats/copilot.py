"""Copilot CLI: `session-state/<id>/events.jsonl`, one event on each line."""

import re
from dataclasses import dataclass

from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.watchers.format import Clues, Format, named_by_file
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import prose, string, table, texts, whole
from claude_memory.watchers.machine_prompts import names_scheduler
from claude_memory.watchers.parser import INJECTED, NOT_TALK, Parser, SkipReason

_SHELL_TRAILER = re.compile(r"<(?:shellId: \S{1,40} completed|exited) with exit code (-?\d+)>\s*\Z")


@dataclass(kw_only=True)
class Copilot(Parser):
    """Parser for Copilot CLI's event logs."""

    started: Millis = 0
    """Anything earlier is a fork's copy."""

    def recognises(self, record: Json) -> bool:
        named = "." in string(record.get("type")) and "id" in record
        return named and type(record.get("data")) is dict

    def feed(self, record: Json) -> SkipReason | None:
        kind, data = record.get("type"), table(record.get("data"))
        self.set_time(record.get("timestamp"))
        self.subagent = bool(record.get("agentId") or data.get("parentToolCallId"))
        self.replayed = self.now < self.started
        key = string(record.get("id")) or self.content_key(
            f"{self.session}:{self.last_time}", kind, prose(data.get("content"))
        )
        if kind == "user.message":
            if data.get("source") not in (None, "user") and not self.subagent:
                if names_scheduler(data["source"]):
                    self.scheduled = self.session
                return INJECTED
            return self.prompt(key, key, own_words(texts(data.get("content")), vouched=True))
        if kind == "assistant.message":
            return self.reply(key, key, prose(data.get("content")))
        if kind in ("tool.execution_start", "tool.user_requested"):
            call_id, name = string(data.get("toolCallId")), string(data.get("toolName"))
            return self.call(call_id, key, name, data.get("arguments"))
        if kind == "tool.execution_complete":
            output = string(table(data.get("result")).get("content"))
            return self.finish(string(data.get("toolCallId")), _failure(data, output), output)
        if kind == "session.compaction_complete":
            return self.summary(key, key, string(data.get("summaryContent")))
        if kind == "human_response.recorded":
            return self._response(key, data)
        return self._session_event(kind, data)

    def _response(self, key: str, data: Json) -> SkipReason | None:
        response = table(data.get("response"))
        if response.get("responseKind") != "ask_user":
            return NOT_TALK
        self.drop(string(data.get("toolCallId")))
        answer = "\n".join(filter(None, map(prose, table(response.get("content")).values())))
        return self.answered(key, key, string(response.get("message")), answer)

    def _session_event(self, kind: object, data: Json) -> SkipReason | None:
        if kind == "session.start":
            self.session = string(data.get("sessionId")) or self.session
            self.started = self.last_time
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = table(data.get("context")) or data
            self.cwd = string(context.get("cwd")) or self.cwd
            self.folder = self.folder or self.cwd
            self.branch = string(context.get("branch")) or self.branch
        elif kind == "session.info" and data.get("infoType") == "rewind":
            # The file was cut back to here, so the turns that it lost came after the last entry.
            return self.rewind(self.position + 1, self.now)
        elif kind == "session.title_changed":
            return self.title(string(data.get("title")))
        return NOT_TALK


def _failure(data: Json, output: str) -> str | None:
    """A command that exits with an error still has `success`."""
    if data.get("success") is False:
        return string(table(data.get("error")).get("message")) or output
    if trailer := _SHELL_TRAILER.search(output, max(len(output) - 100, 0)):
        return None if trailer[1] == "0" else f"{output[: trailer.start()]}\nExit code {trailer[1]}"
    return output if whole(table(data.get("shellExecution")).get("exitCode")) else None


def _clues(path: str) -> Clues:
    return named_by_file(path.removesuffix("/events.jsonl"))


FORMAT = Format("copilot", Copilot, "session-state", ("*/events.jsonl", "*.jsonl"), _clues)
