"""Results and handles for the web page. They ship with the page, and may change with it."""

from typing import TypeAlias, TypedDict

from claude_memory.contracts.corrections import CorrectionRequest
from claude_memory.contracts.history import RecapResult
from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import Empty, FactJson, ShownMessage

MarkdownNode: TypeAlias = "str | tuple[str, dict[str, str], list[MarkdownNode]]"
"""Text, or an element: its tag, its attributes and its children."""


class OpenedPort(TypedDict):
    """The page's address. With `stay`, the holder must keep renewing its hold on the port."""

    url: str
    port: int
    stay: bool


class MenuChoices(TypedDict):
    """The agents whose sessions are stored."""

    agents: list[str]


class ProjectChoice(TypedDict):
    """A project as the picker shows it."""

    root: str
    label: str
    facts: int
    sessions: int


class Frame(TypedDict):
    """The projects in the order of their labels, and the agents that `init` has connected."""

    projects: list[ProjectChoice]
    connected: list[str]


class BriefPreview(TypedDict):
    """What an agent is sent, by which channel, and the active facts that did not fit."""

    text: str
    tokens: int
    channel: str | None
    left_out: list[FactJson]
    left_out_total: int


class PageMessage(ShownMessage):
    """A whole message and, for the assistant's, its parsed Markdown."""

    tree: list[MarkdownNode] | None


class WaitingConflicts(TypedDict):
    """A page of conflicts, each a pair of facts, and their total."""

    items: list[list[FactJson]]
    total: int


class WaitingRequests(TypedDict):
    """A page of requested corrections, and their total."""

    items: list[CorrectionRequest]
    total: int


class WaitingProposals(TypedDict):
    """A page of proposed facts, and their total."""

    items: list[FactJson]
    total: int


class WaitingResult(TypedDict):
    """Everything that waits for a person's decision."""

    conflicts: WaitingConflicts
    requests: WaitingRequests
    proposals: WaitingProposals
    before: dict[str, str]
    """By the id of a quoted message: the end of the turn before it."""


class GroupedFact(FactJson):
    """A fact with the heading that the page lists it under."""

    kind: str


class FactPage(TypedDict):
    """A page of facts, and how many match in each status."""

    facts: list[GroupedFact]
    counts: dict[str, int]
    total: int


class SlotFact(FactJson):
    """A fact with its place in a chain of replacements."""

    active_from: str | None
    superseded_by: str | None


class SlotHistory(TypedDict):
    """A fact among its predecessors, successors and rivals, oldest first."""

    facts: list[SlotFact]


class ConversationPage(TypedDict):
    """A page of a session's messages, in full."""

    title: str | None
    messages: list[PageMessage]
    offset: int
    total: int


class WordCompletion(TypedDict):
    """The likeliest whole word for a half-typed one."""

    word: str | None


class Activity(TypedDict):
    """The number of messages on each day."""

    messages: list[int]


class LoggedProblem(TypedDict):
    """A problem from the service's log."""

    text: str
    at: str


class ProblemList(TypedDict):
    """The latest logged problems, newest first."""

    problems: list[LoggedProblem]


OPEN_PORT = Operation[OpenedPort]("web.open_port")
CLOSE_PORT = Operation[Empty]("web.close_port")
MENU_CHOICES = Operation[MenuChoices]("web.choices")
FRAME = Operation[Frame]("web.frame")
BRIEF_PREVIEW = Operation[BriefPreview]("web.brief_preview")
SESSION_PAGE = Operation[RecapResult]("web.session_page")
WAITING = Operation[WaitingResult]("web.waiting")
FACT_PAGE = Operation[FactPage]("web.fact_list")
SLOT_HISTORY = Operation[SlotHistory]("web.slot")
CONVERSATION = Operation[ConversationPage]("web.conversation")
COMPLETE_WORD = Operation[WordCompletion]("web.completion")
ACTIVITY = Operation[Activity]("web.activity")
RECENT_PROBLEMS = Operation[ProblemList]("web.recent_problems")
