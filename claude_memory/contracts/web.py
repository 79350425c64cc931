"""Results and handles for the web page. They ship with the page, and may change with it."""

from typing import TypedDict

from claude_memory.contracts.corrections import CorrectionRequest
from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import Empty, FactJson, ShownMessage


class OpenedPort(TypedDict):
    """The page's address. With `stay`, the holder must keep renewing its hold on the port."""

    url: str
    port: int
    stay: bool


class MenuChoices(TypedDict):
    """The projects and agents that the page's menus offer."""

    roots: list[str]
    agents: list[str]


class WaitingConflicts(TypedDict):
    """The first conflicts, each a pair of facts, and their total."""

    items: list[list[FactJson]]
    total: int


class WaitingRequests(TypedDict):
    """The first requested corrections, and their total."""

    items: list[CorrectionRequest]
    total: int


class WaitingProposals(TypedDict):
    """The first proposed facts, and their total."""

    items: list[FactJson]
    total: int


class WaitingResult(TypedDict):
    """Everything that waits for a person's decision."""

    conflicts: WaitingConflicts
    requests: WaitingRequests
    proposals: WaitingProposals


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
    messages: list[ShownMessage]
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
WAITING = Operation[WaitingResult]("web.waiting")
FACT_PAGE = Operation[FactPage]("web.fact_list")
SLOT_HISTORY = Operation[SlotHistory]("web.slot")
CONVERSATION = Operation[ConversationPage]("web.conversation")
COMPLETE_WORD = Operation[WordCompletion]("web.completion")
ACTIVITY = Operation[Activity]("web.activity")
RECENT_PROBLEMS = Operation[ProblemList]("web.recent_problems")
