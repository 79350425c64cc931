"""Results and handles for distilling with a model."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class DistillEstimate(TypedDict):
    """What distilling the unread turns would cost, beside today's budget."""

    sessions: int
    turns: int
    requests: int
    tokens: int
    backend: str
    tokens_today: int
    daily_tokens: int


class DistillResult(TypedDict):
    """What one run read, spent and left unread."""

    requests: int
    tokens: int
    turns: int
    facts: int
    dropped: int
    capped: bool
    problem: str | None
    waiting: int
    parked: int


class ModelRequest(TypedDict):
    """What a model is to be given: the instructions, the text to read and the answer's schema."""

    id: str
    instructions: str
    text: str
    schema: dict[str, object]


class NextRequest(TypedDict):
    """The next request, if any is left, and about how many are, with this one."""

    request: ModelRequest | None
    remaining: int
    turns: int


class AnswerResult(TypedDict):
    """What an answer changed. A stale one came late or twice, and changed nothing."""

    stale: bool
    turns: int
    added: int
    again: int
    edited: int
    retired: int
    dropped: int
    drop_causes: list[str]


class LearnResult(TypedDict):
    """What an agent's answer changed, if it gave one, the next request, and what to do now."""

    answered: AnswerResult | None
    remaining: int
    next: str
    request: ModelRequest | None


class TrialResult(TypedDict):
    """What a trial call cost."""

    tokens: int


LEARN = Operation[LearnResult]("distill.learn")
TRY_CLAUDE = Operation[TrialResult]("distill.try_claude")
NEXT_REQUEST = Operation[NextRequest]("distill.next_request")
TAKE_ANSWER = Operation[AnswerResult]("distill.take_answer")
ESTIMATE_DISTILL = Operation[DistillEstimate]("distill.estimate")
DISTILL = Operation[DistillResult]("distill.run")
