"""The memory as a model is shown it: one line a fact, narrowed when it is too large."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from claude_memory.pipeline.resolve.normalize import normalize_text
from claude_memory.records.claims import Claim
from claude_memory.records.facts import Fact, Status
from claude_memory.records.ids import SHORT_ID
from claude_memory.records.text import count_tokens, one_line
from claude_memory.records.times import to_iso

MAX_LINE_CHARS = 300


@dataclass(frozen=True, slots=True)
class Known:
    """A fact that a request may list."""

    fact: Fact
    receipts: tuple[Claim, ...]
    """Oldest first."""
    locked: bool
    """A model may not change it: a person has vouched for it, or it holds in every project."""
    listed_as: str = ""
    """The id that the fact had when it was listed, which an earlier receipt may have changed."""

    @property
    def short_id(self) -> str:
        return (self.listed_as or self.fact.id)[:SHORT_ID]

    @property
    def tokens(self) -> int:
        return count_tokens(self.line()) + 1

    def line(self, *, dated: bool = False) -> str:
        fact = self.fact
        marks = {
            f"w{fact.statement.weight}": True,
            f"x{fact.sessions}": fact.sessions > 1,
            to_iso(fact.last_said)[:10]: dated,
            "tentative": fact.status is Status.PROPOSED,
            "locked": self.locked,
        }
        label = " ".join(mark for mark, applies in marks.items() if applies)
        return f"{self.short_id} {label}: {one_line(fact.statement.text, MAX_LINE_CHARS)}"


def bearing_on(
    talk: str, memory: Sequence[Known], tokens: int, *, dated: bool = False
) -> list[Known]:
    """As many facts as fit, oldest first: those that share rare words with the talk, or weigh most.

    Weight counts because a rule about how to work seldom shares a word with a turn that repeats it.
    """
    said = {word for line in talk.split("\n") for word in normalize_text(line).affirmed}
    words = {k.fact.id: normalize_text(k.fact.statement.text).affirmed for k in memory}
    holders = Counter(word for some in words.values() for word in some)

    def bearing(known: Known) -> float:
        fact = known.fact
        rarity = {word: math.log(1 + len(memory) / holders[word]) for word in words[fact.id]}
        shared = sum(rarity[word] for word in rarity.keys() & said) / (sum(rarity.values()) or 1)
        return 4 * shared + fact.statement.weight / 2 + min(fact.sessions, 5) / 10

    kept = []
    for known in sorted(memory, key=bearing, reverse=True):
        if (tokens := tokens - count_tokens(known.line(dated=dated)) - 1) < 0:
            break
        kept.append(known)
    return sorted(kept, key=lambda known: (known.fact.valid_from, known.fact.id))
