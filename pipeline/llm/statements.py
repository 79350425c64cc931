"""Gives a model's sentence the subject, predicate and object by which the resolver matches it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.resolve.normalize import normalize_text
from claude_memory.records.claims import Polarity, Statement
from claude_memory.records.predicates import RULE_PREDICATES, family_of

# The resolver drops these words when it compares wordings, so the polarity has to carry them.
_FORBIDS = re.compile(r"\b(?:never|don['’]t)\b", re.IGNORECASE)


def statement_of(text: str, predicate: str, by_rules: Iterable[Statement]) -> Statement:
    """The statement of a sentence, which has no quote yet.

    `by_rules` is what the rules took from the same turns. Where they saw a change or a part of the
    stack in the same words, the sentence takes that place, so "we switched" still replaces.
    """
    words = normalize_text(text).affirmed
    for ruled in by_rules:
        is_placed = ruled.predicate not in RULE_PREDICATES or ruled.supersedes or ruled.replaces
        if is_placed and _is_usable(ruled) and normalize_text(ruled.object).affirmed <= words:
            return replace(ruled, text=text, quote="", passage="")
    said = Statement(
        predicate=predicate,
        object=text.rstrip("."),
        text=text,
        quote="",
        polarity=Polarity.NEGATIVE if _FORBIDS.search(text) else Polarity.POSITIVE,
    )
    match read_as_stated(text):
        case [read] if _is_usable(read) and read.predicate != "context":
            is_stack = read.predicate not in RULE_PREDICATES
            if is_stack and predicate != "context":
                return said
            return replace(
                said,
                subject=read.subject,
                predicate=read.predicate if is_stack else predicate,
                object=read.object,
                polarity=read.polarity,
            )
    return said


def _is_usable(said: Statement) -> bool:
    return not said.proposed and family_of(said.predicate) == "statements"
