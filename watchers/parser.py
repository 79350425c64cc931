"""What every format's parser shares: where the session stands, and how entries are made."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple

import orjson

from claude_memory.records.evidence import Rewind, Role, Title, Tool, Via
from claude_memory.records.reading import Entry
from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.watchers.excerpts import failure_excerpt, shorten
from claude_memory.watchers.injected import Words, without_memory
from claude_memory.watchers.tools import describe
from claude_memory.watchers.values import moment, remember

PENDING_LIMIT = 200
REWIND_LIMIT = 100
"""How many prompts back a rewind can reach."""
TITLE_LIMIT = 300

INJECTED = "text that the client put there"
NO_TEXT = "no text, only thinking or images"
NOT_TALK = "not part of the conversation"
REPEATED = "repeats another record"
WAITING = "kept until its outcome is known"


class Clues(NamedTuple):
    """What a file's place says about its session, for when its records do not."""

    session: str
    folder: str = ""
    subagent: bool = False


@dataclass(kw_only=True)
class Parser:
    """Turns one file's records into entries, with no disk and no clock.

    The fields are its notes. They are stored with the cursor as JSON, so they stay bounded and
    never hold transcript text.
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

    def __post_init__(self) -> None:
        self.entries: list[Entry] = []
        self.rewinds: list[Rewind] = []
        self.titles: list[Title] = []
        self.pending: dict[str, Entry] = {}
        self.file_time: Millis = 0
        self.time_guessed = True
        self.replayed = False

    def recognises(self, record: Json) -> bool:
        """Whether this is a whole record of this format, and no part of one or of another."""
        raise NotImplementedError

    def feed(self, record: Json) -> str:
        """Take in the next record. Returns why, should it give nothing."""
        raise NotImplementedError

    def notes(self) -> Json:
        values = {field.name: value for field in fields(self) if (value := vars(self)[field.name])}
        copy: Json = orjson.loads(orjson.dumps(values))
        return copy

    @property
    def now(self) -> Millis:
        return self.last_time or self.file_time

    def set_time(self, value: object) -> None:
        at = moment(value)
        self.time_guessed = at is None
        self.last_time = at or self.last_time

    def next_position(self) -> int:
        """Positions follow the clock, so a sub-agent's file falls into step with its parent's."""
        self.position = max(self.position + 1, self.last_time)
        return self.position

    def entry(self, role: Role, key: str, source_id: str, text: str) -> Entry:
        return Entry(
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
            via=Via.SUBAGENT if self.subagent else Via.HEADLESS if self.headless else Via.DIRECT,
            position=self.next_position(),
            replayed=self.replayed,
            time_guessed=self.time_guessed,
        )

    def prompt(self, key: str, source_id: str, words: Words) -> str:
        """A turn in the user's seat. In a sub-agent's session, that is another agent's."""
        if words.text:
            role = Role.ASSISTANT if self.subagent else Role.USER
            entry = self.entry(role, key, source_id, words.text)
            entry.pasted = words.pasted
            self.entries.append(entry)
        return INJECTED

    def reply(self, key: str, source_id: str, text: str) -> str:
        if text := without_memory(text).strip():
            self.entries.append(self.entry(Role.ASSISTANT, key, source_id, text))
        return NO_TEXT

    def call(self, call_id: str, scope: str, name: str, arguments: object) -> str:
        """Note a tool call until `finish`. `scope` is the id of its record or turn."""
        return self.begin(call_id, scope, describe(name or "tool", arguments, self.cwd))

    def begin(self, call_id: str, scope: str, tools: list[Tool]) -> str:
        for tool in tools:
            entry = self.entry(Role.TOOL, f"{scope}:{call_id}", scope, "")
            entry.tool = tool
            remember(self.pending, call_id, entry, PENDING_LIMIT)
            call_id += "+"
        return WAITING

    def finish(self, call_id: str, failure: str | None = None) -> str:
        """Give out a noted call. `failure` is its output if it failed."""
        while entry := self.pending.pop(call_id, None):
            if failure is not None and (tool := entry.tool):
                entry.tool = Tool(tool.name, tool.kind, tool.target, failed=True)
                entry.text = failure_excerpt(failure)
            self.entries.append(entry)
            call_id += "+"
        return "the result of a call that is not awaited"

    def awaited_tool(self, call_id: str) -> str:
        entry = self.pending.get(call_id)
        return entry.tool.name if entry and entry.tool else ""

    def rewind(self, position: int, at: Millis) -> None:
        if not self.subagent:
            self.rewinds.append(Rewind(self.session, position, at))

    def title(self, text: str) -> str:
        if text.strip() and not self.subagent:
            self.titles.append(Title(self.session, shorten(text.strip(), TITLE_LIMIT)))
        return NOT_TALK


def named_by_file(path: str) -> Clues:
    return Clues(path.rpartition("/")[2].partition(".json")[0])


@dataclass(frozen=True)
class Format:
    agent: str
    """The `source` of its messages."""
    patterns: tuple[str, ...]
    """Globs for its transcripts, below the folder that the agent keeps them in."""
    parser: Callable[..., Parser]
    """Makes a parser from its notes, given as keywords."""
    clues: Callable[[str], Clues] = named_by_file
    """Given a file's path. It may look at the disk."""
    documents: bool = False
    """Whether a `.json` file is one object, as opposed to one on each line."""
