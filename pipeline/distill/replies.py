"""A "yes" to what the assistant has just recommended is a decision."""

from claude_memory.pipeline.distill.names import Mention, mentions, name_at
from claude_memory.pipeline.distill.prose import own_sentences
from claude_memory.pipeline.distill.span import NOTHING, Span
from claude_memory.pipeline.distill.stack import predicate_of, subject_of
from claude_memory.pipeline.distill.wording import LIKELY, PLAIN, as_sentence
from claude_memory.records.claims import Statement

MAX_PROPOSAL_CHARS = 700
"""A "yes" answers the end of a reply."""


def accepted_proposal(answer: str, reply: str) -> Statement | None:
    words = Span.of(answer)
    if "?" in answer or not words.after("interjection").starts("assent"):
        return None
    sentences = [sentence.text for sentence in own_sentences(reply[-MAX_PROPOSAL_CHARS:])]
    offers = [offer for text in sentences if (offer := _offer(Span.of(text)))]
    if len({mention.name.value for mention, _ in offers}) != 1:
        return None
    mention, reason = offers[0]
    if not _only_agrees(words, mention) or _asks_something_else(sentences[-1], mention):
        return None
    plain = mention.name.entity is not None or bool(mention.purpose)
    return Statement(
        predicate=predicate_of(mention, NOTHING),
        object=mention.name.value,
        text=as_sentence(f"We chose {mention.name.value} {mention.purpose.verbatim} {reason}"),
        quote=answer,
        subject=subject_of(mention.purpose),
        proposed=not plain,
        confidence=PLAIN if plain else LIKELY,
    )


def _offer(sentence: Span) -> tuple[Mention, str] | None:
    """The one name that a sentence recommends, and the reason that it gives."""
    claim = sentence.before("reason")
    if claim.has("recommend"):
        names = mentions(claim.beyond("recommend").after("recommend_link").before("break"))
    else:
        names = mentions(claim.before("praised")) if claim.has("praised") else []
    if not names or any(mention.link.first == "or" for mention in names):
        return None
    return names[0], sentence[sentence.find("reason") :].verbatim


def _only_agrees(answer: Span, offered: Mention) -> bool:
    rest = answer.after("assent", "interjection", "break")
    name = name_at(rest)
    if name and name.value == offered.name.value:
        rest = rest[name.length :].after("assent")
    return not rest or (rest.first in ("and", "then") and not rest.has("negation", "doubt"))


def _asks_something_else(last: str, offered: Mention) -> bool:
    question = Span.of(last)
    if not last.endswith("?") or offered.name.value.lower() in last.lower() or _offer(question):
        return " or " in last and last.endswith("?")
    return not question.has("proceed")
