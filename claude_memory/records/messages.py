"""Messages: what was said and done in a conversation, redacted, as the store keeps it."""

from dataclasses import dataclass
from enum import StrEnum

from claude_memory.records.times import Millis
from claude_memory.records.work import Work, WorkKind

BEFORE_PLACE = " in "
"""In the target of a search, it parts the pattern from where that was looked for."""
FAILED = " -> failed"
"""In the text of a tool call, it parts the call from its error."""


REJECTED = "Rejected by the user"
"""The error of a tool call that the person did not allow."""


class Role(StrEnum):
    """Who a message is from."""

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
    WORK = "work"
    AUTOMATED = "automated"
    """Part of a scheduled run, or a client's text or copy that was once taken for a person's."""


class ToolKind(StrEnum):
    """What a tool call does, whatever its agent calls the tool."""

    RUN = "run"
    EDIT = "edit"
    READ = "read"
    SEARCH = "search"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool call: the tool, what it acted on, and whether it failed. Its fields are stored."""

    name: str
    kind: ToolKind
    target: str
    """The command, path, pattern or address."""
    failed: bool = False


@dataclass(slots=True)
class Message:
    """One redacted turn or tool call of a conversation.

    Treat it as immutable. It is not frozen only because that is four times slower to build.
    """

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
    work: Work | None = None
    """Set for a work record, whose role is `assistant` and whose `via` is `work`."""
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

    @property
    def retells_session(self) -> bool:
        """Whether a model wrote it from the session, so that it goes with any purge there."""
        is_compaction = self.work is not None and self.work.kind is WorkKind.SUMMARY
        return is_compaction or self.via in (Via.SUMMARY, Via.OBSERVATION)

    def own_words(self) -> str:
        """The text with a paragraph break in place of each paste."""
        pieces, start = [], 0
        for begin, end in self.pasted:
            pieces.append(self.text[start:begin])
            start = end
        return "\n\n".join([*pieces, self.text[start:]])


@dataclass(frozen=True, slots=True)
class Rewind:
    """A rewind: at time `at`, the session's earlier turns from `position` on were taken back."""

    session_id: str
    position: int
    at: Millis


@dataclass(frozen=True, slots=True)
class Title:
    """The title that an agent gave a session."""

    session_id: str
    text: str
