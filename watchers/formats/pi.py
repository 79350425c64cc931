"""pi: `sessions/--<cwd>--/<time>_<id>.jsonl`, a header and then a tree of entries.

The first format had no ids, and gets new ones when it is migrated, so keys come from content.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from claude_memory.agents import AGENTS
from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.watchers.format import Format
from claude_memory.watchers.formats.find_cwd import saved_text
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import embedded, prose, string, table, tables, texts, whole
from claude_memory.watchers.parser import (
    INJECTED,
    NO_TEXT,
    NOT_TALK,
    WAITING,
    Parser,
    SkipReason,
    all_skipped,
)

_ATTACHED = re.compile(
    r'^<(file(?= name="/)|skill(?= name=")) [^\n]{1,2000}?>.*?(?:</\1>$|\Z)', re.S | re.M
)


@dataclass(kw_only=True)
class Pi(Parser):
    """Parser for pi's session files."""

    forked: Millis = 0
    """Anything earlier is a copy."""

    def recognises(self, record: Json) -> bool:
        if record.get("type") == "session":
            return {"id", "cwd"} <= record.keys()
        return record.get("type") == "message" and "role" in table(record.get("message"))

    def feed(self, record: Json) -> SkipReason | None:
        kind = record.get("type")
        self.set_time(record.get("timestamp"))
        self.replayed = self.now < self.forked
        if kind == "message":
            return self._message(record, table(record.get("message")))
        if kind == "session":
            self.session = string(record.get("id")) or self.session
            self.folder = self.cwd = string(record.get("cwd"))
            self.forked = self.last_time if {"parentSession", "branchedFrom"} & set(record) else 0
        elif kind == "session_info":
            return self.title(string(record.get("name")))
        elif kind == "compaction":
            text = string(record.get("summary"))
            return self.summary(derive_id(self.last_time, text), string(record.get("id")), text)
        elif kind == "branch_summary":
            return self._join_tree(record)
        return NOT_TALK

    def _message(self, record: Json, message: Json) -> SkipReason | None:
        role, content = string(message.get("role")), message.get("content")
        if role == "toolResult":
            output = prose(content)
            failure = output if message.get("isError") is True else None
            return self.finish(string(message.get("toolCallId")), failure, output)
        if role not in ("user", "assistant", "bashExecution"):
            return INJECTED
        entry_id = string(record.get("id"))
        key = self.content_key(str(self.last_time or self.session), role, prose(content))
        if role == "user":
            typed = (_ATTACHED.sub("", text) for text in texts(content))
            if (words := own_words(typed, vouched=True)).text:
                outcome = self.prompt(key, entry_id, words)
                return all_skipped(self._join_tree(record), outcome)
            return INJECTED
        if role == "bashExecution":
            return self._shell(key, message)
        replied = self.reply(key, entry_id, prose(content))
        calls = [block for block in tables(content) if block.get("type") == "toolCall"]
        for call in calls:
            self.call(string(call.get("id")), key, string(call.get("name")), call.get("arguments"))
        return all_skipped(replied, WAITING if calls else NO_TEXT)

    def _shell(self, key: str, message: Json) -> SkipReason | None:
        if message.get("excludeFromContext"):
            return "a command that was kept from the model"
        self.call("shell", key, "bash", message)
        output = string(message.get("output"))
        return self.finish("shell", output if whole(message.get("exitCode")) else None, output)

    def _join_tree(self, record: Json) -> SkipReason | None:
        parent = string(record.get("parentId"))
        return self.branch_off(parent, string(record.get("id"))) if parent else NOT_TALK


def _session_folder() -> dict[str, Path]:
    """The folder that the user chose. A relative one lies in each project, and is not followed."""
    settings = embedded(saved_text(Path(AGENTS["pi"].settings_folder(), "settings.json")))
    chosen = os.environ.get("PI_CODING_AGENT_SESSION_DIR") or string(settings.get("sessionDir"))
    folder = Path(os.path.expanduser(chosen))
    return {"pi_session_dir": folder} if folder.is_absolute() else {}


FORMAT = Format(
    "pi",
    Pi,
    "sessions",
    ("*/*.jsonl", "*.jsonl"),
    commands=("prompts/*.md",),
    other_roots=_session_folder,
)
