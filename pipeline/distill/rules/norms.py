"""Sentence patterns for general statements, such as "every PR needs a test"."""

from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.distill.english.wording import (
    is_plural,
)
from claude_memory.pipeline.distill.rules.match import RuleMatch

_MAX_SUBJECT_WORDS = 6


def preferred(clause: Clause) -> RuleMatch | None:
    """As in "small commits are preferred"."""
    subject, rest = _subject_and_rest(clause.core, "preferred", limit=2 * _MAX_SUBJECT_WORDS)
    return RuleMatch("preference", subject, plain=True) if rest else None


def permitted(clause: Clause) -> RuleMatch | None:
    """As in "default exports are allowed now", which lifts a ban."""
    subject, rest = _subject_and_rest(clause.core, "permitted")
    if not rest.has("changed") or not _is_generic(subject):
        return None
    return RuleMatch("convention", subject, not rest.after("permitted", "changed"), is_change=True)


def address(clause: Clause) -> RuleMatch | None:
    """As in "the staging server listens on port 8443"."""
    subject, rest = _subject_and_rest(clause.core, "address")
    place = rest.after("address").first
    if not subject.has("served") or not subject.opens("determiner", "served"):
        return None
    if not (place.isdigit() or "." in place or "localhost" in place):
        return None
    plain = not clause.core.has("trouble", "running", "past")
    return RuleMatch("context", clause.core, plain, is_change=clause.core.has("changed"))


def norm(clause: Clause) -> RuleMatch | None:
    """As in "commit messages must follow X", "every PR needs a test", "force pushes are banned"."""
    subject, rest = _subject_and_rest(clause.core, "must", "should", "requiring", "forbidden")
    if not rest or subject.has("pronoun", "finite", "relative"):
        return None
    if rest.opens("forbidden"):
        plain = _is_generic(subject)
        return RuleMatch("convention", subject, plain, negative=not rest.has("mandatory"))
    body = rest.after("must", "should", "negation", "always")
    modal = rest[: len(rest) - len(body)]
    is_guess = body.first == "be" and body[1:].first.endswith("ing")
    is_guess |= body.opens("chore") and not clause.said.has("recurring", "always")
    signs = (
        modal.opens("must") and modal.first != "can",
        modal.first == "must" and not subject.has("users") and not body.has("ability"),
        modal.has("always", "never"),
        subject.opens("quantifier") and subject.has("process") and body.has("process"),
        subject.has("process"),
        subject.starts("quantifier"),
        body.has("style", "process"),
        body.has("style"),
    )
    plain = _is_generic(subject) and sum(map(bool, signs)) >= 2 and not is_guess
    negative = modal.has("negation") != (subject.first == "no")
    body = subject.after("prohibition") + body
    return RuleMatch("convention", body, plain and not body.has("interface"), negative)


def restyled(clause: Clause) -> RuleMatch | None:
    """As in "JSON keys are camelCase now, not snake_case"."""
    subject, rest = _subject_and_rest(clause.core, "be", "using")
    body = rest.after("be", "using", "adverb")
    if not (body.opens("style") and _is_generic(subject)):
        return None
    return RuleMatch("convention", subject + body, plain=body.has("contrast", "negation"))


def arrangement(clause: Clause) -> RuleMatch | None:
    """As in "prices are always stored as cents", "ids are ULIDs, never numbers"."""
    core = clause.core
    subject, rest = _subject_and_rest(core, "be", "always", "never", "arranged")
    if len(rest) < 2 or not _is_generic(subject) or core.has("trouble", "interface"):
        return None
    body = rest.after("be", "adverb", "negation")
    manner = rest[: len(rest) - len(body)]
    absolute = manner.has("always", "never") or subject.opens("quantifier")
    arranged, negative = body.opens("arranged"), manner.has("negation")
    contrasted = "," in body.words and body.has("never")
    if not (absolute or arranged or contrasted) or body.first.endswith("ing"):
        return None
    is_report = manner.has("report") or not (manner or body.opens("located"))
    is_report |= body[1:].first == ","
    placed = arranged and body.has("preposition") and not is_report
    plain = not negative and (contrasted or (absolute and (placed or body.has("style"))))
    kept = manner.without("always", "negation")
    return RuleMatch("convention", subject + kept + body, plain, negative)


def remark(clause: Clause) -> RuleMatch | None:
    """As in "our users are on slow networks", "speed is not a goal". It is never plain."""
    return RuleMatch("context", clause.core, plain=False) if is_remark(clause) else None


def is_remark(clause: Clause) -> bool:
    return clause.core.has("circumstance", "principle")


def _subject_and_rest(
    core: Span, *verbs: str, limit: int = _MAX_SUBJECT_WORDS
) -> tuple[Span, Span]:
    at = core.find(*verbs, start=1)
    return (core[:at], core[at:]) if at <= limit else (NOTHING, NOTHING)


def _is_generic(subject: Span) -> bool:
    """Whether it names a kind of thing ("prices", "every PR") and not one thing in view."""
    if subject.opens("quantifier") or subject.first == "our":
        return not subject.has("pointer") and "the" not in subject.words
    if subject.has("determiner", "pronoun", "relative"):
        return False
    return any(map(is_plural, subject.words)) or subject.has("mass_noun")
