"""Reads the user's "yes" to the assistant's recommendation as a decision."""

from dataclasses import replace

from claude_memory.pipeline.distill.english.lexicon import first_words
from claude_memory.pipeline.distill.english.prefilter import skim
from claude_memory.pipeline.distill.english.prose import own_sentences
from claude_memory.pipeline.distill.english.span import NOTHING, Span, plain
from claude_memory.pipeline.distill.english.wording import (
    as_proposed,
    as_sentence,
    points_at_the_moment,
)
from claude_memory.pipeline.distill.stack.names import mentions
from claude_memory.pipeline.distill.stack.statements import predicate_of, subject_of
from claude_memory.records.claims import Statement

AGREEMENT_OPENINGS = ("We chose ", "We agreed on this: ")
"""How the statements begin whose words come from a reply, and not from the typed turn."""
MAX_ANSWER_CHARS = 200
_MAX_ECHO_WORDS = 3
MAX_PROPOSAL_CHARS = 700
"""How much of the end of a reply is searched for a recommendation."""


def accepted_proposal(answer: list[str], reply: str) -> Statement | None:
    """The recommendation in `reply` that the user's sentences in `answer` accept, if any."""
    ending = reply[-MAX_PROPOSAL_CHARS:]
    if "?" in answer[0] or len(answer[0]) > MAX_ANSWER_CHARS or not _may_assent(answer[0]):
        return None
    agreement = Span.of(answer[0]).after("interjection")
    if not agreement.opens("assent") or Span.of(" ".join(answer[:2])).has("hesitation"):
        return None
    if (
        len(agreement.after("assent", "interjection", "break").before("conjunction"))
        > _MAX_ECHO_WORDS
    ):
        return None
    if "advising" not in skim(ending).lists:
        return None
    sentences = [sentence.text for sentence in own_sentences(ending)]
    offers = [offer for text in sentences if (offer := _offer(Span.of(text), answer[0]))]
    if len({offer.object for offer in offers}) != 1:
        return None
    offer = max(offers, key=lambda offer: len(offer.text))
    if not _only_agrees(agreement, offer) or _asks_something_else(sentences[-1], offer):
        return None
    one_point_of_many = offer.predicate == "decision" and len(reply) > MAX_PROPOSAL_CHARS
    return as_proposed(offer) if one_point_of_many else offer


def _may_assent(sentence: str) -> bool:
    return plain(sentence.partition(" ")[0].rstrip(",.!"))[0] in first_words(
        "assent", "interjection"
    )


def _offer(sentence: Span, answer: str) -> Statement | None:
    """What a sentence recommends, as the statement that accepting it would make."""
    claim = sentence.before("reason")
    if claim.has("recommend"):
        advice = claim.beyond("recommend").before("break")
    elif claim.has("praised"):
        advice = claim.after("afterthought").before("praised")
    else:
        return None
    what, reason = advice.after("recommend_link"), sentence[sentence.find("reason") :].verbatim
    if not what or "or" in what.words:
        return None
    chosen = Statement(predicate="decision", object=what.spelled, text="", quote=answer)
    if names := mentions(what):
        name = names[0].name
        purpose = names[0].purpose or _purpose_elsewhere(claim)
        text = as_sentence(f"We chose {name.value} {purpose.verbatim} {reason}")
        predicate, subject = predicate_of(names[0], NOTHING), subject_of(purpose)
        chosen = replace(chosen, predicate=predicate, subject=subject, object=name.value, text=text)
        return chosen if name.entity or purpose else as_proposed(chosen)
    is_tool = what[1:2].has("purpose_of_use") and not what.opens("not_a_name", "task")
    is_design = claim[: len(claim) - len(what) + 1].has("design_verb")
    if len(what) < 2 or not (is_tool or is_design) or points_at_the_moment(what):
        return None
    return replace(chosen, text=as_sentence(f"We agreed on this: {what.verbatim} {reason}"))


def _purpose_elsewhere(claim: Span) -> Span:
    """In "for jobs, I suggest X" and "X is the best fit for jobs"."""
    words = claim.beyond("praised") or claim.before("recommend")
    return words if words.first == "for" else NOTHING


def _only_agrees(agreement: Span, offer: Statement) -> bool:
    rest = agreement.after("assent", "interjection", "break")
    if rest.first in offer.object.lower().split():
        rest = rest[1:].after("assent")
    return not rest or rest.first in ("and", "then")


def _asks_something_else(last: str, offer: Statement) -> bool:
    if not last.endswith("?"):
        return False
    question = Span.of(last)
    about_offer = offer.object.lower() in last.lower() or question.has("recommend", "proceed")
    about_offer |= question.words == ("shall", "i")
    return "or" in question.words or not about_offer
