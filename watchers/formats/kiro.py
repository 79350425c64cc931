"""Kiro: the CLI's `sessions/cli/<id>.jsonl`, the IDE's `messages.jsonl`, and the CLI's database.

The CLI gives only prompts a time. It moves a conversation from the database to a file under new
ids, so keys come from that time and the content.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from claude_memory.agents import Folder, application_folder
from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.records.times import SECOND, Millis
from claude_memory.watchers.database import DatabaseFormat, Table
from claude_memory.watchers.format import Clues, Format, named_by_file
from claude_memory.watchers.formats.find_cwd import saved_text
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    embedded,
    first_string,
    items,
    prose,
    remember,
    string,
    table,
    tables,
    texts,
    timestamp,
)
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
from claude_memory.watchers.tail import MAX_LINE

MAX_CONVERSATIONS = 1000
"""Whose version is remembered. An older one may be parsed twice, to the same keys."""

_NAMES = ToolNames(
    {
        "bash": "execute_bash execute_cmd executeBash",
        "edit": "fs_write fsWrite fs_append fsAppend str_replace",
        "read": "fs_read",
        "todowrite": "todo todo_list",
        "task": "use_subagent",
    },
    {"oldStr": "old_str", "newStr": "new_str", "working_dir": "workdir", "text": "content"},
)
_CONTEXT = re.compile(
    r"--- CONTEXT ENTRY BEGIN ---.*?(?:--- CONTEXT ENTRY END ---|\Z)"
    r"|--- USER MESSAGE (?:BEGIN|END) ---"
    r"|<(EnvironmentContext|steering-reminder)>.*?(?:</\1>|\Z)",
    re.S,
)
_MACHINE_OPENINGS = (
    "The user interrupted the tool execution",
    "I deny this tool request. Ask a follow up question",
    "You took too long to respond",
    "The generated tool was too large",
    "CONTEXT TRANSFER:",
)
_IDE_BOOKKEEPING = ("turn_", "session_", "usage_", "steering_", "pending_", "interaction_")


class Kiro(Parser):
    """Parser for the session files of Kiro's CLI and IDE."""

    def recognises(self, record: Json) -> bool:
        if "payload" in record:
            said = table(record["payload"])
            return "id" in record and "content" in said and "type" not in record
        return record.get("kind") in ("Prompt", "AssistantMessage", "ToolResults")

    def feed(self, record: Json) -> SkipReason | None:
        if "payload" in record:
            self.set_time(record.get("timestamp"))
            return self._event(string(record.get("id")), table(record["payload"]))
        kind, data = record.get("kind"), table(record.get("data"))
        blocks, source_id = tables(data.get("content")), string(data.get("message_id"))
        text = "\n".join(string(b.get("data")) for b in blocks if b.get("kind") == "text")
        self.set_time(table(data.get("meta")).get("timestamp"))
        if kind == "AssistantMessage":
            calls = [table(b.get("data")) for b in blocks if b.get("kind") == "toolUse"]
            return self._assistant(source_id, text, calls)
        if kind in ("Prompt", "ToolResults"):
            results = [table(b.get("data")) for b in blocks if b.get("kind") == "toolResult"]
            return self._user(source_id, text, results)
        if kind == "Compaction":
            return self._summary(string(data.get("summary")))
        return NOT_TALK

    def _event(self, event_id: str, payload: Json) -> SkipReason | None:
        kind, text = string(payload.get("type")), prose(payload.get("content"))
        if kind == "user":
            return self._user(event_id, text, [])
        if kind == "assistant" and payload.get("operationType") == "Summary":
            return self._summary(text)
        if kind == "assistant":
            is_thought = payload.get("operationType") == "Reasoning"
            return NO_TEXT if is_thought else self._assistant(event_id, text, [])
        if kind == "tool_call":
            return self._assistant(event_id, "", [payload])
        if kind == "tool_result":
            return self._result(payload)
        return INJECTED if kind.startswith(_IDE_BOOKKEEPING) else NOT_TALK

    def _key(self, *content: str) -> str:
        return self.content_key(str(self.last_time // SECOND or self.session), *content)

    def _summary(self, text: str) -> SkipReason | None:
        return self.summary(derive_id(self.session, text), "", text)

    def _user(self, source_id: str, text: str, results: list[Json]) -> SkipReason | None:
        outcomes = [self._result(result) for result in results]
        text = _CONTEXT.sub("", text).strip()
        if text and not text.startswith(_MACHINE_OPENINGS):
            outcomes.append(self.prompt(self._key("user", text), source_id, own_words([text])))
        return all_skipped(INJECTED, *outcomes)

    def _assistant(self, source_id: str, text: str, calls: list[Json]) -> SkipReason | None:
        key = self._key("assistant", text.strip(), *map(_call_id, calls))
        replied = self.reply(key, source_id, text)
        for call in calls:
            given = embedded(call.get("input") or call.get("args"))
            given = next(iter(tables(given.get("operations"))), {}) | given
            if tasks := items(given.get("tasks")):
                named = (string(task) or table(task).get("task_description") for task in tasks)
                given |= {"todos": [{"content": name} for name in named]}
            name = first_string(call, ("name", "toolName"))
            self.begin(_call_id(call), key, _NAMES.describe(name, given, self.cwd))
        return all_skipped(replied, WAITING if calls else NO_TEXT)

    def _result(self, result: Json) -> SkipReason | None:
        failed = string(result.get("status")).lower() == "error" or result.get("success") is False
        pieces = texts(result.get("content"))
        for block in tables(result.get("content")):
            value = block.get("data") or block.get("Text") or block.get("Json")
            ran = table(value)
            pieces += [string(value), string(ran.get("stdout")), string(ran.get("stderr"))]
            failed |= str(ran.get("exit_status") or 0).rpartition(" ")[2] != "0"
        output = "\n".join(filter(None, pieces))
        return self.finish(_call_id(result), output if failed else None, output)


@dataclass(kw_only=True)
class KiroRows(Kiro):
    """Parser for the database, where a row holds a whole conversation and is rewritten."""

    versions: dict[str, Millis] = field(default_factory=dict)
    """When each conversation had last changed as it was parsed."""

    def recognises(self, record: Json) -> bool:
        return "conversation_id" in record

    def feed(self, record: Json) -> SkipReason | None:
        self.session = string(record.get("conversation_id"))
        self.file_time = timestamp(record.get("updated")) or 0
        if self.versions.get(self.session) == self.file_time:
            return REPEATED
        remember(self.versions, self.session, self.file_time, MAX_CONVERSATIONS)
        self.folder = self.cwd = string(record.get("folder"))
        self.last_time = timestamp(record.get("created")) or 0
        self.position, self.scope, self.pending, self._undated = 0, "", {}, []
        state = embedded(record.get("value"))
        outcomes = [self._exchange(exchange) for exchange in items(state.get("history"))]
        self.set_time(None)
        summary = next(iter(texts(state.get("latest_summary"))), "")
        return all_skipped(self._summary(summary), NOT_TALK, *outcomes)

    def _exchange(self, exchange: object) -> SkipReason | None:
        pair = tables(exchange)  # Older versions have a list of the two.
        named = dict(zip(("user", "assistant"), pair, strict=False)) or table(exchange)
        user = table(named.get("user"))
        said, answer = _variant(user.get("content")), _variant(named.get("assistant"))
        prompt, results = string(said.get("prompt")), tables(said.get("tool_use_results"))
        sent = table(named.get("request_metadata")).get("request_start_timestamp_ms")
        self.set_time(None if results else user.get("timestamp") or sent)
        asked = self._user("", prompt, results)
        self.set_time(None)
        source_id, calls = string(answer.get("message_id")), tables(answer.get("tool_uses"))
        return all_skipped(self._assistant(source_id, string(answer.get("content")), calls), asked)


def _variant(value: object) -> Json:
    """What a Rust enum holds: it is written as `{"Variant": {...}}`."""
    return table(next(iter(table(value).values()), None))


def _call_id(call: Json) -> str:
    return first_string(call, ("toolUseId", "tool_use_id", "toolCallId", "id"))


def _clues(path: str) -> Clues:
    file = Path(path)
    if file.name == "messages.jsonl":
        about = embedded(saved_text(file.with_name("session.json")))
        return Clues(file.parent.name, next(iter(texts(about.get("workspacePaths"))), ""))
    about = embedded(saved_text(file.with_suffix(".json"), MAX_LINE))
    # A rewind has a parent too, and is the person's.
    delegated = about.get("session_created_reason") in ("subagent", None)
    parent = string(about.get("parent_session_id")) if delegated else ""
    return Clues(parent or named_by_file(path).session, string(about.get("cwd")), bool(parent))


FORMAT = Format("kiro", Kiro, "sessions", ("cli/*.jsonl", "*/sess_*/messages.jsonl"), _clues)

_COLUMNS = {
    "conversation_id": "conversation_id",
    "folder": "key",
    "created": "created_at",
    "updated": "updated_at",
    "value": f"substr(value, 1, {MAX_LINE})",
}
_CONVERSATIONS = Table(
    name="conversations_v2",
    id="conversation_id",
    created="created_at",
    columns=_COLUMNS,
    sessions=f"""SELECT {", ".join(f"{sql} AS {name}" for name, sql in _COLUMNS.items())}
                 FROM conversations_v2 WHERE updated_at > ?""",
)
DATABASE = DatabaseFormat(
    "kiro",
    KiroRows,
    patterns=("data.sqlite3",),
    name="kiro_database",
    home=application_folder("kiro-cli")
    if sys.platform == "darwin"
    else Folder("~/.local/share", "XDG_DATA_HOME", "kiro-cli"),
    tables=(_CONVERSATIONS,),
)
