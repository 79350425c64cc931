"""Evidence: what was said and done in a conversation, redacted, as the store keeps it."""

from dataclasses import dataclass
from enum import StrEnum

from claude_memory.records.times import Millis

GLOBAL = 0
"""The project id of what belongs to every project."""
BEFORE_PLACE = " in "
"""In the target of a search, it parts the pattern from where that was looked for."""


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


class Via(StrEnum):
    """How a message came to be, where that is not the ordinary way."""

    DIRECT = "direct"
    HEADLESS = "headless"
    SUBAGENT = "subagent"
    SUMMARY = "summary"
    OBSERVATION = "observation"


class ToolKind(StrEnum):
    RUN = "run"
    EDIT = "edit"
    READ = "read"
    SEARCH = "search"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    kind: ToolKind
    target: str
    """The command, path, pattern or address."""
    failed: bool = False


@dataclass(slots=True, kw_only=True)
class Message:
    """Never changed. It is not frozen only because that is four times dearer to build."""

    id: str
    source: str
    source_id: str
    session_id: str
    project_id: int
    role: Role
    at: Millis
    text: str
    branch: str | None = None
    via: Via = Via.DIRECT
    position: int = 0
    """Its place in the transcript, which a rewind refers to."""
    tool: Tool | None = None
    pasted: tuple[tuple[int, int], ...] = ()
    """The spans of `text` that were pasted, not typed."""
    replayed: bool = False
    """Read from a fork's copy. The original takes over if it is ever read."""
    time_guessed: bool = False
    rewound: bool = False
    """Taken back later. The store works this out when it is read."""

    @property
    def typed(self) -> bool:
        return self.role is Role.USER and self.via is Via.DIRECT

    def own_words(self) -> str:
        """The text with a paragraph break in place of each paste."""
        pieces, start = [], 0
        for begin, end in self.pasted:
            pieces.append(self.text[start:begin])
            start = end
        return "\n\n".join([*pieces, self.text[start:]])


@dataclass(frozen=True, slots=True)
class Rewind:
    """At time `at`, the session's earlier turns from `position` on were taken back."""

    session_id: str
    position: int
    at: Millis


@dataclass(frozen=True, slots=True)
class Title:
    session_id: str
    text: str


@dataclass(frozen=True, slots=True)
class Place:
    """What the disk says about the project of a folder."""

    root: str
    git_dir: str | None = None
    origin: str | None = None
    first_commit: str | None = None

    def shares_history(self, other: "Place") -> bool:
        return self.first_commit is not None and self.first_commit == other.first_commit

    def has_other_origin(self, other: "Place") -> bool:
        return bool(self.origin and other.origin and self.origin != other.origin)


@dataclass(frozen=True, slots=True)
class Project:
    id: int
    place: Place
    merged_into: int | None = None

    @property
    def root(self) -> str:
        return self.place.root

    @property
    def name(self) -> str:
        return self.root.rstrip("/").rpartition("/")[2] or self.root


@dataclass(frozen=True, slots=True)
class View:
    """The projects that a question is about. Global facts are part of every view."""

    project: Project | None = None
    everything: bool = False

    @property
    def project_id(self) -> int:
        return self.project.id if self.project else GLOBAL


class Erased(StrEnum):
    MESSAGE = "message"
    CLAIM = "claim"
    SESSION = "session"
    PROJECT = "project"
    TITLE = "title"
    AGED = "aged"
    """A message that retention or a pause left out. Unlike a purge, that spreads to no copy."""


@dataclass(frozen=True, slots=True)
class Tombstone:
    """Keeps what was erased from coming back. For a session or project: what was said by `at`."""

    kind: Erased
    id: str
    at: Millis


@dataclass(frozen=True, slots=True)
class Pause:
    start: Millis
    end: Millis | None = None

    def covers(self, at: Millis) -> bool:
        return self.overlaps(at, at)

    def overlaps(self, earliest: Millis, latest: Millis) -> bool:
        return self.start <= latest and (self.end is None or earliest < self.end)
