"""Step 3b: rules, decisions, constraints and preferences. One function reads each form."""

from collections.abc import Callable
from dataclasses import dataclass

from claude_memory.pipeline.distill.clauses import Clause
from claude_memory.pipeline.distill.marks import STANDING, Mark
from claude_memory.pipeline.distill.entities import canonical, mentioned
from claude_memory.pipeline.distill.span import NOTHING, Span
from claude_memory.pipeline.distill.wording import (
    LIKELY,
    PLAIN,
    as_sentence,
    is_plural,
    opens_with_verb,
    points_at_the_moment,
    scope_of,
)
from claude_memory.records.claims import Polarity, Statement

MAX_PLAIN_WORDS = 32
_MAX_SUBJECT_WORDS = 6


@dataclass(frozen=True, slots=True)
class Reading:
    predicate: str
    body: Span
    """What is to be done or not done."""
    plain: bool
    """The form alone shows that it is meant to last."""
    negative: bool = False
    old: Span = NOTHING
    """What it replaces, where its form names that."""


def read_rule(clause: Clause) -> Statement | None:
    reading = _reading(clause)
    if reading is None:
        return None
    plain = (reading.plain or _said_to_stand(clause, reading)) and _stands_alone(clause, reading)
    if not plain and not _worth_review(clause, reading):
        return None
    return _statement(clause, reading, plain)


def read_as_rule(clause: Clause) -> Statement | None:
    """For words that are known to state a fact: the form is all that is asked for."""
    reading = _reading(clause)
    return _statement(clause, reading, plain=True) if reading else None


def _reading(clause: Clause) -> Reading | None:
    readings = filter(None, (form(clause) for form in _FORMS))
    return next((reading for reading in readings if reading.body), None)


def _absolute_order(clause: Clause) -> Reading | None:
    """ "Never push to main." "We always squash." "You must never log tokens." """
    core = clause.core
    subject = core.first if core.first in ("we", "you") else ""
    rest = core[bool(subject) :]
    modal = rest.starts("must", "should")
    rest = rest[modal:]
    body = rest.after("always", "never")
    if len(body) == len(rest) or not opens_with_verb(body.after("manner")):
        return None
    if subject == "we":
        plain = body.has("process") or (not modal and bool(body.starts("practice")))
        plain &= clause.setting.first != "if"
    else:
        plain = bool(modal or not subject) and not body.has("interface")
        if clause.whole.starts("conjunction") or clause.whole.first == ",":
            plain &= body.has("process", "by_hand") or bool(body.starts("practice", "editing"))
    return Reading("convention", body, plain, negative=bool(rest.starts("never")))


def _prohibition(clause: Clause) -> Reading | None:
    """ "Don't edit the lockfile by hand." "STOP adding comments." "No default exports." """
    core = clause.core
    if length := core.starts("stop"):
        body = core[length:]
        shouted = core[:1].verbatim.isupper() or clause.whole.verbatim.isupper()
        is_habit = body.after("manner").first.endswith("ing") or length > 1
        plain = (shouted and not body.ends("work_in_hand")) or body.has("by_hand") or clause.said.has("generated")
        return Reading("convention", body, plain, negative=True) if is_habit else None
    length = core.starts("prohibition", "negation") if not core.starts("never") else 0
    body = core[length:]
    if not length or (core.first == "no" and body.has("finite")):
        return None
    if core.first == "not" and not opens_with_verb(body):
        return None
    firm = body.has("by_hand", "trunk", "no_longer")
    general = body.starts("hazard") and is_plural(body.words[-1]) and not body.has("work_in_hand", "determiner")
    protects = body.starts("editing") and clause.said.has("generated")
    for_good = Mark.HERE in clause.marks or "ever" in clause.whole.words
    plain = bool(for_good or general or protects or (firm and body.has("process")))
    return Reading("convention", body, plain, negative=True)


def _change_of_practice(clause: Clause) -> Reading | None:
    """ "We switched from single quotes to double quotes." """
    rest = clause.core[1:].after("auxiliary", "adverb")
    if clause.core.first != "we" or not rest.starts("adopt"):
        return None
    rest = rest.after("adopt", "particle").before("when")
    if "to" not in rest.words or rest.first not in ("from", "to"):
        return None
    at = rest.words.index("to")
    new = rest[at + 1 :]
    return Reading("decision", new, plain=new.has("style", "process"), old=rest[1:at])


def _decision(clause: Clause) -> Reading | None:
    """ "We decided to store cents." "Decision: ids are ULIDs." """
    core = clause.core
    if Mark.DECIDED in clause.marks:
        return Reading("decision", core, plain=True)
    rest = core.after("deciders").after("auxiliary", "adverb")
    if not (core.starts("deciders") and (length := rest.starts("decide"))):
        return None
    body = rest[length:]
    negative = rest.words[length - 1] == "against" or bool(body.starts("negation"))
    vague = body.starts("determiner") or len(body) < 2 or body.has("weekday", "trouble")
    plain = bool(clause.reason) or not (vague or core.first == "i" or body.first == "your")
    return Reading("decision", body.after("negation", "infinitive"), plain, negative)


def _deliberate_choice(clause: Clause) -> Reading | None:
    """ "We left out the retry on purpose." "Small commits are preferred." """
    core = clause.core
    chosen = core.has("explicit") and core[1:3].has("using", "decide", "prohibition")
    meant = (chosen or core.has("deliberate")) and not core.has("should", "must", "wish")
    if core.first == "we" and meant:
        body = core[1:].without("deliberate", "explicit")
        what = body.after("prohibition")
        return Reading("decision", what, not points_at_the_moment(what[1:]), what is not body)
    subject, rest = _subject_and_rest(core, "preferred", limit=2 * _MAX_SUBJECT_WORDS)
    return Reading("preference", subject, plain=True) if rest else None


def _constraint(clause: Clause) -> Reading | None:
    """ "We have to support Java 11." "It must run offline." "We can't use GPL code, since ..." """
    core = clause.core
    if core.has("floor") and core.has("be") and not core.starts("task"):
        return Reading("constraint", core, plain=any(map(str.isdigit, core.verbatim)))
    at = core.find("must", "should", "bound")
    subject, rest = core[:at].without("adverb", "be", "empty_modifier"), core[at:]
    if rest.starts("must") and rest.after("must").starts("supported"):
        return Reading("constraint", subject + rest.after("must"), plain=True)
    if not rest or not core[:at] or subject.after("whole", "part", "artifact"):
        return None
    explained = bool(clause.reason) or any(map(str.isdigit, rest.verbatim))
    if subject.first == "we" and rest.starts("bound"):
        negative = rest.first == "not"
        return Reading("constraint", rest.after("negation"), negative or bool(clause.reason or mentioned(rest.verbatim)), negative)
    body = rest.after("must", "should", "adverb")
    if rest.starts("unable"):
        plain = explained and not body[1:].starts("determiner")
        return Reading("constraint", body, plain, negative=True)
    if body.starts("compatibility"):
        firm = bool(rest.starts("must"))
        plain = (explained and (firm or bool(clause.reason))) or (firm and subject.first == "we")
        plain |= any(map(str.isdigit, rest.verbatim)) and bool(mentioned(rest.verbatim))
        return None if rest[:2].has("negation") else Reading("constraint", body, plain)
    if clause.said.has("law"):
        return Reading("constraint", body.after("negation"), True, rest[:2].has("negation"))
    return None


def _preference(clause: Clause) -> Reading | None:
    """ "I always prefer tabs." "I prefer pytest over unittest." """
    core = clause.core
    rest = core[1:].after("habitually", "adverb", "prohibition")
    if core.first != "i" or not (length := rest.starts("prefer")):
        return None
    manner, body = core[1 : len(core) - len(rest)], rest[length:].after("infinitive")
    firm, habit = bool(rest.starts("firm_liking")), manner.has("habitually")
    if not (firm or habit or clause.marks & STANDING):
        return None
    general = not body.starts("determiner", "pronoun")
    plain = general and (habit or body.has("style") or "over" in body.words)
    negative = manner.has("negation") or rest.first in ("hate", "dislike")
    return Reading("preference", body, plain, negative)


def _team_practice(clause: Clause) -> Reading | None:
    """ "We use tabs for indentation." "We only do patch releases." "We don't allow raw SQL." """
    core = clause.core
    body = core[1:].after("adverb", "be", "prohibition", "negation", "future")
    if core.first != "we" or not body.starts("practice", "doing"):
        return None
    manner, what = core[1 : len(core) - len(body)], body[1:]
    negative, dropped = manner.has("negation"), core.has("no_longer")
    general = not what.starts("determiner", "pronoun", "preposition") and not what.has("trouble")
    general &= not (body.first == "keep" and what.first.endswith("ing"))
    usage = body.starts("using") and not negative and what[1:3].has("purpose_of_use")
    emphatic = "only" in manner.words or (core.words[-1] == "here" and what.first[:1] != "`")
    signs = usage or dropped or emphatic or body.has("style") or (clause.reason and not negative)
    plain = (Mark.HERE in clause.marks or (general and signs)) and clause.setting.first != "if"
    old = what.without("no_longer") if dropped else NOTHING
    return Reading("convention", body, bool(plain), negative, old)


def _norm(clause: Clause) -> Reading | None:
    """ "Commit messages must follow X." "Every PR needs a test." "Force pushes are banned." """
    subject, rest = _subject_and_rest(clause.core, "must", "should", "forbidden")
    if not rest or subject.has("pronoun", "finite"):
        return None
    if rest.starts("forbidden"):
        plain = _is_generic(subject)
        return Reading("convention", subject, plain, negative=not rest.has("mandatory"))
    body = rest.after("must", "should", "negation", "always")
    modal = rest[: len(rest) - len(body)]
    is_guess = body.first == "be" and body[1:].first.endswith("ing")
    is_guess |= bool(body.starts("chore")) and not clause.said.has("recurring", "always")
    signs = (
        modal.starts("must") and modal.first != "can",
        modal.has("always", "never"),
        subject.has("process"),
        subject.starts("quantifier"),
        body.has("style", "process"),
        body.has("style"),
    )
    plain = _is_generic(subject) and sum(map(bool, signs)) >= 2 and not is_guess
    negative = modal.has("negation") != (subject.first == "no")
    body = subject.after("prohibition") + body
    return Reading("convention", body, plain and not body.has("interface"), negative)


def _arrangement(clause: Clause) -> Reading | None:
    """ "Prices are always stored as cents." "Ids are ULIDs, never numbers." "Tests live in t/." """
    core = clause.core
    subject, rest = _subject_and_rest(core, "be", "always", "never", "arranged")
    if not rest or not _is_generic(subject) or core.has("trouble", "interface"):
        return None
    body = rest.after("be", "adverb", "negation")
    manner = rest[: len(rest) - len(body)]
    absolute = manner.has("always", "never") or bool(subject.starts("quantifier"))
    arranged, negative = bool(body.starts("arranged")), manner.has("negation")
    contrasted = "," in body.words and body.has("never")
    if not (absolute or arranged or contrasted) or body.first.endswith("ing"):
        return None
    placed = arranged and body.has("preposition")
    plain = not negative and (contrasted or (absolute and (placed or body.has("style"))))
    kept = manner.without("always", "negation")
    return Reading("convention", subject + kept + body, plain, negative)


def _address(clause: Clause) -> Reading | None:
    """ "The staging server listens on port 8443." """
    subject, rest = _subject_and_rest(clause.core, "address")
    place = rest.after("address").first
    if not subject.has("served") or not subject.starts("determiner", "served"):
        return None
    if not (place.isdigit() or "." in place or "localhost" in place):
        return None
    return Reading("context", clause.core, plain=not clause.core.has("trouble", "running", "past"))


def _routine(clause: Clause) -> Reading | None:
    """ "Run the linter before every commit." "In this repo, use tabs." """
    core = clause.core
    body = core.after("addressee", "must", "should", "adverb")
    is_order = body.starts("practice", "task") or (clause.setting.starts("each_time") and opens_with_verb(body))
    if not is_order or body.first == "let":
        return None
    styled = bool(body.starts("practice")) and body.has("style")
    placed = Mark.HERE in clause.marks or body.has("throughout")
    occasion = clause.said.beyond("each_time")
    plain = occasion[:3].has("process") or bool(occasion.after("addressee", "be").starts("editing"))
    plain &= occasion.first != "i" and not clause.said.has("interface") and not core[:3].has("trouble", "be")
    plain |= core.words[-1] == "always" and body.has("process")
    plain |= (styled and placed) or (bool(body.starts("following")) and Mark.HERE in clause.marks and "to" not in body.words)
    return Reading("convention", body, plain)


def _anything_said_to_stand(clause: Clause) -> Reading | None:
    core = clause.core
    if not clause.marks & (STANDING | {Mark.BACKGROUND}) or core.first == "not":
        return None
    is_fact = (core.has("finite") or core.starts("pronoun")) and not clause.marks & {Mark.RULED, Mark.LASTING}
    return Reading("context" if is_fact else "convention", core, plain=False)


_FORMS: tuple[Callable[[Clause], Reading | None], ...] = (
    _absolute_order,
    _prohibition,
    _deliberate_choice,
    _decision,
    _change_of_practice,
    _constraint,
    _preference,
    _team_practice,
    _address,
    _routine,
    _norm,
    _arrangement,
    _anything_said_to_stand,
)


def _subject_and_rest(core: Span, *verbs: str, limit: int = _MAX_SUBJECT_WORDS) -> tuple[Span, Span]:
    at = core.find(*verbs, start=1)
    return (core[:at], core[at:]) if at <= limit else (NOTHING, NOTHING)


def _is_generic(subject: Span) -> bool:
    """Whether it names a kind of thing ("prices", "every PR") and not one thing in view."""
    if subject.starts("quantifier") or subject.first == "our":
        return not subject.has("pointer") and "the" not in subject.words
    if subject.has("determiner", "pronoun", "relative"):
        return False
    return any(map(is_plural, subject.words)) or subject.has("mass_noun")


def _said_to_stand(clause: Clause, reading: Reading) -> bool:
    """Whether words like "remember" or "from now on" make it last, whatever its form."""
    core, marks = clause.core, clause.marks & STANDING
    if (core.starts("existence") and not core.has("must")) or (reading.predicate == "context" and core.has("past", "may")):
        return False
    if core.first == "i" and reading.predicate != "preference":
        return False
    if marks == {Mark.EVERYWHERE}:
        return bool(core.starts("practice") or not core.starts("task"))
    if marks == {Mark.INSISTED}:
        return reading.predicate != "context"
    return bool(marks) and not (marks == {Mark.LASTING} and core.has("wish"))


def _stands_alone(clause: Clause, reading: Reading) -> bool:
    """Whether it would be understood weeks later, without the conversation."""
    body = reading.body
    enough = len(clause.core) > 1 or body.has("style")
    leans = points_at_the_moment(body) and not clause.setting
    return enough and len(clause.core) <= MAX_PLAIN_WORDS and not leans


def _worth_review(clause: Clause, reading: Reading) -> bool:
    if reading.plain or clause.marks & STANDING:
        return True
    if points_at_the_moment(reading.body) or clause.core.has("interface"):
        return False
    if reading.predicate in ("decision", "constraint", "preference"):
        return True
    core = clause.core
    about_work = core[:3].has("process") or (reading.negative and core.has("process"))
    is_errand = core.starts("task") and not core.starts("following")
    return bool(core.starts("stop")) or (not is_errand and (about_work or core.has("always", "never", "style")))


def _statement(clause: Clause, reading: Reading, plain: bool) -> Statement:
    body, old = _split_off_old_value(clause, reading.body)
    old = reading.old or old
    if not clause.setting.starts("contrast"):
        body += clause.setting
    change = bool(old) or Mark.LASTING in clause.marks or clause.core.has("no_longer")
    return Statement(
        predicate=reading.predicate,
        object=(body.without("here", "lasting", "no_longer") or body).spelled,
        text=as_sentence(_readable(clause)),
        quote=clause.quote,
        polarity=Polarity.NEGATIVE if reading.negative else Polarity.POSITIVE,
        scope=scope_of(clause),
        proposed=not plain,
        confidence=PLAIN if plain else LIKELY,
        supersedes=change or Mark.CORRECTING in clause.marks,
        replaces=canonical(old.spelled),
    )


def _split_off_old_value(clause: Clause, body: Span) -> tuple[Span, Span]:
    """Part "use tabs instead of spaces" into the rule and what it replaces."""
    if clause.setting.starts("contrast"):
        return body, clause.setting.after("contrast")
    rule, old = body.before("contrast"), body.beyond("contrast")
    head = body.up_to_comma()
    tail = body[len(head) + 1 :]
    if not old and tail.starts("negation"):
        if tail.first == "never" and not clause.marks & {Mark.LASTING, Mark.CORRECTING}:
            return head, NOTHING
        rule, old = head, tail.after("negation")
    if not (rule and old):
        return body, NOTHING
    named = old.after("determiner", "using", "preposition").up_to_comma()
    value = named.before("preposition", "subordinator", "when")
    return rule + named[len(value) :], value


def _readable(clause: Clause) -> str:
    said = clause.said or clause.whole
    return f"Do not {said[1:].after('infinitive').verbatim}" if said.first == "not" else said.verbatim
