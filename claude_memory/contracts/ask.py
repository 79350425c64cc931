"""Results and handles for `ask`, and for corpora."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import Empty, Noted


class EvidenceJson(TypedDict):
    """A fact, commit or message that bears on a question. `text` may be an excerpt."""

    id: str
    kind: str
    at: str
    text: str


class CitedStatement(TypedDict):
    """A sentence of an answer, with the ids of its evidence."""

    text: str
    cites: list[str]


class AskResult(Noted):
    """An answer with the evidence that it cites or, if no model answered, all that was found."""

    answer: list[CitedStatement] | None
    """Empty if the history has no answer, and null if no model was asked."""
    evidence: list[EvidenceJson]
    dropped: int
    """Statements that cited nothing, or an id that the model was not given."""
    tokens: int


class CorpusJson(TypedDict):
    """A saved search. `project` is null if it takes in every project."""

    name: str
    query: str
    filters: dict[str, str]
    project: str | None
    messages: int


class CorpusList(TypedDict):
    """The saved searches, by name."""

    corpora: list[CorpusJson]


class CorpusPage(TypedDict):
    """A corpus as Markdown, and how many of its messages the budget left out."""

    text: str
    tokens: int
    left_out: int


ASK = Operation[AskResult]("ask.ask")
SAVE_CORPUS = Operation[CorpusJson]("corpora.save")
LIST_CORPORA = Operation[CorpusList]("corpora.listing")
SHOW_CORPUS = Operation[CorpusPage]("corpora.show")
REMOVE_CORPUS = Operation[Empty]("corpora.remove")
