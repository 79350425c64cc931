"""Checks an answer's citations and `when` against the messages that its request showed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from claude_memory.pipeline.llm.answer import Citation
from claude_memory.pipeline.llm.passages import find_quote, passages_of
from claude_memory.records.claims import When
from claude_memory.records.messages import Message, Role
from claude_memory.records.model_json import Occasions
from claude_memory.records.text import count_tokens, one_line

MIN_STATEMENT_TOKENS = 3
"""A bare "yes" or "ok" could stand behind any fact."""
MIN_ERROR_CHARS = 8
MIN_LITERAL_CHARS = 2
MAX_LITERALS = 5

_WILDCARD = re.compile(r"[*?]+/?")


@dataclass(frozen=True, slots=True)
class Receipt:
    """Words that are really in a message."""

    message: Message
    quote: str
    pasted: bool

    @property
    def typed(self) -> bool:
        return self.message.typed and not self.pasted

    @property
    def by_assistant(self) -> bool:
        return self.message.role is Role.ASSISTANT and not self.pasted

    @property
    def says_something(self) -> bool:
        return count_tokens(self.quote) >= MIN_STATEMENT_TOKENS


class Shown:
    """The messages of one request, by their numbers."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._messages = messages
        self._passages = cache(lambda number: passages_of(messages[number - 1]))

    def receipt(self, citation: Citation) -> Receipt | None:
        """None if there is no such message, or the quote is not in it."""
        if not 1 <= citation.message <= len(self._messages):
            return None
        found = find_quote(self._passages(citation.message), citation.quote)
        message = self._messages[citation.message - 1]
        return Receipt(message, found.text, found.pasted) if found else None

    def occasions(self, asked: Occasions, receipts: Sequence[Receipt]) -> When:
        """The literals that occur in the cited messages, or in the two shown before each."""
        cited = {receipt.message.id for receipt in receipts}
        near = [
            earlier.text
            for place, message in enumerate(self._messages)
            if message.id in cited
            for earlier in self._messages[max(place - 2, 0) : place + 1]
            if earlier.session_id == message.session_id
        ]
        text = one_line(" ".join(near))

        def occurring(
            literals: Sequence[str], least: int, *, glob: bool = False
        ) -> tuple[str, ...]:
            kept = []
            for literal in map(one_line, literals):
                parts = _WILDCARD.split(literal) if glob else [literal]
                if max(map(len, parts)) >= least and all(part in text for part in parts):
                    kept.append(literal)
            return tuple(kept[:MAX_LITERALS])

        return When(
            errors=occurring(asked.errors, MIN_ERROR_CHARS),
            paths=occurring(asked.paths, MIN_LITERAL_CHARS, glob=True),
            commands=occurring(asked.commands, MIN_LITERAL_CHARS),
        )
