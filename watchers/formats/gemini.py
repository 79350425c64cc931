"""Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, a change log; formerly one JSON object."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Role
from claude_memory.records.text import Json
from claude_memory.records.times import SECOND, Millis
from claude_memory.watchers.formats.find_cwd import folders_named_in, saved_text
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    embedded,
    prose,
    remember,
    string,
    table,
    tables,
    texts,
)
from claude_memory.watchers.parser import (
    INJECTED,
    MAX_REWIND,
    NO_TEXT,
    NOT_TALK,
    REPEATED,
    Clues,
    Format,
    Parser,
    SkipReason,
    all_skipped,
    named_by_file,
)

_OPERATIONS = ("$set", "$patch", "$rewindTo")
_SNAPSHOT = "<state_snapshot>"
_MACHINE_OPENINGS = ("I ran the following shell command:", "System: Please continue.")
_REFERENCED_FILES = "--- Content from referenced files ---"
_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]\d*$", re.M)
_PROJECT_HASH = re.compile(r'"projectHash":\s*"([0-9a-f]{64})"')
_MAX_COPY_GAP = 25
"""Milliseconds. Records this close together were not waited for by a person or a model."""


@dataclass(kw_only=True)
class Gemini(Parser):
    """Parser for Gemini CLI's chat logs."""

    prompts: dict[str, int] = field(default_factory=dict)
    """The positions of the recent prompts, by id."""
    given: dict[str, bool] = field(default_factory=dict)
    """What the latest reply gave so far. It is written again as its tool calls progress."""
    replying: str = ""
    compressed_at: Millis = 0
    """While not zero, the records are copies that `/compress` made, under new ids."""

    def recognises(self, record: Json) -> bool:
        if "projectHash" in record or any(name in record for name in _OPERATIONS):
            return True
        return record.get("type") in ("user", "gemini") and {"id", "content"} <= record.keys()

    def feed(self, record: Json) -> SkipReason | None:
        if "projectHash" in record or "messages" in record:
            return self._header(record)
        if "$patch" in record:
            self.compressed_at = 0
            self._mark_copies()
        elif "$rewindTo" in record:
            position = self.prompts.get(string(record["$rewindTo"]))
            if position is not None:
                return self.rewind(position, self.now + 1)
        elif "$set" in record:
            return self.title(string(table(record["$set"]).get("summary")))
        else:
            return self._message(record)
        return NOT_TALK

    def _mark_copies(self) -> None:
        """`/chat resume` and `/restore` write old turns again in one burst, then a `$patch`."""
        burst, following = [], self.now
        for entry in reversed(self.entries):
            if entry.time_guessed or abs(following - entry.at) > _MAX_COPY_GAP:
                break
            burst.append(entry)
            following = entry.at
        if len({entry.role is Role.USER for entry in burst if not entry.work}) > 1:
            for entry in burst:
                entry.earliest = 0

    def _header(self, header: Json) -> SkipReason | None:
        if not self.subagent:  # or else its folder has named the parent's session
            self.session = string(header.get("sessionId")) or self.session
        self.subagent |= header.get("kind") == "subagent"
        outcomes = [self._message(message) for message in tables(header.get("messages"))]
        return all_skipped(*outcomes, self.title(string(header.get("summary"))))

    def _message(self, message: Json) -> SkipReason | None:
        kind = message.get("type")
        if kind not in ("user", "gemini"):
            return NOT_TALK
        self.set_time(message.get("timestamp"))
        if self.compressed_at and self.now - self.compressed_at < SECOND:
            return REPEATED
        self.compressed_at = 0
        key = string(message.get("id")) or derive_id(
            self.session, self.last_time or self.position, prose(message.get("content"))
        )
        return self._user(key, message) if kind == "user" else self._model(key, message)

    def _user(self, key: str, message: Json) -> SkipReason | None:
        parts = texts(message.get("displayContent") or message.get("content"))
        text = "\n".join(parts).lstrip()
        if text.startswith((_SNAPSHOT, "<scratchpad>")) and _SNAPSHOT in text:
            self.compressed_at = self.now
            return self.summary(f"{self.session}:{derive_id(text)}", key, text)
        if any("functionResponse" in part for part in tables(message.get("content"))):
            return REPEATED
        if text.startswith(_MACHINE_OPENINGS):
            return INJECTED
        if key in self.prompts:
            return REPEATED
        remember(self.prompts, key, max(self.position + 1, self.last_time), MAX_REWIND)
        return self.prompt(key, key, own_words([text.partition(_REFERENCED_FILES)[0]]))

    def _model(self, key: str, message: Json) -> SkipReason | None:
        if key != self.replying:
            self.replying, self.given = key, {}
        outcomes = []
        if (text := prose(message.get("content"))) and self._is_new("text"):
            outcomes.append(self.reply(key, key, text))
        for call in tables(message.get("toolCalls")):
            call_id = string(call.get("id"))
            if call.get("status") in ("success", "error", "cancelled") and self._is_new(call_id):
                self.call(call_id, key, string(call.get("name")), call.get("args"))
                outcomes.append(self.finish(call_id, _failure(call), _output(call)))
        return all_skipped(*outcomes, REPEATED if text else NO_TEXT)

    def _is_new(self, part: str) -> bool:
        known = part in self.given
        remember(self.given, part, True, MAX_REWIND)
        return not known


def _output(call: Json) -> str:
    results = tables(call.get("result")) or [{}]
    response = table(table(results[0].get("functionResponse")).get("response"))
    return string(response.get("error")) or string(response.get("output"))


def _failure(call: Json) -> str | None:
    """A command that exits with an error still has the status `success`."""
    output = _output(call)
    exited = call.get("name") == "run_shell_command" and _EXIT_CODE.search(output[-500:])
    if exited or call.get("status") != "success":
        return output.replace("Output: ", "", 1)
    return None


def _clues(path: str) -> Clues:
    file = Path(path)
    subagent = file.parent.parent.name == "chats"
    session = file.parent.name if subagent else named_by_file(path).session
    project = file.parent.parent.parent if subagent else file.parent.parent
    return Clues(
        session, saved_text(project / ".project_root").strip() or _search(file, project), subagent
    )


def _search(file: Path, project: Path) -> str:
    """The project's path. A transcript has only its hash, against which guesses are checked."""
    known = table(embedded(saved_text(project.parent.parent / "projects.json")).get("projects"))
    for folder, name in known.items():
        if name == project.name:
            return folder
    if wanted := _PROJECT_HASH.search(saved_text(file)):
        for guess in (*map(string, known), *folders_named_in(file)):
            if hashlib.sha256(guess.encode()).hexdigest() == wanted[1]:
                return guess
    return ""


FORMAT = Format(
    "gemini", Gemini, "tmp", ("*/chats/**/*.jsonl", "*/chats/**/*.json"), _clues, documents=True
)
