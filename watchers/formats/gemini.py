"""Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, a change log; formerly one JSON object."""

import hashlib
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from claude_memory.agents import Folder
from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.records.times import SECOND, Millis
from claude_memory.watchers.format import Clues, Format, named_by_file
from claude_memory.watchers.formats.find_cwd import folders_named_in, saved_text
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    embedded,
    prose,
    remember,
    string,
    table,
    tables,
    timestamp,
)
from claude_memory.watchers.parser import (
    MAX_REWIND,
    NO_TEXT,
    NOT_TALK,
    REPEATED,
    Parser,
    SkipReason,
    all_skipped,
)

_OPERATIONS = ("$set", "$patch", "$rewindTo")
_SNAPSHOT = "<state_snapshot>"
_STEERING = ("User steering update:", "User hints:")
_REFERENCED_FILES = "--- Content from referenced files ---"
_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]\d*$", re.M)
_PROJECT_HASH = re.compile(r'"projectHash":\s*"([0-9a-f]{64})"')
_MAX_COPY_GAP = 25
"""Milliseconds. Records this close together were not waited for by a person or a model."""
_MAX_BURST = 2000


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
    versions: dict[str, str] = field(default_factory=dict)
    """Digests of the recent messages' texts, by id."""
    burst: dict[str, bool] = field(default_factory=dict)
    """The latest messages that were written at once, each with whether it is a prompt."""
    last_prompt: str = ""
    """A digest of its words."""
    unanswered: str = ""
    """The id of the last prompt, until the model has finished its reply."""

    def recognises(self, record: Json) -> bool:
        if "projectHash" in record or any(name in record for name in _OPERATIONS):
            return True
        return record.get("type") in ("user", "gemini") and {"id", "content"} <= record.keys()

    def feed(self, record: Json) -> SkipReason | None:
        if "projectHash" in record or "messages" in record:
            return self._header(record)
        if "$patch" in record:
            self.compressed_at = 0
            self._drop_copies()
            return NOT_TALK
        if "$rewindTo" in record:
            return self._rewind(string(record["$rewindTo"]))
        if "$set" in record:
            changes = table(record["$set"])
            outcomes = self._history(tables(changes.get("messages")))
            return all_skipped(*outcomes, self.title(string(changes.get("summary"))))
        return self._message(record)

    def _rewind(self, key: str) -> SkipReason | None:
        """The client also rolls back a turn that was interrupted or failed. That prompt stands."""
        if key not in self.prompts:
            return NOT_TALK
        if key == self.unanswered:
            return "an interrupted turn, whose prompt still counts"
        return self.rewind(self.prompts[key], self.now + 1)

    def _history(self, messages: list[Json]) -> list[SkipReason | None]:
        """The whole conversation, written again. Only some of it is new."""
        outcomes = []
        for message in messages:
            if abs((timestamp(message.get("timestamp")) or 0) - self.now) > _MAX_COPY_GAP:
                self._drop_copies()
            is_known = string(message.get("id")) in self.prompts
            outcomes.append(REPEATED if is_known else self._message(message))
        if messages:
            self._drop_copies()
            self.compressed_at = 0
        return outcomes

    def _drop_copies(self) -> None:
        """`/chat resume` and `/restore` write old turns again in one burst, under new ids."""
        if len(set(self.burst.values())) > 1:
            self.entries[:] = [e for e in self.entries if e.source_id not in self.burst or e.work]
            for key in self.burst:
                self.disown(key)
        self.burst = {}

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
        before = self.now
        self.set_time(message.get("timestamp"))
        if self.time_guessed or abs(self.now - before) > _MAX_COPY_GAP:
            self.burst = {}
        if self.compressed_at and self.now - self.compressed_at < SECOND:
            return REPEATED
        self.compressed_at = 0
        key = string(message.get("id")) or derive_id(
            self.session, self.last_time or self.position, prose(message.get("content"))
        )
        return self._user(key, message) if kind == "user" else self._model(key, message)

    def _user(self, key: str, message: Json) -> SkipReason | None:
        sent, shown = prose(message.get("content")).lstrip(), prose(message.get("displayContent"))
        text = shown.lstrip() or sent
        if text.startswith((_SNAPSHOT, "<scratchpad>")) and _SNAPSHOT in text:
            self.compressed_at = self.now
            return self.summary(f"{self.session}:{derive_id(text)}", key, text)
        is_result = any("functionResponse" in part for part in tables(message.get("content")))
        if is_result and not text.startswith(_STEERING):
            return REPEATED
        words = own_words([text.partition(_REFERENCED_FILES)[0]])
        if key in self.prompts:
            if not (self._is_new_version(key, words.text) and words.text):
                return REPEATED
            return self._revise(self.prompt(key, key, words))
        self._is_new_version(key, words.text)
        # The client continues a turn with text of its own, under the prompt's `displayContent`.
        if shown and words.text not in sent and derive_id(words.text) == self.last_prompt:
            return self.disown(key)
        remember(self.prompts, key, max(self.position + 1, self.last_time), MAX_REWIND)
        if (outcome := self.prompt(key, key, words)) is None:
            self.unanswered, self.last_prompt = key, derive_id(words.text)
            remember(self.burst, key, True, _MAX_BURST)
        return outcome

    def _model(self, key: str, message: Json) -> SkipReason | None:
        if key != self.replying:
            self.replying, self.given = key, {}
        outcomes, text = [], prose(message.get("content"))
        if key not in self.versions:
            remember(self.burst, key, False, _MAX_BURST)
        if self._is_new_version(key, text) and text:
            outcomes.append(self._revise(self.reply(key, key, text)))
        if message.get("toolCalls"):
            self.unanswered = next(reversed(self.prompts), "")
        elif text:
            self.unanswered = ""
        for call in tables(message.get("toolCalls")):
            call_id = string(call.get("id"))
            if call.get("status") in ("success", "error", "cancelled") and self._is_new(call_id):
                self.call(call_id, key, string(call.get("name")), call.get("args"))
                outcomes.append(self.finish(call_id, _failure(call), _output(call)))
        return all_skipped(*outcomes, REPEATED if text else NO_TEXT)

    def _is_new_version(self, key: str, text: str) -> bool:
        known, digest = self.versions.get(key), derive_id(text)
        remember(self.versions, key, digest, 2 * MAX_REWIND)
        return known != digest

    def _revise(self, outcome: SkipReason | None) -> SkipReason | None:
        """Have the entry that was just added take the place of an earlier version."""
        if outcome is None:
            self.entries[-1].revised = True
        return outcome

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


def _sandbox_folder() -> dict[str, Path]:
    """Where the chats go under macOS's Seatbelt sandbox."""
    folder = Path(Folder("~", "GEMINI_CLI_HOME", ".cache/.gemini/tmp").path())
    return {"gemini_sandbox": folder} if sys.platform == "darwin" or folder.is_dir() else {}


FORMAT = Format(
    "gemini",
    Gemini,
    "tmp",
    ("*/chats/**/*.jsonl", "*/chats/**/*.json"),
    _clues,
    documents=True,
    commands=("commands/**/*.toml",),
    other_roots=_sandbox_folder,
)
