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
    capped: bool
    problem: str | None
    waiting: int
    parked: int


ESTIMATE_DISTILL = Operation[DistillEstimate]("distill.estimate")
DISTILL = Operation[DistillResult]("distill.run")
