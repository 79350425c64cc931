"""The base class of every transcript parser."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TypeAlias

import orjson

from claude_memory.log import describe_bug
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Rewind, Role, Title, Tool, ToolKind, Via
from claude_memory.records.text import Json
from claude_memory.records.times import DAY, MINUTE, SECOND, Millis
from claude_memory.records.transcripts import Arguments, Entry, Failure, Intent, Stage
from claude_memory.records.work import Work, WorkKind
from claude_memory.watchers.error_excerpts import failure_excerpt, shorten
from claude_memory.watchers.injected import OwnWords, own_words, without_memory
from claude_memory.watchers.json_values import remember, timestamp
from claude_memory.watchers.machine_prompts import Template, is_scheduled, typed_in_template
from claude_memory.watchers.repository_clues import Shows, clues_in, expected_output
from claude_memory.watchers.tool_calls import Call, describe
from claude_memory.watchers.work import results
from claude_memory.watchers.work.tracker import WorkTracker

MAX_PENDING = 200
MAX_DRAFTS = 100
"""Of one tool call."""
MAX_REWIND = 100
"""How many prompts back a rewind can reach."""
MAX_TITLE = 300
MIN_CONVERSATION = MINUTE
"""Prompts through an SDK that span this long are taken for a person's."""

SkipReason: TypeAlias = str
"""Why a record gave no entry, rewind or title. `sources test` shows it to the user."""

INJECTED = "text that the client put there"
NO_TEXT = "no text, only thinking or images"
NOT_TALK = "not part of the conversation"
REPEATED = "repeats another record"
WAITING = "kept until its outcome is known"
NOT_AWAITED = "the result of a call that is not awaited"

_LABELS = frozenset(("type", "role", "kind", "speaker", "author", "sender"))
_USER_LABEL = re.compile(r"(?:user|human)(?:[._-]?(?:message|msg|prompt|turn|text)\w*)?", re.I)
_WITH_SECONDS = re.compile(r"[T ]\d\d:?\d\d:?\d\d")
_DATE_ALONE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(kw_only=True)
class Parser:
    """Turns one file's records into entries, rewinds and titles, with no disk and no clock.

    A subclass implements `recognises` and `feed`. In `feed` it calls `set_time`, and returns the
    result of `prompt`, `reply`, `call`, `finish`, `summary`, `rewind` or `title`. Commits, plans
    and other work are recognised in the calls, provided that `finish` is given their output.

    The dataclass fields are the parser's state. They are stored with the cursor as JSON, so they
    must stay bounded and never hold transcript text, and their names are a stored format.
    """

    session: str = ""
    folder: str = ""
    cwd: str = ""
    branch: str = ""
    origin: str = ""
    subagent: bool = False
    headless: bool = False
    last_time: Millis = 0
    position: int = 0
    scope: str = ""
    said: dict[str, int] = field(default_factory=dict)
    """How often each thing was said within `scope`, by digest."""
    branches: dict[str, tuple[str, int]] = field(default_factory=dict)
    """For the parent of each recent prompt: that prompt and its position."""
    timeless_digest: str = ""
    """Of all entries so far, for as long as the file has given no time."""
    hashes: dict[str, str] = field(default_factory=dict)
    """Of recent commits, for `WorkTracker`."""
    scheduled: str = ""
    """The session whose current turn a scheduler started, if any."""
    sdk: bool = False
    """The headless prompts come through an SDK, which scripts and editors both use."""
    sdk_prompts: dict[str, tuple[Millis, str]] = field(default_factory=dict)
    """The time and digest of each such prompt, by key, until the session is `attended`."""
    attended: bool = False
    """A person has turned out to be behind the SDK."""
    unused_records: int = 0
    """Records of no known use since the last output. Many mean that the format has changed."""
    missed_prompts: int = 0
    """Such records that look like a prompt, since the last prompt."""

    foreign_pull_request: bool = False
    """A command has dealt with a pull request that may be another repository's."""

    def __post_init__(self) -> None:
        self.entries: list[Entry] = []
        self.rewinds: list[Rewind] = []
        self.titles: list[Title] = []
        self.failures: list[Failure] = []
        self.authors: dict[str, Via] = {}
        """Corrections for entries that may be stored already, by key."""
        self.templates: Sequence[Template] = ()
        """Of the commands that the user has saved."""
        self.pending: dict[str, Entry] = {}
        self.file_time: Millis = 0
        self.time_guessed = True
        self.replayed = False
        self.earliest: Millis | None = None
        """While the records are copies under new times: how early they may have been said."""
        self._time_unit: Millis = 1
        self._undated: list[Entry] = []

    def recognises(self, record: Json) -> bool:
        """Whether this is a whole record of this format, and no part of one or of another."""
        raise NotImplementedError

    def feed(self, record: Json) -> SkipReason | None:
        """Parse the next record. Returns None if it gave output, else why it was skipped."""
        raise NotImplementedError

    def is_ballast(self, line: bytes) -> bool:
        """Whether a line is surely one whole record that `feed` would do nothing with."""
        return False

    def try_feed(self, record: Json) -> SkipReason | None:
        """Like `feed`, but a bug costs this record alone, and is noted in `failures`."""
        try:
            outcome = self.feed(record)
        except Exception as error:
            self.failures.append(Failure(Stage.PARSE, cause := describe_bug(error)))
            return f"a bug: {cause}"
        if outcome is None or outcome is WAITING:
            self.unused_records = 0
        elif outcome is NOT_TALK and not self.pending:
            self.unused_records += 1
        if outcome is NOT_TALK and not self.subagent and _looks_like_prompt(record):
            self.missed_prompts += 1
        return outcome

    def take(self) -> tuple[list[Entry], list[Rewind], list[Title]]:
        """Return and clear the output that has gathered since the last call."""
        given = self.entries, self.rewinds, self.titles
        self.entries, self.rewinds, self.titles, self._undated = [], [], [], []
        return given

    def notes(self) -> Json:
        """A copy of the parser's state, to store with the cursor."""
        values = {note.name: value for note in fields(self) if (value := vars(self)[note.name])}
        copy: Json = orjson.loads(orjson.dumps(values))
        return copy

    @property
    def now(self) -> Millis:
        return self.last_time or self.file_time

    def set_time(self, value: object) -> None:
        """Set the time of the entries that follow. Without a valid one, theirs is a guess."""
        at = timestamp(value)
        self.time_guessed = at is None
        self.last_time = at or self.last_time
        if at:
            self._time_unit = 1 if at % SECOND else _unit_of(value)
            while self._undated:  # They were said before this record was.
                entry = self._undated.pop()
                entry.latest = max(entry.at, min(entry.period[1], at + self._time_unit - 1))

    def next_position(self) -> int:
        """The next entry's position. It follows the clock, so sub-agents' files interleave."""
        self.position = self.last_time if self.last_time > self.position else self.position + 1
        return self.position

    def content_key(self, scope: str, *content: object) -> str:
        """A key for a turn whose record has no lasting id. `scope` is its turn, or its time."""
        if scope != self.scope:
            self.scope, self.said = scope, {}
        digest = derive_id(*content)
        remember(self.said, digest, count := self.said.get(digest, 0) + 1, MAX_REWIND)
        return f"{scope}:{digest}:{count}"

    def entry(self, role: Role, key: str, source_id: str, text: str) -> Entry:
        """Build an entry from the current session, folder and time. It is not added yet."""
        entry = Entry(
            key=key,
            source_id=source_id or key,
            session_id=self.session,
            folder=self.folder,
            role=role,
            at=self.last_time or self.file_time,
            text=text,
            cwd=self.cwd if self.cwd != self.folder else "",
            origin=self.origin or None,
            branch=self.branch or None,
            via=self._via(),
            position=self.next_position(),
            replayed=self.replayed,
            time_guessed=self.time_guessed,
            earliest=self.earliest,
        )
        if not self.last_time:
            entry.copy_key = self.timeless_digest = derive_id(self.timeless_digest, role, text)
        if self.time_guessed:
            entry.latest = max(entry.at, self.file_time)
            self._undated.append(entry)
        elif self._time_unit > 1:
            entry.latest = max(entry.at, min(entry.at + self._time_unit - 1, self.file_time))
        return entry

    def _via(self) -> Via:
        if self.subagent:
            return Via.SUBAGENT
        if self.scheduled and self.scheduled == self.session:
            return Via.AUTOMATED
        return Via.HEADLESS if self.headless and not self.attended else Via.DIRECT

    def prompt(
        self, key: str, source_id: str, words: OwnWords, *, scheduled: bool = False
    ) -> SkipReason | None:
        """Add what stands in the user's seat, under its true author.

        A sub-agent's or a scheduler's prompt counts as an assistant's text. Of a template, only
        the words that the person put in are kept.
        """
        if not words.text:
            return self.disown(key)
        WorkTracker(self.pending, self.hashes).end_turn()
        scheduled = scheduled or is_scheduled(words.text)
        if not self.subagent:
            self.missed_prompts = 0
            if scheduled or self.scheduled == self.session:
                self.scheduled = self.session if scheduled else ""
        by_person = not (self.subagent or scheduled)
        entry = self.entry(Role.USER if by_person else Role.ASSISTANT, key, source_id, words.text)
        entry.pasted = words.pasted
        if by_person and (typed := typed_in_template(words.text, self.templates)) is not None:
            self.disown(key)
            entry.key, (entry.text, entry.pasted) = f"{key}:typed", own_words([typed], vouched=True)
            if not entry.text:
                return INJECTED
        if self.sdk and entry.via is Via.HEADLESS:
            self._note_sdk_prompt(entry)
        self.entries.append(entry)
        return None

    def _note_sdk_prompt(self, entry: Entry) -> None:
        """A script sends one prompt, a quick series, or the same one again. A person converses."""
        digest, earlier = derive_id(entry.text), self.sdk_prompts.values()
        if any(entry.at - at >= MIN_CONVERSATION for at, _ in earlier) and not any(
            digest == other for _, other in earlier
        ):
            self.authors |= dict.fromkeys(self.sdk_prompts, Via.DIRECT)
            self.attended, self.sdk_prompts, entry.via = True, {}, Via.DIRECT
        else:
            remember(self.sdk_prompts, entry.key, (entry.at, digest), MAX_REWIND)

    def disown(self, key: str, why: SkipReason = INJECTED) -> SkipReason:
        """Skip a machine's text or copy. If it is stored already, its author is corrected."""
        self.authors[key] = Via.AUTOMATED
        return why

    def answered(self, key: str, source_id: str, question: str, answer: str) -> SkipReason | None:
        """Add a question that the agent asked through a tool, and the user's answer."""
        return all_skipped(
            self.reply(f"{key}:question", source_id, question),
            self.prompt(f"{key}:answer", source_id, own_words([answer], vouched=True)),
        )

    def reply(self, key: str, source_id: str, text: str) -> SkipReason | None:
        """Add an assistant's reply."""
        if not (text := without_memory(text).strip()):
            return NO_TEXT
        self.entries.append(self.entry(Role.ASSISTANT, key, source_id, text))
        return None

    def summary(self, key: str, source_id: str, text: str) -> SkipReason | None:
        """Add what the client wrote when it compacted the conversation."""
        if self.subagent:
            return NOT_TALK
        return self.work(WorkKind.SUMMARY, key, source_id, results.summary(text))

    def work(self, kind: WorkKind, key: str, source_id: str, text: str) -> SkipReason | None:
        """Add a work record that comes from no tool call."""
        # Later entries' keys and positions are stored by versions that kept no work records.
        before = self.position, self.timeless_digest
        entry = self.entry(Role.ASSISTANT, f"{key}:{kind}", source_id, text)
        self.position, self.timeless_digest = before
        entry.work = Work(kind)
        return self._add_work(entry)

    def linked_pull_request(self, url: str) -> SkipReason | None:
        """Add a pull request that the client ties to the session, as an entry with only a clue."""
        if self.foreign_pull_request or not (clues := clues_in(url, Shows.PULL_REQUEST)):
            return NOT_TALK
        before = self.position, self.timeless_digest
        self.entries.append(entry := self.entry(Role.ASSISTANT, f"link:{clues[0].digest}", "", ""))
        self.position, self.timeless_digest = before
        entry.clues = clues
        return None

    def _add_work(self, entry: Entry) -> SkipReason | None:
        entry.role, entry.text = Role.ASSISTANT, without_memory(entry.text).strip()
        if not (entry.text or (entry.work and entry.work.ref)):
            return NO_TEXT
        self.entries.append(entry)
        return None

    def call(self, call_id: str, scope: str, name: str, arguments: object) -> SkipReason:
        """Hold a tool call until `finish`. `scope` is the id of its record or turn."""
        return self.begin(call_id, scope, describe(name or "tool", arguments, self.cwd))

    def begin(self, call_id: str, scope: str, call: Call) -> SkipReason:
        """Like `call`, for a call that is already described."""
        for n, tool in enumerate(call.tools):
            part_id = call_id + "+" * n
            entry = self.entry(Role.TOOL, f"{scope}:{part_id}", scope, "")
            entry.tool, entry.arguments = tool, call.arguments
            if tool.kind is ToolKind.RUN:
                entry.shows = int(shows := expected_output(call.arguments, self.cwd, self.folder))
                self.foreign_pull_request |= Shows.FOREIGN_PULL_REQUEST in shows
            remember(self.pending, part_id, entry, MAX_PENDING)
        for n, draft in enumerate(call.drafts[:MAX_DRAFTS] if call.tools else ()):
            arguments = replace(call.arguments, paths=(*call.arguments.paths, *draft.files))
            key, copy_key = f"{entry.key}#{n}", entry.copy_key and f"{entry.copy_key}#{n}"
            held = replace(
                entry, key=key, copy_key=copy_key, tool=None, draft=draft, arguments=arguments
            )
            remember(self.pending, f"{call_id}#{n}", held, MAX_PENDING)
        return WAITING

    def awaits_output(self, call_id: str) -> bool:
        """Whether a pending call may be work, so that `finish` has a use for its output."""
        return f"{call_id}#0" in self.pending

    def awaits_clues(self, call_id: str) -> bool:
        """Whether a pending call's output may show which repository it ran in."""
        return call_id in self.pending and bool(self.pending[call_id].shows)

    def drop(self, call_id: str) -> None:
        """Forget a pending call, whose result the format reads by itself."""
        self.pending.pop(call_id, None)
        self._take_drafts(call_id)

    def _take_drafts(self, call_id: str) -> list[Entry]:
        taken: list[Entry] = []
        while entry := self.pending.pop(f"{call_id}#{len(taken)}", None):
            taken.append(entry)
        return taken

    def add_input(self, call_id: str, text: str) -> None:
        """Note what was typed into the process that a call started."""
        if text and (entry := self.pending.get(call_id)):
            given = entry.arguments or Arguments()
            entry.arguments = replace(given, texts=("\n".join([*given.texts, text]),))

    def finish(
        self, call_id: str, failure: str | None = None, output: str = ""
    ) -> SkipReason | None:
        """Add a pending tool call as an entry, and the work that it did.

        `failure` is its output if it failed, and `output` if it did not.
        """
        drafts = self._take_drafts(call_id)
        if call_id not in self.pending:
            return NOT_AWAITED
        while entry := self.pending.pop(call_id, None):
            if entry.shows:
                entry.clues = clues_in(output if failure is None else failure, Shows(entry.shows))
            if failure is not None and (tool := entry.tool):
                entry.tool = Tool(tool.name, tool.kind, tool.target, failed=True)
                entry.text = failure_excerpt(failure)
            self.entries.append(entry)
            call_id += "+"
        if drafts:
            self._resolve(drafts, output if failure is None else failure, failure is not None)
        return None

    def _resolve(self, drafts: list[Entry], output: str, failed: bool) -> None:
        first = drafts[0]
        if first.draft and first.draft.intent is Intent.ASK and not failed:
            questions = first.draft.text.split("\n")
            answers = results.answers(questions, output)
            for n, (question, answer) in enumerate(zip(questions, answers, strict=False)):
                if answer:
                    self.answered(f"{first.key}:{n}", first.source_id, question, answer)
        for record in WorkTracker(self.pending, self.hashes).resolve(drafts, output, failed):
            if self.now > record.period[1]:  # A pause may have begun while the call ran.
                record.latest = self.now
            self._add_work(record)

    def awaited_tool(self, call_id: str) -> str:
        entry = self.pending.get(call_id)
        return entry.tool.name if entry and entry.tool else ""

    def rewind(self, position: int, at: Millis) -> SkipReason | None:
        """Record that the session's turns from `position` on were taken back."""
        if self.subagent:
            return NOT_TALK
        self.rewinds.append(Rewind(self.session, position, at))
        return None

    def branch_off(self, parent: str, child: str) -> SkipReason | None:
        """In a tree of records, a second child of a prompt's parent takes that prompt back."""
        parent, child = derive_id(parent), derive_id(child)
        sibling, position = self.branches.get(parent, (child, 0))
        remember(self.branches, parent, (child, self.position), MAX_REWIND)
        return NOT_TALK if sibling == child else self.rewind(position, self.now)

    def title(self, text: str) -> SkipReason | None:
        """Set the session's title."""
        if self.subagent or not (text := without_memory(text).strip()):
            return NOT_TALK
        self.titles.append(Title(self.session, shorten(text, MAX_TITLE)))
        return None


def all_skipped(*outcomes: SkipReason | None) -> SkipReason | None:
    """The outcome of a record with several parts: None if any was used, else the last reason."""
    return None if None in outcomes else outcomes[-1]


def count_prompts(entries: Sequence[Entry]) -> int:
    """A scheduled run counts too: it shows that the format is still understood."""
    return sum(entry.role is Role.USER or entry.via is Via.AUTOMATED for entry in entries)


def _looks_like_prompt(record: Json, depth: int = 2) -> bool:
    for name, value in record.items():
        if type(value) is dict:
            if depth and _looks_like_prompt(value, depth - 1):
                return True
        elif name in _LABELS and type(value) is str and _USER_LABEL.fullmatch(value):
            return True
    return False


def _unit_of(time: object) -> Millis:
    """How coarse a time is that has no fraction of a second."""
    if type(time) is not str or time.replace(".", "", 1).isdecimal() or _WITH_SECONDS.search(time):
        return SECOND
    return DAY if _DATE_ALONE.fullmatch(time) else MINUTE
