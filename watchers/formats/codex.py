"""Codex: `sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl`, perhaps archived or compressed.

Forks and migrations give a turn's records new ids and times, but keep its `turn_id`.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.records.times import SECOND, Millis
from claude_memory.records.work import WorkKind
from claude_memory.watchers.format import Format
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    embedded,
    prose,
    remember,
    string,
    table,
    tables,
    whole,
)
from claude_memory.watchers.machine_prompts import names_scheduler
from claude_memory.watchers.parser import (
    INJECTED,
    MAX_REWIND,
    NOT_TALK,
    REPEATED,
    WAITING,
    Parser,
    SkipReason,
    all_skipped,
)
from claude_memory.watchers.tool_calls import describe, describe_changes

_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.M)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,12})$", re.M)
_REFUSAL = re.compile(
    r"(?:apply_patch|patch|exec\w*)(?: \w+)? (?:failed|rejected)|failed (?:to|in) |aborted"
)
_EDITOR_REQUEST = re.compile(r"^## My request(?: for Codex)?:$", re.M)
_SCRIPT_TOOLS = ("exec", "wait")
"""These run JavaScript, and each call that it makes has an item of its own."""
_IMPORTED_TURN = "external-import-turn-"
_FINAL_ANSWER = "Message Type: FINAL_ANSWER"
_PROPOSED_PLAN = "held:plan"
_APPROVAL = re.compile(r"(?:please )?implement (?:the|this) plan\b", re.I)
"""What the client sends when the person accepts a plan."""
_IMPORTED = "a copy of another agent's session"
_QUESTION_TOOL = "request_user_input"


@dataclass(kw_only=True)
class Codex(Parser):
    """Parser for Codex's rollout files."""

    thread: str = ""
    parent: str = ""
    """The thread that this one was forked from."""
    opened: Millis = 0
    """When a fork was made."""
    ordinal: int = 0
    turn: str = ""
    turns: int = 0
    prompts: list[int] = field(default_factory=list)
    """The positions of the recent prompts."""
    running: dict[str, str] = field(default_factory=dict)
    """The call that started a process, by the id of the process or of a call that polls it."""
    automation: bool = False
    """A scheduler made this thread. A person may still join it."""
    timer: bool = False
    """A scheduler started this turn."""
    goal: str = ""
    """A digest of the thread's goal, which is written again as work on it goes on."""

    def recognises(self, record: Json) -> bool:
        return "type" in record and "timestamp" in record and type(record.get("payload")) is dict

    def next_position(self) -> int:
        # A sub-agent's ordinals are its own, and a rewind of its parent must not meet them.
        return 0 if self.subagent else self.ordinal

    def feed(self, record: Json) -> SkipReason | None:
        kind, payload = record.get("type"), table(record.get("payload"))
        self.ordinal = whole(record.get("ordinal")) or self.ordinal + bool(self.thread)
        if kind not in ("session_meta", "turn_context", "event_msg", "response_item", "compacted"):
            return NOT_TALK
        self.set_time(record.get("timestamp"))
        if kind == "session_meta":
            return REPEATED if self.thread else self._open(payload)
        if kind == "turn_context":
            self.cwd = string(payload.get("cwd")) or self.cwd
            self.folder = self.folder or self.cwd
            return NOT_TALK
        if payload.get("type") in ("task_started", "turn_started"):
            self._start_turn(payload)
        self.earliest = self._copied_from()
        self.replayed = self.earliest is not None or self._came_with_fork()
        if self.subagent and self._is_inherited():
            return REPEATED
        if kind == "compacted":
            text = string(payload.get("message"))
            return self.summary(self._work_key(text), "", text)
        return self._event(payload) if kind == "event_msg" else self._response(payload)

    def _open(self, meta: Json) -> SkipReason | None:
        rewound = "_" in self.session[-37:]  # it is the file's name so far: `…-<id>_<id>`
        git, source = table(meta.get("git")), meta.get("source")
        self.thread = string(meta.get("id")) or self.session
        self.parent = string(meta.get("forked_from_id"))
        self.opened = self.last_time if self.parent else 0
        self.subagent = "subagent" in table(source) or meta.get("thread_source") == "subagent"
        self.headless = source in ("exec", "mcp")
        self.sdk = string(meta.get("originator")).startswith("codex_sdk")
        self.automation = names_scheduler(meta.get("thread_source"))
        self.session = (self.subagent and string(meta.get("session_id"))) or self.thread
        self.folder = self.cwd = string(meta.get("cwd"))
        self.branch = string(git.get("branch"))
        self.origin = _CREDENTIALS.sub("", string(git.get("repository_url"))[:1000])
        base = table(meta.get("history_base"))
        if base.get("thread_id") == self.thread or (rewound and "history_mode" in meta):
            return self.rewind(whole(base.get("end_ordinal_exclusive")) or self.ordinal, self.now)
        return NOT_TALK

    def _start_turn(self, event: Json) -> None:
        self.turn = string(event.get("turn_id"))
        trigger = table(event.get("turn_attribution")).get("turn_trigger")
        self.timer = names_scheduler(trigger)
        if trigger:
            self.headless = trigger == "exec"

    def _is_inherited(self) -> bool:
        """Whether the turn began before this fork did."""
        ordered = self.parent and all(map(_TIME_ORDERED_ID.match, (self.turn, self.thread)))
        return bool(ordered) and self.turn[:13] < self.thread[:13]

    def _copied_from(self) -> Millis | None:
        """When the turn began, if it is known to be a copy of an earlier one."""
        if self._is_inherited():
            return int(self.turn[:13].replace("-", ""), 16)
        return None

    def _came_with_fork(self) -> bool:
        """Where the ids tell no time, a fork's copies are those written as it was made."""
        at_once = bool(self.opened) and self.now - self.opened < SECOND
        return at_once and not _TIME_ORDERED_ID.match(self.turn)

    def _scope(self) -> str:
        """Names the turn. Early clients gave it no id, or one that only its thread could tell."""
        if len(self.turn) >= 32:
            return self.turn
        return f"{self.parent or self.thread or self.session}:{self.turn or self.turns}"

    def _work_key(self, text: str) -> str:
        return f"{self._scope()}:{derive_id(text)}"

    def _event(self, event: Json) -> SkipReason | None:
        kind = event.get("type")
        if kind == "item_completed":
            if (turn := string(event.get("turn_id"))) and not self.turn:
                self.turn = turn
            return self._item(table(event.get("item")))
        if kind == "user_message":
            if event.get("kind") not in (None, "plain"):
                return INJECTED
            return self._user("", string(event.get("message")))
        if kind == "agent_message":
            return self._agent("", string(event.get("message")))
        if kind == "thread_goal_updated":
            return self._goal(event)
        if kind == "thread_name_updated":
            return self.title(string(event.get("thread_name")))
        if kind == "thread_rolled_back" and (count := whole(event.get("num_turns")) or 0) > 0:
            taken, self.prompts = self.prompts[-count:], self.prompts[:-count]
            return self.rewind(taken[0], self.now + 1) if taken else NOT_TALK
        if kind in ("task_complete", "turn_complete", "turn_aborted"):
            unfinished, self.running = self.running.values(), {}
            return all_skipped(*map(self.finish, unfinished), NOT_TALK)
        return NOT_TALK

    def _goal(self, event: Json) -> SkipReason | None:
        """The words after `/goal`. A goal that changes within a turn was set by the model."""
        goal = table(event.get("goal"))
        objective = string(goal.get("objective"))
        previous, self.goal = self.goal, derive_id(objective)
        if previous == self.goal or event.get("turnId") or event.get("turn_id"):
            return REPEATED
        key = f"goal:{whole(goal.get('createdAt')) or self.thread}:{self.goal}"
        return self.prompt(key, "", own_words([objective], vouched=True))

    def _item(self, item: Json) -> SkipReason | None:
        kind, item_id = item.get("type"), string(item.get("id"))
        if kind == "UserMessage":
            return self._user(item_id, prose(item.get("content")))
        if kind == "AgentMessage":
            return self._agent(item_id, prose(item.get("content")))
        if kind == "Plan":
            plan = string(item.get("text"))
            return self.call(_PROPOSED_PLAN, self._work_key(plan), "create_plan", {"plan": plan})
        if kind == "CommandExecution":
            cwd = unquote(string(item.get("cwd")).removeprefix("file://"))
            call = describe("exec_command", item, string(cwd) or self.cwd)
            output = string(item.get("aggregated_output"))
        elif kind == "FileChange":
            call = describe_changes(table(item.get("changes")), self.cwd)
            output = string(item.get("stderr")) or string(item.get("stdout"))
        elif kind == "McpToolCall":
            name = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}"
            call = describe(name, item.get("arguments"), self.cwd)
            output = string(table(item.get("error")).get("message"))
            output = output or prose(table(item.get("result")).get("content"))
        elif kind == "WebSearch":
            call, output = describe("web_search", item, self.cwd), ""
        else:
            return NOT_TALK
        if item_id not in self.pending:
            self.begin(item_id, self._scope(), call)
        failed = item.get("status") in ("failed", "declined") or whole(item.get("exit_code"))
        return self.finish(item_id, output if failed else None, output)

    def _user(self, item_id: str, text: str) -> SkipReason | None:
        if text.lstrip().startswith(("# Context from my IDE", "# Files mentioned by the user")):
            text = _EDITOR_REQUEST.split(text, maxsplit=1)[-1]
        words = own_words([text], vouched=True)
        if not self.turn:
            self.turns += 1
        if _APPROVAL.match(words.text):
            self.finish(_PROPOSED_PLAN)
        self.drop(_PROPOSED_PLAN)
        is_job = self.automation and (not self.prompts or words.text.startswith("Automation:"))
        self.prompts = [*self.prompts[1 - MAX_REWIND :], self.ordinal]
        key = self.content_key(self._scope(), "user", words.text)
        if self.turn.startswith(_IMPORTED_TURN):
            return self.disown(key, _IMPORTED)
        scheduled, self.timer = self.timer or is_job, False
        return self.prompt(key, item_id, words, scheduled=scheduled)

    def _agent(self, item_id: str, text: str) -> SkipReason | None:
        key = self.content_key(self._scope(), "agent", text.strip())
        if self.turn.startswith(_IMPORTED_TURN):
            return self.disown(key, _IMPORTED)
        return self.reply(key, item_id, text)

    def _response(self, item: Json) -> SkipReason | None:
        kind, call_id = item.get("type"), string(item.get("call_id"))
        if kind in ("function_call_output", "custom_tool_call_output"):
            output = item.get("output")
            return self._output(call_id, prose(table(output).get("content", output)))
        if kind == "agent_message" and _FINAL_ANSWER in (text := prose(item.get("content")))[:50]:
            report = text.partition("\nPayload:\n")[2]
            return self.work(WorkKind.REPORT, self._work_key(report), call_id, report)
        if kind == "local_shell_call":
            return self.call(call_id, self._scope(), "local_shell", item.get("action"))
        if kind not in ("function_call", "custom_tool_call"):
            return REPEATED if kind == "message" else NOT_TALK
        name, arguments = string(item.get("name")), embedded(item.get("arguments"))
        if name in _SCRIPT_TOOLS:
            return REPEATED
        if name == "write_stdin":
            if started_by := self.running.get(str(whole(arguments.get("session_id")))):
                remember(self.running, call_id, started_by, MAX_REWIND)
                self.add_input(started_by, string(arguments.get("chars")))
            return WAITING
        questions = tables(arguments.get("questions")) if name == _QUESTION_TOOL else []
        asked = [
            self.reply(f"{call_id}:question:{n}", call_id, string(question.get("question")))
            for n, question in enumerate(questions)
        ]
        called = self.call(call_id, self._scope(), name, arguments or item.get("input"))
        return all_skipped(*asked, called)

    def _output(self, call_id: str, output: str) -> SkipReason | None:
        call_id = self.running.pop(call_id, call_id)
        wrapped = embedded(output) if call_id in self.pending and output[:1] == "{" else {}
        if self.awaited_tool(call_id) == _QUESTION_TOOL:
            del self.pending[call_id]
            return self._answers(call_id, table(wrapped.get("answers")))
        if "metadata" in wrapped:
            failed = whole(table(wrapped["metadata"]).get("exit_code"))
            output = string(wrapped.get("output"))
            return self.finish(call_id, output if failed else None, output)
        header, _, body = output.partition("\nOutput:\n")
        if process := _RUNNING.search(header, 0, 500):
            remember(self.running, process[1], call_id, MAX_REWIND)
            return WAITING
        if code := _EXIT_CODE.search(header, 0, 500):
            return self.finish(call_id, None if code[1] == "0" else body or code[0], body)
        return self.finish(call_id, output if _REFUSAL.match(output, 0, 200) else None, output)

    def _answers(self, call_id: str, answers: Json) -> SkipReason | None:
        outcomes = []
        for n, answer in enumerate(answers.values()):
            text = prose(table(answer).get("answers")).replace("user_note: ", "")
            words = own_words([text], vouched=True)
            outcomes.append(self.prompt(f"{call_id}:answer:{n}", call_id, words))
        return all_skipped(*outcomes, NOT_TALK)


_PATTERNS = tuple(
    f"{folder}/**/*.jsonl{suffix}"
    for folder in ("sessions", "archived_sessions")
    for suffix in ("", ".zst")
)
FORMAT = Format("codex", Codex, patterns=_PATTERNS, commands=("prompts/*.md",))
