"""Claude Code: `projects/<slug>/<session>.jsonl`, with sub-agents in files of their own."""

import re
from dataclasses import dataclass, field

from claude_memory.records.ids import derive_id
from claude_memory.records.messages import REJECTED, Role, Tool, ToolKind
from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.records.transcripts import Arguments
from claude_memory.records.work import WorkKind
from claude_memory.watchers.format import Format
from claude_memory.watchers.injected import OwnWords, own_words
from claude_memory.watchers.json_values import (
    embedded,
    items,
    prose,
    remember,
    string,
    table,
    texts,
    timestamp,
)
from claude_memory.watchers.machine_prompts import names_scheduler
from claude_memory.watchers.parser import (
    INJECTED,
    MAX_PENDING,
    NO_TEXT,
    NOT_TALK,
    REPEATED,
    WAITING,
    Parser,
    SkipReason,
    all_skipped,
)
from claude_memory.watchers.work.results import between

_WORKTREES = "/.claude/worktrees/"
_QUEUED = "queued:"
_MAX_QUEUED = 20
_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_COMMAND_NAME = re.compile(
    r"(?:<command-message>[^<]*</command-message>\s*)?<command-name>([^<]+)<"
)
_MIN_REQUEST_WORDS = 4
"""Fewer words after a command are its operands, as in `/review 167`, and say nothing alone."""
_REJECTION = "The user doesn't want to proceed with this tool use."
_FEEDBACK = re.compile(r"the user said:\s(.*?)(?:\n\nNote: The user's next message|\Z)", re.S)
_MACHINE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")
_PLAIN_FIELD = rb'"\w+":(?:"[^"\\]*(?:\\.[^"\\]*)*"|\w+)'
_PROGRESS_START = re.compile(rb'\{(?:%b,)*?"type":"progress",' % _PLAIN_FIELD)
_PROGRESS_END = re.compile(rb',"parentToolUseID":"[\w-]*"(?:,%b)*\}\r?\n' % _PLAIN_FIELD)
"""No other record ends so. A line with a cut one may end with the next, which must be read."""
_EDGE = 1000


@dataclass(kw_only=True)
class ClaudeCode(Parser):
    """Parser for Claude Code's transcripts."""

    chained: bool = False
    """Some record has named a parent, so naming none means starting from the top."""
    marks_prompts: bool = False
    """This client says who wrote a prompt, and gives each queued one a record."""
    from_queue: dict[str, bool] = field(default_factory=dict)
    """Digests of the prompts that were taken from the queue. A record of one is a copy."""
    queued_at: dict[str, Millis] = field(default_factory=dict)
    """When each undelivered prompt was typed, by digest. Its record has only a later time."""
    record_may_follow: bool = False
    renamed: bool = False

    def recognises(self, record: Json) -> bool:
        if "provenance" in record or "parts" in table(record.get("message")):
            return False  # Qwen Code's records are otherwise alike.
        placed = "sessionId" in record or "parentUuid" in record or {"uuid", "cwd"} <= record.keys()
        return placed and "type" in record and type(record.get("message", {})) is dict

    def is_ballast(self, line: bytes) -> bool:
        """`progress` records, which can be 40% of a file. The first may name its folder."""
        if not self.folder or line.find(b'"type":"progress"', 0, _EDGE) < 0:
            return False
        end = line.find(b',"parentToolUseID"', -_EDGE)
        starts_so = _PROGRESS_START.match(line, 0, _EDGE)
        return bool(starts_so and end > 0 and _PROGRESS_END.fullmatch(line, end))

    def feed(self, record: Json) -> SkipReason | None:
        kind = record.get("type")
        if kind == "assistant":
            return self._assistant(record)
        if kind == "user":
            return self._user(record)
        if not self.folder or kind in ("ai-title", "custom-title"):
            self._locate(record)
        if kind == "attachment":
            return self._attachment(record)
        if kind == "queue-operation":
            self._note_queue_time(record)
            return NOT_TALK if self.marks_prompts else self._queue(record)
        if kind == "pr-link":
            return self.linked_pull_request(string(record.get("prUrl")))
        if kind == "custom-title":
            self.renamed = True
            return self.title(string(record.get("customTitle")))
        if kind == "ai-title" and not self.renamed:
            return self.title(string(record.get("aiTitle")))
        return REPEATED if kind in ("api-request-blob", "progress") else NOT_TALK

    def _locate(self, record: Json) -> None:
        if (session := record.get("sessionId")) != self.session:
            self.session = string(session) or self.session
        if (cwd := record.get("cwd")) != self.cwd:
            self.cwd = string(cwd) or self.cwd
            # The client deletes the worktrees that it makes, so their path names no repository.
            self.folder = self.folder or self.cwd.partition(_WORKTREES)[0]
        if (branch := record.get("gitBranch", self.branch)) != self.branch:
            self.branch = string(branch)

    def _enter(self, record: Json) -> str:
        """Move on to a record that may give entries. Returns its id."""
        self._locate(record)
        self.set_time(record.get("timestamp"))
        self.subagent = record.get("isSidechain") is True
        self.replayed = "forkedFrom" in record
        self.earliest = None
        return string(record.get("uuid")) or derive_id(
            self.session, self.last_time or self.position, prose(_content(record))
        )

    def _assistant(self, record: Json) -> SkipReason | None:
        message = table(record.get("message"))
        if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            return INJECTED
        uuid, content = self._enter(record), message.get("content")
        self.record_may_follow = False
        self.chained = self.chained or bool(record.get("parentUuid"))
        blocks = items(content)
        outcomes: list[SkipReason | None] = [NO_TEXT]
        if len(blocks) != 1 or table(blocks[0]).get("type") != "tool_use":
            outcomes.append(self.reply(uuid, uuid, prose(content)))
        for block in blocks:
            if type(block) is dict and block.get("type") == "tool_use":
                name = string(block.get("name"))
                outcomes.append(self.call(string(block.get("id")), uuid, name, block.get("input")))
        return all_skipped(*outcomes)

    def _user(self, record: Json) -> SkipReason | None:
        content = _content(record)
        results = [
            self._result(record, block)
            for block in items(content)
            if type(block) is dict and block.get("type") == "tool_result"
        ]
        if results:
            return all_skipped(*results)
        if record.get("isCompactSummary"):
            uuid = self._enter(record)
            return self.summary(uuid, uuid, prose(content))
        outcome = self._prompt(record, content)
        if outcome is INJECTED:
            outcome = self._notice(record, content)
        if plan := string(record.get("planContent")):  # It was approved in the session before.
            uuid = self._enter(record)
            return self.work(WorkKind.PLAN, uuid, uuid, plan)
        return outcome

    def _notice(self, record: Json, content: object) -> SkipReason | None:
        """A sub-agent that ran in the background reports in a notice."""
        text = prose(content)
        if not text.startswith("<task-notification>") or not (report := between(text, "result")):
            return INJECTED
        uuid = self._enter(record)
        return self.work(WorkKind.REPORT, uuid, uuid, report)

    def _prompt(self, record: Json, content: object) -> SkipReason | None:
        origin, written_by = table(record.get("origin")).get("kind"), record.get("promptSource")
        self.marks_prompts = self.marks_prompts or written_by is not None
        if names_scheduler(origin) or names_scheduler(written_by):
            uuid, words = self._enter(record), own_words(texts(content), vouched=True)
            return self.prompt(uuid, uuid, words, scheduled=True)
        if origin not in (None, "human") or written_by == "system":
            return INJECTED
        if any(map(record.get, _MACHINE_FLAGS)):
            return INJECTED
        uuid = self._enter(record)
        if not self.subagent:
            entrypoint = string(record.get("entrypoint")) or string(written_by)
            self.headless = origin is None and entrypoint.startswith("sdk")
            self.sdk = self.headless and entrypoint not in ("sdk", "sdk-cli")  # Those mean `-p`.
        words = own_words(texts(content), vouched=origin == "human" or written_by == "typed")
        if not words.text:
            return self.disown(uuid)
        queued_at = self._pop_queue_time(content)
        if not self.marks_prompts and self._take_from_queue(words):
            return REPEATED
        self.earliest = queued_at
        command = _COMMAND_NAME.match(prose(content))
        if command and words.text.isascii() and len(words.text.split()) < _MIN_REQUEST_WORDS:
            return self._command(uuid, command[1], words.text)
        outcome = self.prompt(uuid, uuid, words)
        if not self.subagent and "parentUuid" in record:
            parent = string(record["parentUuid"])
            if not parent and not self.chained:
                self.branches.clear()
            return all_skipped(self.branch_off(parent, uuid), outcome)
        return outcome

    def _command(self, uuid: str, name: str, operands: str) -> SkipReason | None:
        """Keep a slash command as a call, with its name."""
        self.scheduled = ""
        entry = self.entry(Role.TOOL, f"{uuid}:command", uuid, "")
        entry.tool = Tool(name, ToolKind.OTHER, operands)
        entry.arguments = Arguments(texts=(operands,))
        self.entries.append(entry)
        return None

    def _result(self, record: Json, result: Json) -> SkipReason | None:
        call_id = string(result.get("tool_use_id"))
        output = ""
        if self.awaits_output(call_id):
            self._enter(record)
        if self.awaits_output(call_id) or self.awaits_clues(call_id):
            output = prose(result.get("content"))
        if result.get("is_error") is not True:
            outcome = table(record.get("toolUseResult"))
            if "answers" in outcome and self.awaited_tool(call_id) in ("AskUserQuestion", ""):
                self.drop(call_id)
                return self._answers(self._enter(record), table(outcome["answers"]))
            why, feedback = self.finish(call_id, output=output), record.get("userFeedback")
        elif (output := prose(result.get("content"))).startswith(_REJECTION):
            said = _FEEDBACK.search(output)
            why = self.finish(call_id, REJECTED)
            feedback = record.get("userFeedback") or (said and said[1])
        else:
            feedback = record.get("userFeedback")
            why = self.finish(call_id, REJECTED if feedback else output)
        if feedback:
            uuid = self._enter(record)
            why = all_skipped(
                self.prompt(uuid, uuid, own_words(texts(feedback), vouched=True)), why
            )
        return why

    def _answers(self, uuid: str, answers: Json) -> SkipReason | None:
        outcomes = [
            self.answered(f"{uuid}:{n}", uuid, string(question), ", ".join(texts(answer)))
            for n, (question, answer) in enumerate(answers.items())
        ]
        return all_skipped(*outcomes, NO_TEXT)

    def _attachment(self, record: Json) -> SkipReason | None:
        attachment = table(record.get("attachment"))
        origin = table(attachment.get("origin")).get("kind")
        if attachment.get("type") != "queued_command" or attachment.get("isMeta"):
            return INJECTED
        if origin not in (None, "human") or attachment.get("commandMode") not in (None, "prompt"):
            return self._notice(record, attachment.get("prompt"))
        uuid = self._enter(record)
        words = own_words(texts(attachment.get("prompt")), vouched=origin == "human")
        self.earliest = self._pop_queue_time(attachment.get("prompt"))
        digest = derive_id(words.text)
        self.pending.pop(_QUEUED + digest, None)
        if self.from_queue.pop(digest, False):
            return REPEATED
        return self.prompt(string(attachment.get("source_uuid")) or uuid, uuid, words)

    def _note_queue_time(self, record: Json) -> None:
        operation, text = record.get("operation"), prose(record.get("content")).strip()
        if operation == "popAll":
            self.queued_at.clear()
        elif operation == "enqueue" and own_words([text]).text:
            digest = derive_id(text)
            if at := self.queued_at.get(digest) or timestamp(record.get("timestamp")):
                remember(self.queued_at, digest, at, _MAX_QUEUED)

    def _pop_queue_time(self, content: object) -> Millis | None:
        """When a prompt was queued, if it was. Several can be delivered as its blocks or lines."""
        if not self.queued_at:
            return None
        text = prose(content)
        pieces = {text, *texts(content), *text.splitlines()}
        times = [self.queued_at.pop(derive_id(piece.strip()), 0) for piece in pieces]
        return min((at for at in times if 0 < at <= self.now), default=None)

    def _queue(self, record: Json) -> SkipReason | None:
        """Old clients give a prompt that is typed during a turn no record but these.

        `remove` means that it joined the running turn, `dequeue` that it starts the next one, as
        a user record, and `popAll` that it went back to the editor.
        """
        operation, content = record.get("operation"), prose(record.get("content"))
        if operation == "enqueue":
            return self._enqueue(record, content)
        waiting = self._waiting()
        if operation == "remove" and "reason" not in record:
            named = _QUEUED + derive_id(own_words([content]).text)
            return self._release([named] if content else waiting[:1])
        self.record_may_follow = operation == "dequeue"
        for key in waiting if operation == "popAll" else waiting[:1]:
            del self.pending[key]
        return NOT_TALK

    def _enqueue(self, record: Json, content: str) -> SkipReason | None:
        words = own_words([content])
        if not words.text or _COMMAND.match(words.text) or "task_id" in embedded(content):
            return INJECTED
        self._enter(record)
        digest = derive_id(words.text)
        released = self._release([_QUEUED + digest])
        entry = self.entry(Role.USER, f"{_QUEUED}{self.last_time}:{digest}", "", words.text)
        entry.pasted = words.pasted
        remember(self.pending, _QUEUED + digest, entry, MAX_PENDING)
        return all_skipped(released, WAITING)

    def _take_from_queue(self, words: OwnWords) -> bool:
        """Returns whether a new prompt is a copy. One typed afresh ends the wait of the rest."""
        digest = derive_id(words.text)
        given = self.record_may_follow and self.from_queue.pop(digest, False)
        self.pending.pop(_QUEUED + digest, None)
        if not self.record_may_follow:
            self._release(self._waiting())
        self.record_may_follow = False
        return given

    def _waiting(self) -> list[str]:
        return [key for key in self.pending if key.startswith(_QUEUED)]

    def _release(self, keys: list[str]) -> SkipReason | None:
        """Turn these queued prompts into entries."""
        queued = [key for key in keys if key in self.pending]
        for key in queued:
            self.finish(key)
            self.record_may_follow = True
            remember(self.from_queue, key.removeprefix(_QUEUED), True, _MAX_QUEUED)
        return None if queued else NOT_TALK


def _content(record: Json) -> object:
    return table(record.get("message")).get("content")


FORMAT = Format(
    "claude_code", ClaudeCode, "projects", ("*.jsonl", "*/*.jsonl", "*/*/subagents/**/*.jsonl")
)
