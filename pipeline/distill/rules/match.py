"""The result of matching a clause against one of the sentence patterns for rules."""

from dataclasses import dataclass

from claude_memory.pipeline.distill.english.span import NOTHING, Span


@dataclass(frozen=True, slots=True)
class RuleMatch:
    """The parts of a rule that a sentence pattern found in a clause."""

    predicate: str
    body: Span
    """What is to be done or not done."""
    plain: bool
    """Whether the pattern alone shows that the rule is meant to last."""
    negative: bool = False
    old: Span = NOTHING
    """The value that the rule replaces, if the pattern names one."""
    is_change: bool = False
