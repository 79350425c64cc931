"""Sentence patterns for rules given as imperatives, such as "never push to main"."""

from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.cues import Cue
from claude_memory.pipeline.distill.english.span import Span
from claude_memory.pipeline.distill.english.wording import is_plural, opens_with_verb
from claude_memory.pipeline.distill.rules.match import RuleMatch


def absolute_order(clause: Clause) -> RuleMatch | None:
    """As in "never push to main", "we always squash", "you must never log tokens"."""
    core = clause.core
    subject = core.first if core.first in ("we", "you", "let") else ""
    rest = core[core.starts("addressee", "let_us") :]
    modal = rest.starts("must", "should")
    rest = rest[modal:]
    body = rest.after("always", "never")
    if len(body) == len(rest) or not opens_with_verb(body.after("manner")):
        return None
    if body.opens("befall"):
        return None
    if subject in ("we", "let"):
        is_habit = not modal and body.opens("practice")
        about_work = body.has("workflow", "style", "in_all_work")
        plain = (is_habit or about_work) and clause.setting.first != "if"
    else:
        is_complaint = subject == "you" and not modal
        plain = not is_complaint and not _may_specify_the_feature(clause, body)
    return RuleMatch("convention", body, plain, negative=rest.opens("never"))


def stop_order(clause: Clause) -> RuleMatch | None:
    """As in "STOP adding comments". "Stop the server" names no habit."""
    length = clause.core.starts("stop")
    body = clause.core[length:]
    if not length or not (length > 1 or body.after("manner").first.endswith("ing")):
        return None
    shouted = clause.core[:1].verbatim.isupper() and not body.ends("work_in_hand")
    guards_a_path = body.opens("editing") and any(map(_is_path, body.words))
    plain = shouted or guards_a_path or body.has("by_hand") or clause.said.has("generated")
    return RuleMatch("convention", body, plain, negative=True)


def prohibition(clause: Clause) -> RuleMatch | None:
    """As in "don't edit the lockfile by hand", "no default exports"."""
    core = clause.core
    if core.opens("never") or not core.opens("prohibition", "negation"):
        return None
    body = core[core.starts("prohibition", "negation") :]
    is_report = core.first == "no" and body.has("finite")
    if is_report or (core.first == "not" and not opens_with_verb(body)):
        return None
    for_good = Cue.HERE in clause.marks or "ever" in clause.whole.words[-1:]
    for_good |= core.first != "no" and "ever" in clause.whole.words
    return RuleMatch("convention", body, for_good or _guards_the_project(clause, body), True)


def routine(clause: Clause) -> RuleMatch | None:
    """As in "run the linter before every commit", "in this repo, use tabs"."""
    body = clause.core.after("addressee", "must", "should", "adverb")
    on_occasion = clause.setting.opens("each_time") and opens_with_verb(body)
    if not (on_occasion or body.opens("practice", "task")) or body.first == "let":
        return None
    return RuleMatch("convention", body, _recurs(clause) or _covers_the_project(clause, body))


def _may_specify_the_feature(clause: Clause, body: Span) -> bool:
    """Whether an order may describe the current task, as "and always return a list" does."""
    whole = clause.whole
    tacked_on = whole.first in ("and", "but", "then", ",") or clause.setting.first == "if"
    about_work = body.has("process", "by_hand") or body.opens("practice", "editing", "hazard")
    is_behaviour = body.opens("behaviour") or ("here" in body.words and not about_work)
    is_behaviour &= not body.has("process", "by_hand", "throughout")
    is_bare = len(body) == 1 and not body.has("process", "hazard")
    return body.has("interface") or is_behaviour or is_bare or (tacked_on and not about_work)


def _guards_the_project(clause: Clause, body: Span) -> bool:
    """Whether a "don't" is a lasting rule, such as one about secrets or generated files."""
    if body.opens("hazard") and is_plural(body.words[-1]):
        return not body.has("work_in_hand", "determiner")
    if body.opens("editing") and clause.said.has("generated"):
        return True
    if body.has("in_all_work") and not body.has("work_in_hand", "pointer"):
        return True
    return body.has("by_hand", "trunk", "no_longer") and body.has("process")


def _is_path(word: str) -> bool:
    return "/" in word or "." in word


def _recurs(clause: Clause) -> bool:
    core, occasion = clause.core, clause.said.beyond("each_time")
    describes = core.first == "we" or core[:3].has("trouble", "be")
    if describes or occasion.first in ("i", "the") or clause.said.has("interface"):
        return False
    if core.words[-1] == "always":
        return core.has("process") or core.opens("following")
    on_each_edit = occasion.after("addressee", "be").opens("editing")
    return on_each_edit or occasion[:3].has("process", "unit_of_work")


def _covers_the_project(clause: Clause, body: Span) -> bool:
    here = Cue.HERE in clause.marks
    if body.opens("practice") and body.has("style"):
        return here or body.has("throughout")
    return here and body.opens("following") and "to" not in body.words
