"""Turns a clause into a rule's statement, by the first sentence pattern that matches it."""

from collections.abc import Callable

from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.cues import STANDING, Cue
from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.distill.english.wording import (
    LIKELY,
    MIN_SENTENCE_WORDS,
    PLAIN,
    as_sentence,
    is_plural,
    is_self_contained,
    opens_with_verb,
    points_at_the_moment,
    scope_of,
)
from claude_memory.pipeline.distill.entities import canonical
from claude_memory.pipeline.distill.rules import choices, imperatives, norms
from claude_memory.pipeline.distill.rules.match import RuleMatch
from claude_memory.records.claims import Polarity, Statement

MAX_PLAIN_WORDS = 32


def read_rule(clause: Clause) -> Statement | None:
    """The rule that a clause states: asserted if it clearly lasts, else proposed, or None."""
    reading = _reading(clause)
    if reading is None or _describes_the_change(clause):
        return None
    plain = (reading.plain or _said_to_stand(clause, reading)) and _stands_alone(clause, reading)
    if not plain and not _worth_review(clause, reading):
        return None
    return _statement(clause, reading, plain)


def read_as_rule(clause: Clause) -> Statement | None:
    """Like `read_rule`, for text that is known to state a fact: any match is asserted."""
    reading = _reading(clause)
    return _statement(clause, reading, plain=True) if reading else None


def _reading(clause: Clause) -> RuleMatch | None:
    readings = filter(None, (form(clause) for form in _FORMS))
    return next((reading for reading in readings if reading.body), None)


def _anything_said_to_stand(clause: Clause) -> RuleMatch | None:
    core = clause.core
    if not clause.marks & (STANDING | {Cue.BACKGROUND}) or core.first in ("not", "to"):
        return None
    if clause.marks & STANDING == {Cue.NOTED} and _is_only_a_topic(core):
        return None
    is_fact = core.has("finite") or core.opens("pronoun")
    head = core.up_to_comma()
    has_verb = head.has("finite", "negation") or any(map(is_plural, head.words[2:]))
    if core.opens("determiner") and not has_verb and "that" not in clause.whole.words:
        return None
    is_rule = clause.marks & {Cue.RULED, Cue.LASTING}
    return RuleMatch("context" if is_fact and not is_rule else "convention", core, plain=False)


def _is_only_a_topic(core: Span) -> bool:
    """Whether it is a heading or a noun, as in "add to AGENTS.md: cache eviction bug"."""
    is_order = core.opens("task", "practice", "always", "never", "prohibition")
    has_verb = core.has("finite") or any(map(is_plural, core.words[:-1]))
    return len(core) < MIN_SENTENCE_WORDS and not (is_order or has_verb)


_FORMS: tuple[Callable[[Clause], RuleMatch | None], ...] = (
    imperatives.absolute_order,
    imperatives.stop_order,
    imperatives.prohibition,
    choices.deliberate_choice,
    choices.decision,
    norms.preferred,
    norms.permitted,
    choices.change_of_practice,
    choices.supported_version,
    choices.constraint,
    choices.preference,
    choices.team_practice,
    norms.address,
    norms.norm,
    norms.arrangement,
    norms.restyled,
    imperatives.routine,
    _anything_said_to_stand,
    norms.remark,
)


def _describes_the_change(clause: Clause) -> bool:
    """As in "read the old key, but always write the new one now"."""
    is_tacked_on = clause.whole.opens("conjunction") and clause.core.opens("always", "never")
    return is_tacked_on and clause.core.words[-1] == "now" and not clause.core.has("process")


def _said_to_stand(clause: Clause, reading: RuleMatch) -> bool:
    """Whether words like "remember" or "from now on" make it last, whatever its form."""
    core, marks = clause.core, clause.marks & STANDING
    is_reminder = core.opens("existence") and not core.has("must")
    if is_reminder or (reading.predicate == "context" and core.has("past", "for_the_moment")):
        return False
    if core.first == "i" and reading.predicate != "preference":
        return False
    if marks in ({Cue.EVERYWHERE}, {Cue.NOTED}):
        return core.opens("practice") or not core.opens("task")
    if marks == {Cue.INSISTED}:
        return reading.predicate != "context"
    if marks == {Cue.LASTING}:
        is_roadmap = clause.whole.has("some_day") and not _tells_the_agent(core)
        return not (is_roadmap or core.has("wish", "interface"))
    return bool(marks)


def _tells_the_agent(core: Span) -> bool:
    return (
        core.first == "you"
        or core.opens("always", "never", "prohibition")
        or opens_with_verb(core)
        or core.has("process")
    )


def _stands_alone(clause: Clause, reading: RuleMatch) -> bool:
    """Whether it would be understood weeks later, without the conversation."""
    body = reading.body
    enough = len(clause.core) > 1 or body.has("style")
    leans = points_at_the_moment(body) and not clause.setting
    return enough and len(clause.core) <= MAX_PLAIN_WORDS and not leans


def _worth_review(clause: Clause, reading: RuleMatch) -> bool:
    """Whether a rule that is not plain is still more likely to last than not."""
    core = clause.core
    if not is_self_contained(clause, reading.body.without("circumstance", "principle")):
        return False
    if reading.plain or norms.is_remark(clause):
        return True
    if clause.marks & STANDING:
        return not core.opens("existence") and core.first != "i"
    if reading.predicate in ("decision", "constraint", "preference"):
        return True
    if core.opens("task") and not core.opens("following", "prohibition"):
        return False
    about_work = core[:3].has("process") or (reading.negative and core.has("process"))
    is_absolute = core.has("always", "never") and not core.has("wish")
    is_norm = about_work or is_absolute or core.has("style")
    return core.opens("stop") or (is_norm and not core.has("work_in_hand"))


def _statement(clause: Clause, reading: RuleMatch, plain: bool) -> Statement:
    body, old = _split_off_old_value(clause, reading.body)
    old = reading.old or old
    if not clause.setting.opens("contrast"):
        body += clause.setting
    change = bool(old) or Cue.LASTING in clause.marks or clause.core.has("no_longer")
    return Statement(
        predicate=reading.predicate,
        object=(body.without("here", "lasting", "no_longer") or body).spelled,
        text=as_sentence(_readable(clause)),
        quote=clause.quote,
        polarity=Polarity.NEGATIVE if reading.negative else Polarity.POSITIVE,
        scope=scope_of(clause),
        proposed=not plain,
        confidence=PLAIN if plain else LIKELY,
        supersedes=change or reading.is_change or Cue.CORRECTING in clause.marks,
        replaces=canonical(old.spelled),
    )


def _split_off_old_value(clause: Clause, body: Span) -> tuple[Span, Span]:
    """Part "use tabs instead of spaces" into the rule and what it replaces."""
    if clause.setting.opens("contrast"):
        return body, clause.setting.after("contrast")
    rule, old = body.before("contrast"), body.beyond("contrast")
    head = body.up_to_comma()
    tail = body[len(head) + 1 :]
    if not old and tail.opens("negation"):
        if tail.first == "never" and not clause.marks & {Cue.LASTING, Cue.CORRECTING}:
            return head, NOTHING
        rule, old = head, tail.after("negation")
    if not (rule and old):
        return body, NOTHING
    named = old.after("determiner", "using", "preposition").up_to_comma()
    value = named.before("preposition", "subordinator", "when")
    return rule + named[len(value) :], value


def _readable(clause: Clause) -> str:
    said = clause.said or clause.whole
    if said.first == "not":
        return f"Do not {said[1:].after('infinitive').verbatim}"
    return said.verbatim
