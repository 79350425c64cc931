"""What the watchers hand to the pipeline: entries that are not yet redacted, and a cursor."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from claude_memory.records.clues import Clue
from claude_memory.records.messages import Rewind, Role, Title, Tool, Via
from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.records.work import Work


@dataclass(frozen=True, slots=True)
class Arguments:
    """All in a tool call that may name a path, uncut and unredacted. It is never stored."""

    workdirs: tuple[str, ...] = ()
    """The folder that it was told to work in, under each key that gave one."""
    paths: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    """Commands, and other text that may have paths in it."""
    mounts: tuple[tuple[str, str], ...] = ()
    """Folders as the transcript names them, each with its name on this machine."""


class Intent(StrEnum):
    """What a tool call sets out to do. The values are stored."""

    COMMIT = "commit"
    AMEND = "amend"
    STAGE = "stage"
    PULL_REQUEST = "pull_request"
    PLAN = "plan"
    TODO = "todo"
    TASK = "task"
    """Add or change one item of the to-do list."""
    REPORT = "report"
    INSTRUCTION = "instruction"
    WRITE = "write"
    """Write a file that a later call may name as its `text_file`."""
    ASK = "ask"


@dataclass(frozen=True, slots=True)
class Draft:
    """Work that a tool call will have done if it succeeds. Its fields are stored."""

    intent: Intent
    text: str = ""
    files: tuple[str, ...] = ()
    text_file: str = ""
    """The file that has the text."""
    checked: bool = False
    """Whether the whole call fails if this step does."""
    task: str = ""
    status: str = ""
    """A task's id, and its new `TodoStatus` if that changes."""


@dataclass(slots=True, kw_only=True)
class Entry:
    """One turn or tool call, as a transcript has it."""

    key: str
    """Names it among all of its source's entries. Every copy of it has the same key."""
    copy_key: str = ""
    """Only with no time at all: a digest of the talk up to it, which a fork's copy shares."""
    source_id: str
    session_id: str
    folder: str
    """Where the session started, which decides its project. Empty when that is unknown."""
    role: Role
    at: Millis
    text: str
    """What was said. For a tool call: an excerpt of its output if it failed, else nothing."""
    cwd: str = ""
    """Where the session was by then, if it had moved."""
    origin: str | None = None
    """The repository's remote, where the transcript names it."""
    branch: str | None = None
    via: Via = Via.DIRECT
    position: int = 0
    tool: Tool | None = None
    work: Work | None = None
    draft: Draft | None = None
    """Only while it is pending."""
    shows: int = 0
    """While a command is pending: what its output will show, as `repository_clues.Shows`."""
    clues: tuple[Clue, ...] = ()
    """What its output showed about the repository at `folder`."""
    arguments: Arguments | None = None
    pasted: tuple[str, ...] = ()
    """The passages of `text` that were pasted."""
    replayed: bool = False
    time_guessed: bool = False
    revised: bool = False
    """Its text takes the place of what an earlier entry with this key had."""
    earliest: Millis | None = field(default=None, compare=False)
    """For a copy that was given a new time: how early its original may have been said."""
    latest: Millis | None = field(default=None, compare=False)
    """Where `at` is coarse or guessed: how late it may have been said. Both bounds depend on how
    much of the file had been written, so they do not tell two entries apart."""

    @property
    def period(self) -> tuple[Millis, Millis]:
        """The first and the last moment at which it may have been said."""
        return self.at if self.earliest is None else self.earliest, self.latest or self.at


class FileStat(NamedTuple):
    """What `stat` says of a file. While it stays the same, the file is not opened."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Cursor:
    """How far a file has been read, and all that is needed to go on from there."""

    path: str
    source: str
    signature: FileStat | None = None
    """The file as it was when read to its end; None while there is more to read."""
    offset: int = 0
    fingerprint: str = ""
    """Of the bytes before `offset`: tells whether the offset still applies."""
    state: Json = field(default_factory=dict)
    """The parser's notes. They are stored as they are, so they never hold transcript text."""
    pending: dict[str, Entry] = field(default_factory=dict)
    """Tool calls that await their result. They are redacted before they are stored."""
    skipped: int = 0
    """Lines that were damaged or too long."""
    typed: int = 0
    """Entries with the role `user`, so far."""


class Stage(StrEnum):
    """A step of capture. The values are stored."""

    READ = "read"
    """The file as a whole. The other stages fail on one message at a time."""
    PARSE = "parse"
    REDACT = "redact"
    DISTILL = "distill"
    INDEX = "index"


class Failure(NamedTuple):
    """A bug that one stage met."""

    stage: Stage
    cause: str
    """The exception's type and place. Its message could quote the transcript."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Chunk:
    """What was parsed from one bounded stretch of one file. It is not redacted."""

    agent: str
    """The `source` of its messages: `claude_code`, `codex`, ..."""
    cursor: Cursor
    size: int
    """The bytes that it covers."""
    entries: list[Entry] = field(default_factory=list)
    rewinds: list[Rewind] = field(default_factory=list)
    titles: list[Title] = field(default_factory=list)
    from_start: bool = False
    """It begins at the top of the file."""
    failures: list[Failure] = field(default_factory=list)
    """The records that the parser failed on."""
    authors: dict[str, Via] = field(default_factory=dict)
    """Corrections for entries that may be stored already, by key."""
