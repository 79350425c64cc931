"""A shared fact: all of a fact that leaves the machine. It has no place for a quote."""

from dataclasses import replace
from typing import Annotated, Self

import msgspec

from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import WHOLE_PROJECT, Polarity, Statement, When
from claude_memory.records.model_json import MAX_TEXT
from claude_memory.records.text import one_line, without_invisible

MAX_BYTES = 12_000
"""As JSON. The server allows more, since it counts the spaces that it adds."""

_Text = Annotated[str, msgspec.Meta(pattern=r"\S")]


class SharedFact(msgspec.Struct, frozen=True):
    """`subject`, `object` and `polarity` are the parts of the sentence by which facts compare."""

    text: _Text
    kind: Annotated[str, msgspec.Meta(pattern=r"\A\w{1,100}\Z")]
    subject: str
    object: _Text
    polarity: Polarity
    weight: Annotated[int, msgspec.Meta(ge=1, le=3)]
    reason: str
    when: When

    @classmethod
    def of(cls, said: Statement, *, is_edited: bool = False) -> Self:
        """An edited fact keeps its old words as its object, so its sentence is read afresh."""
        parts = _read_again(said) if is_edited else said
        return cls(
            text=said.text,
            kind=said.predicate,
            subject=parts.subject,
            object=parts.object,
            polarity=parts.polarity,
            weight=said.weight,
            reason=said.reason,
            when=said.when,
        )

    @classmethod
    def from_json(cls, text: str) -> Self | None:
        """None if it is not one. Fields that a later version adds are ignored."""
        try:
            return msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, RecursionError):
            return None

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    def statement(self, author: str, quote: str) -> Statement:
        """As a teammate stores it: bounded, on one line, with no secret and nothing invisible."""
        return Statement(
            predicate=self.kind,
            subject=_clean(self.subject) or WHOLE_PROJECT,
            object=_clean(self.object),
            text=_clean(self.text),
            quote=quote,
            polarity=self.polarity,
            weight=self.weight,
            reason=_clean(self.reason),
            when=self.when.map(_clean),
            author=one_line(without_invisible(author)) or "?",
        )


def _read_again(said: Statement) -> Statement:
    alike = (read for read in read_as_stated(said.text) if read.predicate == said.predicate)
    whole = replace(said, subject=WHOLE_PROJECT, object=said.text, polarity=Polarity.POSITIVE)
    return next(alike, whole)


def _clean(text: str) -> str:
    return one_line(redact(without_invisible(text)), MAX_TEXT)
