"""Helpers that the distiller's rules share: sentence form, confidence, scope and word classes."""

from dataclasses import replace

from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.cues import Cue
from claude_memory.pipeline.distill.english.span import Span
from claude_memory.pipeline.distill.entities import find_entity, is_everyday
from claude_memory.records.claims import Scope, Statement
from claude_memory.records.text import one_line

PLAIN = 0.9
LIKELY = 0.6
"""The confidence of a statement that is asserted, and of one whose form falls just short."""
MIN_SENTENCE_WORDS = 4
MAX_SENTENCE_WORDS = 40


def as_sentence(text: str) -> str:
    """With a capital and a full stop. A first word that may be a name or code keeps its case."""
    line = one_line(text).rstrip(" ,;:")
    first = line.partition(" ")[0].rstrip(",:").replace("'", "").replace("’", "")
    is_name = find_entity(first) and not is_everyday(first)
    if first.isalpha() and first.islower() and not is_name:
        line = line[0].upper() + line[1:]
    return line if line.endswith((".", "!", "?", "。")) else f"{line}."


def as_proposed(statement: Statement) -> Statement:
    return replace(statement, proposed=True, confidence=min(statement.confidence, LIKELY))


def scope_of(clause: Clause) -> Scope:
    everywhere = Cue.EVERYWHERE in clause.marks and Cue.HERE not in clause.marks
    return Scope.GLOBAL if everywhere else Scope.PROJECT


def opens_with_verb(words: Span) -> bool:
    """Whether the first word can be an order. "Always crashes" and "never seen it" are not."""
    if words.first.endswith("ly") and not words.opens("verb_like_other_forms"):
        words = words[1:]
    word = words.first
    if not word[:1].isalpha() or words.opens("not_a_verb"):
        return False
    inflected = word.endswith(("ing", "ed")) or is_plural(word)
    return not inflected or words.opens("verb_like_other_forms")


def is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is", "'s"))


def points_at_the_moment(words: Span) -> bool:
    """Whether the words need the conversation to make sense, as "show it" and "these two" do."""
    bare = words.without("here", "this_project")
    return (
        bare[:3].has("pointer")
        or bare.first == "they"
        or "that" in bare.words[:2]
        or bare.has("demonstrative")
    )


def is_self_contained(clause: Clause, body: Span) -> bool:
    """Whether a clause is whole, and needs neither the conversation nor the feature in hand."""
    if not MIN_SENTENCE_WORDS <= len(clause.core) <= MAX_SENTENCE_WORDS:
        return False
    is_conditional = clause.setting.first == "if" or "if" in clause.core.words
    return not (is_conditional or points_at_the_moment(body) or clause.core.has("interface"))
