"""What goes into one request: typed turns, a little of the prose around them, and known facts."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from claude_memory.pipeline.resolve.normalize import normalize_text
from claude_memory.records.claims import WHOLE_PROJECT, Polarity, Statement
from claude_memory.records.facts import Fact
from claude_memory.records.messages import Message, Role, Via
from claude_memory.records.predicates import PredicatePolicy, family_of
from claude_memory.records.text import count_tokens, one_line

BATCH_TOKENS = 3000
TURN_TOKENS = 2500
PASTE_TOKENS = 60
PROSE_TOKENS = 120
KNOWN_TOKENS = 200
TAG_TOKENS = 7
"""Those around each message, which outweigh a short one."""
GAP = " […] "


@dataclass(frozen=True, slots=True)
class Excerpt:
    message: Message
    text: str
    """As much of it as is sent."""

    @property
    def tokens(self) -> int:
        return count_tokens(self.text) + TAG_TOKENS


@dataclass(frozen=True, slots=True)
class LlmBatch:
    """A stretch of one session."""

    excerpts: tuple[Excerpt, ...]
    known: Mapping[str, Statement] = field(default_factory=dict)
    """The related facts, by id."""

    @property
    def turns(self) -> list[Message]:
        return [excerpt.message for excerpt in self.excerpts if excerpt.message.typed]


def batches_of(
    talk: Sequence[Message], wanted: Collection[str], *, outcomes: bool, tokens: int = BATCH_TOKENS
) -> Iterator[LlmBatch]:
    """Each wanted turn comes with the reply before it; with `outcomes`, the one after it too."""
    taken: dict[str, Excerpt] = {}
    for exchange in _exchanges(talk, wanted, outcomes):
        excerpts = {message.id: _excerpt(message) for message in exchange}
        if taken and sum(e.tokens for e in (taken | excerpts).values()) > tokens:
            yield LlmBatch(tuple(taken.values()))
            taken = {}
        taken |= excerpts
    if taken:
        yield LlmBatch(tuple(taken.values()))


def with_related(
    batch: LlmBatch, facts: Iterable[Fact], policies: Mapping[str, PredicatePolicy]
) -> LlmBatch:
    """Add the facts that its turns are likeliest to change, of those said before they end."""
    words = {w for e in batch.excerpts if e.message.typed for w in normalize_text(e.text).affirmed}

    def likelihood(fact: Fact) -> tuple[bool, float]:
        # "We moved to Fly" shares no word with the one host that it replaces.
        single = policies.get(fact.statement.predicate, PredicatePolicy()).values == "one"
        own = normalize_text(fact.statement.object).affirmed
        return single, len(own & words) / (len(own) + 1)

    end = batch.turns[-1].at
    earlier = (f for f in facts if f.valid_from < end)
    statements = (f for f in earlier if family_of(f.statement.predicate) == "statements")
    known, room = {}, KNOWN_TOKENS
    for fact in sorted(statements, key=likelihood, reverse=True):
        if (room := room - count_tokens(known_line(fact.statement))) < 0:
            break
        known[fact.id] = fact.statement
    return replace(batch, known=known)


def known_line(said: Statement) -> str:
    subject = "" if said.subject == WHOLE_PROJECT else f"{said.subject} "
    negation = " (negative)" if said.polarity is Polarity.NEGATIVE else ""
    return one_line(f"{subject}{said.predicate}{negation}: {said.object}", 200)


def _exchanges(
    talk: Sequence[Message], wanted: Collection[str], outcomes: bool
) -> Iterator[list[Message]]:
    prompts = [place for place, message in enumerate(talk) if message.role is Role.USER]
    for place, following in zip(prompts, [*prompts[1:], len(talk)], strict=False):
        if talk[place].id in wanted:
            before = talk[max(place - 1, 0) : place]
            after = talk[place + 1 : following][-1:] if outcomes else []
            yield [*filter(_is_reply, before), talk[place], *filter(_is_reply, after)]


def _is_reply(message: Message) -> bool:
    return message.role is Role.ASSISTANT and message.via is Via.DIRECT


def _excerpt(message: Message) -> Excerpt:
    if not message.typed:
        return Excerpt(message, _ends_of(message.text, PROSE_TOKENS))
    pieces, start = [], 0
    for begin, end in message.pasted:
        paste = _ends_of(message.text[begin:end], PASTE_TOKENS)
        pieces += [message.text[start:begin], f"<pasted>{paste}</pasted>"]
        start = end
    return Excerpt(message, _ends_of("".join([*pieces, message.text[start:]]), TURN_TOKENS))


def _ends_of(text: str, tokens: int) -> str:
    """The point of a long text is at its start or its end."""
    if (whole := count_tokens(text)) <= tokens:
        return text
    half = len(text) * tokens // whole // 2
    return text[:half] + GAP + text[-half:]
