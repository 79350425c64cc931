"""Qwen Code: `projects/<slug>/chats/<id>.jsonl`, a tree of records with Gemini's message parts."""

from dataclasses import dataclass

import orjson

from claude_memory.records.text import Json
from claude_memory.records.work import WorkKind
from claude_memory.watchers.format import Format
from claude_memory.watchers.formats.slash_commands import without_command
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import prose, string, table, tables, whole
from claude_memory.watchers.machine_prompts import names_scheduler
from claude_memory.watchers.parser import (
    INJECTED,
    NO_TEXT,
    NOT_TALK,
    WAITING,
    Parser,
    SkipReason,
    all_skipped,
)
from claude_memory.watchers.work.results import between

_NAMES = ToolNames({}, {"directory": "workdir"})
_REFERENCED_FILES = "--- Content from referenced files ---"
_MID_TURN = "[User message received during tool execution]:"


@dataclass(kw_only=True)
class Qwen(Parser):
    """Parser for Qwen Code's chats."""

    expanding: bool = False
    """The next prompt is the template of a slash command, though it is marked as typed."""

    def recognises(self, record: Json) -> bool:
        return {"uuid", "sessionId"} <= record.keys() and "parts" in table(record.get("message"))

    def feed(self, record: Json) -> SkipReason | None:
        self.session = string(record.get("sessionId")) or self.session
        self.cwd = string(record.get("cwd")) or self.cwd
        self.folder = self.folder or self.cwd
        self.branch = string(record.get("gitBranch"))
        self.subagent |= record.get("isSidechain") is True
        self.replayed = "forkedFrom" in record
        self.set_time(record.get("timestamp"))
        parts = tables(table(record.get("message")).get("parts"))
        key = string(record.get("uuid")) or self.content_key(str(self.last_time), prose(parts))
        match record.get("type"):
            case "user":
                return self._user(key, record, prose(parts).strip())
            case "assistant":
                return self._assistant(key, parts)
            case "tool_result":
                result = table(record.get("toolCallResult"))
                responses = (table(part.get("functionResponse")) for part in parts)
                return all_skipped(NO_TEXT, *(self._result(each, result) for each in responses))
        return self._system(key, record, table(record.get("systemPayload")))

    def _user(self, key: str, record: Json, text: str) -> SkipReason | None:
        origin, subtype = record.get("provenance"), record.get("subtype")
        if names_scheduler(origin) or names_scheduler(subtype):
            return self.prompt(key, key, own_words([text]), scheduled=True)
        if text.startswith("<task-notification>"):
            return self.work(WorkKind.REPORT, key, key, between(text, "result")) and INJECTED
        if origin not in ("real_user", None) or subtype in ("notification", "goal_runtime"):
            return INJECTED
        if self.expanding:
            self.expanding = False
            return INJECTED
        shown = string(table(record.get("systemPayload")).get("displayText"))
        typed = shown or text.partition(_REFERENCED_FILES)[0].removeprefix(_MID_TURN)
        outcome = self.prompt(key, key, own_words([typed], vouched=origin is not None))
        return all_skipped(self._join_tree(key, record), outcome)

    def _assistant(self, key: str, parts: list[Json]) -> SkipReason | None:
        self.expanding = False
        replied = self.reply(key, key, prose(parts))
        calls = [call for part in parts if (call := table(part.get("functionCall")))]
        for call in calls:
            name, given = string(call.get("name")), table(call.get("args"))
            if name == "tool_call":
                name, given = string(given.get("name")), table(given.get("arguments"))
            self.begin(_call_id(call), key, _NAMES.describe(name, given, self.cwd))
        return all_skipped(replied, WAITING if calls else NO_TEXT)

    def _result(self, answer: Json, result: Json) -> SkipReason | None:
        response, shown = table(answer.get("response")), table(result.get("resultDisplay"))
        error = string(response.get("error"))
        output = string(shown.get("output")) or error or string(response.get("output"))
        if answers := tables(shown.get("answers")):
            given = {string(each.get("question")): string(each.get("answer")) for each in answers}
            output = orjson.dumps({"answers": given}).decode()
        elif shown.get("status") == "background":
            output = ""  # Its report comes in a notice.
        failed = error or whole(shown.get("exitCode")) or result.get("status") == "cancelled"
        return self.finish(_call_id(answer), output if failed else None, output)

    def _system(self, key: str, record: Json, payload: Json) -> SkipReason | None:
        match record.get("subtype"):
            case "slash_command" if payload.get("sentToModel") is True:
                self.expanding = True
                words = own_words([without_command(string(payload.get("rawCommand")))])
                return self.prompt(key, key, words)
            case "chat_compression":
                first = next(iter(tables(payload.get("compressedHistory"))), {})
                return self.summary(key, key, prose(first.get("parts")))
            case "custom_title":
                return self.title(string(payload.get("customTitle")))
            case "rewind":
                return self._join_tree(key, record)
        return NOT_TALK

    def _join_tree(self, key: str, record: Json) -> SkipReason | None:
        if "parentUuid" not in record or not (record["parentUuid"] or "subtype" in record):
            self.branches.clear()  # A new root takes nothing back.
        return self.branch_off(string(record.get("parentUuid")), key)


def _call_id(call: Json) -> str:
    return string(call.get("id")) or string(call.get("name"))


FORMAT = Format("qwen", Qwen, "projects", ("*/chats/**/*.jsonl", "*/subagents/*/*.jsonl"))
