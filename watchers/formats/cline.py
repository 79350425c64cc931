"""Cline's CLI: `data/sessions/<id>/<id>.messages.json`, one object that is rewritten whole.

`<id>.json` beside it describes the session. The extension's format is in `cline_tasks.py`.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from claude_memory.agents import AGENTS
from claude_memory.records.text import Json
from claude_memory.watchers.format import Format
from claude_memory.watchers.formats import cline_tasks
from claude_memory.watchers.formats.find_cwd import saved_text
from claude_memory.watchers.formats.slash_commands import without_command
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    embedded,
    first_string,
    items,
    prose,
    string,
    table,
    tables,
    texts,
)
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

_NAMES = ToolNames(
    {
        "bash": "run_commands",
        "read": "read_files",
        "edit": "editor",
        "grep": "search_codebase",
        "task": "spawn_agent",
    },
    {"old_text": "old_string", "new_text": "new_string"},
)
_BATCHES = {
    "run_commands": ("commands", "command"),
    "read_files": ("files", "path"),
    "search_codebase": ("queries", "query"),
}
"""Tools that make several calls at once: the list of them, and what a plain item of it is."""
_INPUT = re.compile(r"<(user_input|user_command)\b[^<>]{0,200}>(.*)</\1>", re.S)
_NOTICE = re.compile(r"<mode_notice>.*?(?:</mode_notice>|\Z)", re.S)


class Cline(Parser):
    """Parser for the description of a session of Cline's CLI, and then each of its messages."""

    def recognises(self, record: Json) -> bool:
        return "about" in record

    def feed(self, record: Json) -> SkipReason | None:
        if "about" in record:
            return self._about(table(record["about"]), table(record.get("origin")))
        metadata, content = table(record.get("metadata")), record.get("content")
        self.set_time(record.get("ts") or metadata.get("generatedAt"))
        role, source_id = string(record.get("role")), string(record.get("id"))
        key = self.content_key(str(self.last_time or self.session), role, prose(content))
        if metadata.get("kind") == "compaction_summary":
            return self.summary(key, source_id, string(metadata.get("summary")))
        if role == "assistant":
            calls = [block for block in tables(content) if block.get("type") == "tool_use"]
            replied = self.reply(key, source_id, prose(content))
            for call in calls:
                self._call(key, call)
            return all_skipped(replied, WAITING if calls else NO_TEXT)
        if role != "user":
            return NOT_TALK
        results = [block for block in tables(content) if block.get("type") == "tool_result"]
        outcomes = [outcome for block in results for outcome in self._results(block)]
        if metadata.get("displayRole") != "system" and (said := texts(content)):
            words = own_words(map(_typed, said))
            outcomes.append(self.prompt(key, source_id, words, scheduled=bool(self.scheduled)))
        return all_skipped(INJECTED, *outcomes)

    def _about(self, about: Json, origin: Json) -> SkipReason | None:
        self.subagent = origin.get("mode") == "subagent" or "parentThreadId" in origin
        self.session = string(about.get("session_id")) or self.session
        self.folder = self.cwd = first_string(about, ("cwd", "workspace_root"))
        self.headless = about.get("interactive") is False
        if any(map(names_scheduler, (origin.get("mode"), origin.get("source")))):
            self.scheduled = self.session
        git = table(table(about.get("metadata")).get("git"))
        self.origin, self.branch = string(git.get("url")), string(git.get("branch"))
        return INJECTED

    def _call(self, key: str, call: Json) -> None:
        name, given = string(call.get("name")), table(call.get("input"))
        listed, single = _BATCHES.get(name, ("", ""))
        batch = [table(item) or {single: item} for item in items(given.get(listed))]
        for n, arguments in enumerate(batch or [given]):
            described = _NAMES.describe(name, arguments, self.cwd)
            self.begin(f"{string(call.get('id'))}:{n}", key, described)

    def _results(self, block: Json) -> Iterator[SkipReason | None]:
        content = block.get("content")
        batch = [result for result in tables(content) if "success" in result]
        for n, result in enumerate(batch or [embedded(content)]):
            output = first_string(result, ("result", "text", "error")) or prose(content)
            failed = result.get("success") is False or block.get("is_error") is True
            if block.get("name") == "ask_question" and not failed:
                output = f"User answered: {output}"
            call_id = f"{string(block.get('tool_use_id'))}:{n}"
            yield self.finish(call_id, output if failed else None, output)


def _typed(text: str) -> str:
    wrapped = _INPUT.match(text := _NOTICE.sub("", text).strip())
    return without_command(wrapped[2]) if wrapped else text


def _messages(path: str, records: Iterator[Json]) -> Iterator[Json]:
    document, folder = next(records, {}), Path(path).parent
    messages = tables(document.get("messages"))
    if "source_message_count" in document:  # A compaction: a summary, and then copies.
        messages = [m for m in messages if "summary" in table(m.get("metadata"))]
    if {"version", "updated_at", "messages"} <= document.keys() or path.endswith(".messages.json"):
        about = embedded(saved_text(folder / f"{folder.name}.json"))
        yield {"about": about, "origin": document.get("origin")}
        yield from messages


def _is_description(path: str) -> bool:
    return Path(path).stem == Path(path).parent.name


def _task_folders() -> dict[str, Path]:
    """Older versions of the CLI, and the plugin for JetBrains, keep tasks in Cline's own folder."""
    own = Path(AGENTS["cline"].home.path(), "data", "tasks")
    return {**_EXTENSION.other_roots(), **({"cline_tasks_home": own} if own.is_dir() else {})}


_EXTENSION = cline_tasks.format_of("cline", "cline_tasks", "saoudrizwan.claude-dev")
TASKS = replace(_EXTENSION, other_roots=_task_folders)
FORMAT = Format(
    "cline",
    Cline,
    "data/sessions",
    ("*/*.json",),
    documents=True,
    assemble=_messages,
    ignores=_is_description,
)
