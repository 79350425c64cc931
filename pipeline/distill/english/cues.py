"""Cues: the words that say how a clause is meant, such as "remember that" or "for now"."""

from enum import StrEnum

from claude_memory.pipeline.distill.english.note_requests import note_to_write
from claude_memory.pipeline.distill.english.span import NOTHING, Span


class Cue(StrEnum):
    """A way in which a clause is meant. Each value names its word list in words.toml."""

    BACKGROUND = "background"
    NOTED = "noted"
    RULED = "ruled"
    DECIDED = "decided"
    STACK = "stack_heading"
    LASTING = "lasting"
    EVERYWHERE = "everywhere"
    HERE = "here"
    INSISTED = "insisted"
    CORRECTING = "correcting"
    ERRAND = "errand"
    AMENDING = "we_do"
    PASSING = "passing"
    DOUBT = "doubt"
    FOREIGN = "foreign"
    QUESTION = "question"


STANDING = frozenset({Cue.NOTED, Cue.RULED, Cue.LASTING, Cue.EVERYWHERE, Cue.INSISTED})
"""The cues by which the user says that a clause holds beyond the current task."""
UNCERTAIN = frozenset({Cue.PASSING, Cue.DOUBT, Cue.FOREIGN, Cue.QUESTION})
"""The cues of a clause that is temporary, doubted, about another project or a question."""

_CLOSING = (Cue.NOTED, Cue.LASTING, Cue.EVERYWHERE, Cue.HERE)
OPENING = (*_CLOSING, Cue.BACKGROUND, Cue.RULED, Cue.INSISTED)
LABELS = (Cue.CORRECTING, Cue.DECIDED, Cue.STACK)
"""Cues whose words are also ordinary ones, and count only when set apart from the clause."""
_ANYWHERE = (Cue.LASTING, Cue.EVERYWHERE, Cue.HERE, Cue.PASSING, Cue.DOUBT, Cue.FOREIGN)

_MAX_LABEL_WORDS = 10
_MAX_LEAD_WORDS = 6
_MAX_AFTERTHOUGHT_WORDS = 2


def peel_start(piece: Span) -> tuple[Span, set[Cue]]:
    """Strip the cue words that open a clause, and return the rest with the cues found."""
    marks: set[Cue] = set()
    rest = piece.after()
    while length := rest.starts("filler", *OPENING, *LABELS):
        found = {mark for mark in (*OPENING, *LABELS) if rest.starts(mark) == length}
        is_label = (found and found.issubset(LABELS)) or rest.starts("widely") == length
        is_own_word = is_label and not _stands_apart(rest[length:])
        if is_own_word or rest.starts(Cue.PASSING) > length:
            break
        marks |= found
        if Cue.NOTED in found and _opens_a_subject(rest[length - 1 :]):
            length -= 1
        rest = rest[length:].after()
    if Cue.NOTED in marks and _recalls(piece, rest):
        marks = marks - {Cue.NOTED} | {Cue.PASSING}
    if Cue.INSISTED in marks:
        return rest.after("nagging", "filler"), marks
    if marks & STANDING and rest.first == "that" and rest[1:].opens("pronoun", "determiner"):
        rest = rest[1:]
    if rest.opens("afterthought") and len(rest.after("afterthought")) < _MAX_AFTERTHOUGHT_WORDS:
        return NOTHING, marks | {Cue.DOUBT}
    if _announces_rules(rest):
        return NOTHING, marks | {Cue.RULED}
    note = note_to_write(rest)
    return (rest, marks) if note is None else (note, marks | {Cue.NOTED})


def peel_end(core: Span) -> tuple[Span, set[Cue]]:
    """Strip the cue words that close a clause, and return the rest with the cues found."""
    marks: set[Cue] = set()
    core = core.trimmed()
    while length := core.ends("closer", *_CLOSING):
        if core.ends("widely") == length and not _widens_the_rule(core[:-length], core[-length:]):
            break
        if core.ends(Cue.DOUBT) > length:
            break
        marks |= {mark for mark in _CLOSING if core.ends(mark) == length}
        core = core[:-length].trimmed()
    return core, marks


def marks_within(words: Span) -> set[Cue]:
    if not words.has(*_ANYWHERE):
        return set()
    words = words.without("not_a_mark")
    if words.has("always", "never"):
        words = words.without("tentative")
    return {mark for mark in _ANYWHERE if words.has(mark)}


def heading_marks(heading: str) -> frozenset[Cue]:
    """The cues that a list's heading gives to each of its items."""
    if not heading:
        return frozenset()
    parts = [Span.of(part).trimmed() for part in heading.rsplit(", ", 2)[-2:]]
    words = (
        parts[-1] if parts[-1].after("title_tail") or parts[-1].has("rules_heading") else parts[0]
    )
    if not (heading.rstrip("*").endswith(":") or words.ends("rules_heading", Cue.HERE)):
        return frozenset()
    marks = {mark for mark in (*_ANYWHERE, Cue.NOTED, Cue.STACK) if words.has(mark)}
    lead = words.before("rules_heading").without("rule_verb")
    is_task = lead.has("task") or lead.opens("question")
    is_title = words.has("rules_heading") and not words.beyond("rules_heading").after("title_tail")
    if words.ends("spec_heading"):
        marks.add(Cue.PASSING)
    if words.words[-1:] == ("to",):
        marks.discard(Cue.NOTED)
    return frozenset(marks | {Cue.RULED} if is_title and not is_task else marks)


def lead_of(heading: str) -> str:
    """The words of a heading that each of its items goes on from: "Never", "In migrations/,"."""
    if not heading.rstrip("*").endswith(":"):
        return ""
    words = Span.of(heading.strip("*#: ")).after("filler")
    order = words.before("as_follows")
    if order and order.starts("always", "never", "prohibition") == len(order):
        return order.verbatim
    place = words.beyond("rules_heading") if words.has("rules_heading") else words
    is_place = place.first in ("in", "for", "when", "on") and len(place) <= _MAX_LEAD_WORDS
    is_whole = not place[1:].without("empty_modifier", "whole")
    is_framing = place.has(*_ANYWHERE, *OPENING, "rules_heading", "pronoun") or "," in place.words
    return f"{place.verbatim}," if is_place and not (is_whole or is_framing) else ""


def _widens_the_rule(rule: Span, ending: Span) -> bool:
    """Whether an ending like "in all repos" makes a rule global, and is not part of a task."""
    if rule.words[-1:] == (",",) or rule[:3].has("firm_liking"):
        return True
    return len(ending) > 1 and rule[:2].has("always", "never", "following", "prefer")


def _recalls(piece: Span, rest: Span) -> bool:
    """Whether "remember" refers to the past, as in "remember when it crashed"."""
    if piece.words[: len(piece) - len(rest)][-1:] != ("remember",):
        return False
    is_thing = rest.opens("determiner") and rest.up_to_comma().has("back_then")
    return is_thing or rest.opens("recalling")


def _opens_a_subject(words: Span) -> bool:
    """Whether "this" starts the subject, as in "remember this bug only shows in Safari"."""
    rest = words[1:]
    is_framing = rest.opens("determiner", "preposition", "rules_heading", "filler", *OPENING)
    return words.first == "this" and not (is_framing or _stands_apart(rest))


def _stands_apart(rest: Span) -> bool:
    """Whether the word before `rest` is set apart, as in "No, use tabs" but not "No tabs"."""
    opens = rest.opens("break", "clause_opener", "correcting", "following") or rest.first == "that"
    return not rest or rest.first == "," or bool(opens)


def _announces_rules(words: Span) -> bool:
    if len(words) > _MAX_LABEL_WORDS or not words.has("rules_heading"):
        return False
    is_clause = words.has("finite") or words.opens("task", "practice", "always", "never")
    is_title = words.before(Cue.HERE).ends("rules_heading")
    return bool(is_title) and not is_clause and not words.opens("prohibition")
