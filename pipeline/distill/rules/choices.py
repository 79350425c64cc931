"""Sentence patterns for what "we" or "I" decided, prefer, usually do or are required to do."""

from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.cues import STANDING, Cue
from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.distill.english.wording import points_at_the_moment
from claude_memory.pipeline.distill.entities import mentioned
from claude_memory.pipeline.distill.rules.match import RuleMatch


def deliberate_choice(clause: Clause) -> RuleMatch | None:
    """As in "we left out the retry on purpose"."""
    core = clause.core
    if core.first != "we" or core.has("should", "must", "wish"):
        return None
    chosen = core.has("explicit") and core[1:3].has("using", "decide", "prohibition")
    if not (chosen or core.has("deliberate")):
        return None
    act = core[1:].without("deliberate", "explicit")
    body = act.after("prohibition")
    return RuleMatch("decision", body, not points_at_the_moment(body[1:]), act.opens("prohibition"))


def decision(clause: Clause) -> RuleMatch | None:
    """As in "we decided to store cents", "decision: ids are ULIDs"."""
    core = clause.core
    if Cue.DECIDED in clause.marks:
        return RuleMatch("decision", core, plain=True)
    if length := core.starts("let_us_choose"):
        body = core[length:]
        is_firm = not core.has("go_with") and not body.opens("determiner")
        return RuleMatch("decision", body, is_firm) if is_firm or clause.reason else None
    rest = core.after("deciders").after("auxiliary", "adverb")
    if not (core.opens("deciders") and (length := rest.starts("decide"))):
        return None
    body = rest[length:]
    negative = rest.words[length - 1] == "against" or body.opens("negation")
    vague = len(body) < 2 or body.opens("determiner") or body.has("weekday", "trouble")
    plain = _gives_a_reason(clause) or not (vague or core.first == "i")
    return RuleMatch("decision", body.after("negation", "infinitive"), plain, negative)


def change_of_practice(clause: Clause) -> RuleMatch | None:
    """As in "we switched from single quotes to double quotes"."""
    if clause.core.first != "we":
        return None
    verb = clause.core[1:].after("auxiliary", "adverb")
    rest = verb.after("adopt", "particle")
    rest = rest if rest.has("contrast") else rest.before("when")
    if not verb.opens("adopt") or rest.first not in ("from", "to") or "to" not in rest.words:
        return None
    at = rest.words.index("to")
    new = rest[at + 1 :]
    return RuleMatch("decision", new, plain=new.has("style", "process"), old=rest[1:at])


def supported_version(clause: Clause) -> RuleMatch | None:
    """As in "Java 8 has to stay supported", "our oldest supported Ruby is 2.7"."""
    core = clause.core
    if core.beyond("must").opens("supported"):
        return RuleMatch("constraint", core.without("must"), plain=True)
    if core.has("floor") and core.has("be") and not core.opens("task"):
        return RuleMatch("constraint", core, plain=_has_number(core))
    return None


def constraint(clause: Clause) -> RuleMatch | None:
    """As in "we have to support Java 11", "we can't use GPL code, since ..."."""
    core = clause.core
    at = core.find("must", "should", "bound")
    subject, rest = core[:at].without("adverb", "be", "empty_modifier"), core[at:]
    if not at or not rest or subject.after("whole", "part", "artifact"):
        return None
    body = rest.after("must", "should", "adverb", "negation")
    negative = rest[:2].has("negation")
    explained = bool(clause.reason)
    versioned = _has_number(rest) and bool(mentioned(rest.verbatim))
    if rest.opens("bound"):
        plain = subject.first == "we" and (negative or explained or versioned)
    elif rest.opens("unable"):
        plain = (explained or _has_number(rest)) and not body[1:].opens("determiner")
        plain |= clause.said.has("law")
    elif not negative and (body.opens("compatibility") or _keeps_working(body)):
        names_a_target = rest.has("platform") or not body[1:].verbatim.islower()
        specific = _has_number(rest) or (subject.first == "we" and names_a_target)
        firm = rest.opens("must") and specific
        plain = firm or explained or versioned
    elif negative and rest.opens("must") and body[1:].first == "any":
        plain = body.has("process")
    elif not (plain := clause.said.has("law")):
        return None
    return RuleMatch("constraint", body, plain, negative)


def preference(clause: Clause) -> RuleMatch | None:
    """As in "I always prefer tabs", "I prefer pytest over unittest"."""
    core = clause.core
    rest = core[1:].after("habitually", "adverb", "prohibition")
    if core.first != "i" or not (length := rest.starts("prefer")):
        return None
    manner, body = core[1 : len(core) - len(rest)], rest[length:].after("infinitive")
    is_habit = manner.has("habitually") or "ever" in clause.whole.words
    if not (is_habit or rest.opens("firm_liking") or clause.marks & STANDING):
        return None
    general = not body.opens("determiner", "pronoun")
    plain = general and (is_habit or body.has("style") or "over" in body.words)
    negative = manner.has("negation") or rest.opens("disliking")
    return RuleMatch("preference", body, plain, negative)


def team_practice(clause: Clause) -> RuleMatch | None:
    """As in "we use tabs for indentation", "we only do patch releases"."""
    core = clause.core
    body = core[1:].after("adverb", "be", "prohibition", "negation", "future")
    manner, what = core[1 : len(core) - len(body)], body[1:]
    is_local_custom = core.words[-1:] == ("here",) and manner.has("negation") and _is_general(what)
    is_local_custom &= not body.opens("befall", "lacking")
    if core.first != "we" or not (body.opens("practice", "doing") or is_local_custom):
        return None
    negative, dropped = manner.has("negation"), core.has("no_longer")
    has_purpose = body.opens("using") and what[1:3].has("purpose_of_use")
    has_purpose |= _gives_a_reason(clause)
    emphatic = "only" in manner.words or core.words[-1] == "here"
    emphatic |= what.opens("quantifier") and what[:3].has("workflow") and not manner
    is_custom = emphatic or dropped or body.has("style") or (has_purpose and not negative)
    plain = Cue.HERE in clause.marks or (is_custom and _is_general(what))
    plain |= dropped and what.has("recurring")
    old = what.without("no_longer") if dropped else NOTHING
    return RuleMatch("convention", body, plain and clause.setting.first != "if", negative, old)


def _gives_a_reason(clause: Clause) -> bool:
    """A task tacked on, as in "..., apply it", is kept as a reason but is none."""
    reason = clause.reason.after("break")
    return bool(reason) and not (len(reason) == 2 and reason.ends("pointer"))


def _keeps_working(body: Span) -> bool:
    return body.first == "keep" and body[:4].has("working")


def _is_general(what: Span) -> bool:
    """Not "the first element", "`that_function`" or, after "keep", "losing data"."""
    particular = what.opens("determiner", "pronoun", "preposition") or what.first.startswith("`")
    return not (particular or what.first.endswith("ing") or what.has("trouble"))


def _has_number(words: Span) -> bool:
    return any(map(str.isdigit, words.verbatim))
