"""Antigravity: `brain/<id>/.system_generated/logs/transcript_full.jsonl`, a step on each line.

`transcript.jsonl` has the same steps with long fields cut, and is read where it is alone.
No step names the working folder, and a result does not name its call.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from claude_memory.agents import AGENTS
from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.records.work import WorkKind
from claude_memory.watchers.format import Clues, Format
from claude_memory.watchers.formats.find_cwd import saved_text
from claude_memory.watchers.formats.slash_commands import without_command
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import embedded, string, table, tables, timestamp, whole
from claude_memory.watchers.parser import (
    INJECTED,
    MAX_PENDING,
    NO_TEXT,
    NOT_AWAITED,
    NOT_TALK,
    WAITING,
    Parser,
    SkipReason,
    all_skipped,
)
from claude_memory.watchers.tool_calls import Call
from claude_memory.watchers.work.results import between

MAX_HISTORY_GAP = 10_000
"""Milliseconds between a prompt in the CLI's history and the same in a transcript."""

_NAMES = ToolNames(
    {
        "bash": "run_command",
        "edit": "replace_file_content multi_replace_file_content write_to_file",
        "read": "view_file view_file_outline view_code_item",
        "find": "find_by_name search_web",
    },
    {
        "CommandLine": "command",
        "Cwd": "workdir",
        "TargetFile": "file_path",
        "AbsolutePath": "file_path",
        "DirectoryPath": "path",
        "SearchPath": "path",
        "SearchDirectory": "path",
        "Query": "query",
        "Pattern": "pattern",
        "Url": "url",
        "CodeContent": "content",
        "ReplacementChunks": "edits",
        "TargetContent": "old_string",
        "ReplacementContent": "new_string",
    },
)
_FULL = "transcript_full.jsonl"
_LOGS = ".system_generated/logs"
_METADATA = re.compile(r"<(ADDITIONAL_METADATA|USER_SETTINGS_CHANGE)>.*?(?:</\1>|\Z)", re.S)
_MESSAGE = re.compile(r"^\[Message\] \S+ sender=(\S+) \S+ content=", re.M)
_TIMES = re.compile(r"\A(?:(?:Created|Completed) At: [^\n]*\n)+")
_EXIT_CODE = re.compile(r"exit(?:ed with)? code:? -?[1-9]", re.I)


@dataclass(kw_only=True)
class Antigravity(Parser):
    """Parser for Antigravity's transcripts."""

    awaited: list[str] = field(default_factory=list)
    """The ids of the latest calls, in the order in which their results come."""

    def recognises(self, record: Json) -> bool:
        return {"step_index", "source", "type"} <= record.keys()

    def feed(self, record: Json) -> SkipReason | None:
        self.set_time(record.get("created_at"))
        source, kind = record.get("source"), record.get("type")
        text, calls = string(record.get("content")), _calls(record)
        step = f"{self.session}:{whole(record.get('step_index'))}"
        key = derive_id(self.last_time or step, whole(record.get("step_index")), text[:200], calls)
        if source == "USER_EXPLICIT" and kind in ("USER_INPUT", None):
            return self.prompt(key, step, own_words([without_command(_request(text))]))
        if kind == "PLANNER_RESPONSE":
            return self._response(key, step, text, calls)
        if kind == "CHECKPOINT":
            return self.summary(key, step, text)
        if source == "MODEL" or kind == "ERROR_MESSAGE":
            return self._result(record, _TIMES.sub("", text).replace("\r\n", "\n"))
        if message := _MESSAGE.search(text):
            said = text[message.end() :].partition("</SYSTEM_MESSAGE>")[0]
            if self.subagent:
                return self.prompt(key, step, own_words([said]))
            report = said.partition("most recent response:")[2]
            return self.work(WorkKind.REPORT, key, step, report) and INJECTED
        return INJECTED if source in ("SYSTEM", "USER_IMPLICIT", "USER_EXPLICIT") else NOT_TALK

    def _response(
        self, key: str, step: str, text: str, calls: list[tuple[str, Json]]
    ) -> SkipReason | None:
        outcomes = [self.finish(call_id) for call_id in self.awaited]
        notices = [string(given.get("Message")) for name, given in calls if name == "notify_user"]
        outcomes.append(self.reply(key, step, "\n\n".join([text, *notices])))
        self.awaited = [str(n) for n in range(min(len(calls), MAX_PENDING))]
        for call_id, (name, given) in zip(self.awaited, calls, strict=False):
            self.begin(call_id, key, _described(name, given, self.cwd))
        return all_skipped(*outcomes, WAITING if calls else NO_TEXT)

    def _result(self, record: Json, text: str) -> SkipReason | None:
        if not self.awaited:
            return NOT_AWAITED
        head, found, output = text.partition("Output:\n")
        call_id, output = self.awaited.pop(0), output if found else text
        exited = self.awaited_tool(call_id) == "run_command" and _EXIT_CODE.search(head, 0, 300)
        erred = (
            record.get("status") in ("ERROR", "CANCELED") or record.get("type") == "ERROR_MESSAGE"
        )
        failed = exited or erred or whole(record.get("exit_code"))
        return self.finish(call_id, output if failed else None, output)


def _request(content: str) -> str:
    content = _METADATA.sub("", content)
    return between(content, "USER_REQUEST") if "<USER_REQUEST>" in content else content


def _calls(step: Json) -> list[tuple[str, Json]]:
    return [
        (string(call.get("name")), {k: _decoded(v) for k, v in table(call.get("args")).items()})
        for call in tables(step.get("tool_calls"))
    ]


def _decoded(argument: object) -> object:
    """The shorter transcript encodes each argument as JSON a second time."""
    if type(argument) is str and argument.startswith(('"', "[{")):
        return embedded(f'{{"value": {argument}}}').get("value", argument)
    return argument


def _described(name: str, given: Json, cwd: str) -> Call:
    """The to-do list and the plan are files that the agent writes beside its transcript."""
    if name == "call_mcp_tool":
        name = f"mcp__{string(given.get('ServerName'))}__{string(given.get('ToolName'))}"
        given = embedded(given.get("Arguments"))
    call = _NAMES.describe(name, given, cwd)
    path, text = string(given.get("TargetFile")), string(given.get("CodeContent"))
    if text and "/brain/" in path and path.endswith("/task.md"):
        listed = _NAMES.describe("todowrite", {"todos": text.replace("[/]", "[~]")}, cwd)
        return call._replace(drafts=listed.drafts)
    if text and "/brain/" in path and path.endswith("/implementation_plan.md"):
        return call._replace(drafts=_NAMES.describe("createplan", {"plan": text}, cwd).drafts)
    return call


def _clues(path: str) -> Clues:
    file = Path(path)
    steps = list(map(embedded, saved_text(file).split("\n")))
    if file.parent.match(f"brain/*/{_LOGS}"):
        session, home = file.parents[2].name, file.parents[4]
    else:
        session, home = file.stem, file.parent
    opening = steps[0].get("source") == "SYSTEM" and string(steps[0].get("content"))
    sender = _MESSAGE.search(opening or "")
    parent = sender[1] if sender and sender[1] != "system" else ""
    folder = _workspace(home, parent or session, steps[0]) or next(_folders_used(steps), "")
    answered = any(step.get("source") == "MODEL" for step in steps)
    # The first call usually shows the folder, without which a prompt could not be excluded.
    return Clues(parent or session, folder, bool(parent), wait=not (folder or answered))


def _workspace(home: Path, session: str, first: Json) -> str:
    """By the CLI's history of prompts, in which a session's first has no session id yet."""
    said, at = _request(string(first.get("content"))), timestamp(first.get("created_at")) or 0
    for line in map(embedded, saved_text(home / "history.jsonl").split("\n")):
        is_near = abs((timestamp(line.get("timestamp")) or 0) - at) <= MAX_HISTORY_GAP
        if line.get("conversationId") == session or (is_near and line.get("display") == said):
            return string(line.get("workspace"))
    latest = embedded(saved_text(home / "cache" / "last_conversations.json"))
    return next((folder for folder, last in latest.items() if last == session), "")


def _folders_used(steps: list[Json]) -> Iterator[str]:
    """Where commands ran, then what was searched, then where files lie."""
    arguments = [given for step in steps for _, given in _calls(step)]
    for name in ("Cwd", "DirectoryPath", "SearchDirectory", "TargetFile", "AbsolutePath"):
        for path in (string(given.get(name)) for given in arguments):
            if path.startswith("/") and "/.gemini/" not in path:
                yield os.path.dirname(path) if name in ("TargetFile", "AbsolutePath") else path


def _has_fuller_twin(path: str) -> bool:
    return not path.endswith(_FULL) and os.path.exists(os.path.join(os.path.dirname(path), _FULL))


def _without_transcript(brain: Path) -> list[Path]:
    """Conversations that exist only in the client's own binary form."""
    stored = (
        path for form in ("pb", "db") for path in brain.parent.glob(f"conversations/*.{form}")
    )
    return [path for path in stored if not (brain / path.stem / _LOGS).is_dir()]


def _other_clients() -> dict[str, Path]:
    home = AGENTS["antigravity"].home.path()
    homes = {f"antigravity_{client}": Path(f"{home}-{client}") for client in ("cli", "ide")}
    return {name: folder / "brain" for name, folder in homes.items() if folder.is_dir()}


FORMAT = Format(
    "antigravity",
    Antigravity,
    "brain",
    (f"*/{_LOGS}/{_FULL}", f"*/{_LOGS}/transcript.jsonl"),
    _clues,
    other_roots=_other_clients,
    ignores=_has_fuller_twin,
    unreadable=_without_transcript,
)
