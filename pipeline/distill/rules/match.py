"""What one form of words makes of a clause."""

from dataclasses import dataclass

from claude_memory.pipeline.distill.english.span import NOTHING, Span


@dataclass(frozen=True, slots=True)
class RuleMatch:
    predicate: str
    body: Span
    """What is to be done or not done."""
    plain: bool
    """The form alone shows that it is meant to last."""
    negative: bool = False
    old: Span = NOTHING
    """What it replaces, where its form names that."""
    is_change: bool = False
