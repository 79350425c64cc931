"""Finds the names in "Postgres 16 for orders, deployed on Fly", and what is said of each."""

import re
from dataclasses import dataclass

from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.distill.entities import MAX_NAME_WORDS, Entity, canonical, find_entity

_VERSION = re.compile(r"\(?v?\d{1,4}(?:\.(?:\d+|x))*\+?\)?")
_UNLISTED = re.compile(r"`[\w@][\w@./-]*`|[a-z]*[A-Z][\w.+-]*")


@dataclass(frozen=True, slots=True)
class StackName:
    """A technology's name in a sentence. `entity` is None if unknown; `length` is in words."""

    value: str
    entity: Entity | None
    length: int
    is_code: bool = False
    """It was in backticks, so it may be a function as well as a tool."""


@dataclass(frozen=True, slots=True)
class Mention:
    """A technology's name, with the words before and after it that are about it."""

    link: Span
    """The words that lead to the name: "and deployed on"."""
    name: StackName
    kind: Span
    """The noun after it: "a React frontend"."""
    remarks: Span
    """What else is said before the next name."""

    @property
    def purpose(self) -> Span:
        """As in "for caching", "in production"."""
        words = self.remarks.after("when").up_to_comma().before("when", "relative")
        return words if words.opens("purpose", "part") or words.first == "locally" else NOTHING


def name_at(words: Span) -> StackName | None:
    """The name that opens the words: a known one, or one that is written like a name."""
    for length in range(min(MAX_NAME_WORDS, len(words)), 0, -1):
        spelling = " ".join(words.words[:length]).removesuffix("-based").removesuffix("-backed")
        if entity := find_entity(spelling):
            version = words[length:].first
            if _VERSION.fullmatch(version) and not words[length + 1 :].opens("time_unit"):
                return StackName(f"{entity.name} {version.strip('(v)')}", entity, length + 1)
            return StackName(canonical(spelling), entity, length)
    length = 0
    while length < MAX_NAME_WORDS and _looks_like_name(words[length : length + 1]):
        length += 1
    typed = words[:length].verbatim
    return StackName(typed.strip("`"), None, length, is_code="`" in typed) if length else None


def mentions(words: Span) -> list[Mention]:
    """The technologies that the words list, up to the first word that does not fit a list.

    A name that only modifies a noun, as in "Postgres advisory locks", is not one.
    """
    found = []
    link, name = _next_name(words)
    while name:
        rest = words[len(link) + name.length :]
        kind = rest[: rest.starts("kind")]
        rest = rest[len(kind) :]
        end = _end_of_remarks(rest, name)
        remarks, words = rest[:end], rest[end:]
        if remarks and not _is_remark(remarks):
            break
        found.append(Mention(link, name, kind, remarks))
        link, name = _next_name(words)
    return found


def _looks_like_name(word: Span) -> bool:
    return bool(_UNLISTED.fullmatch(word.verbatim)) and not word.opens("not_a_name")


def _next_name(words: Span) -> tuple[Span, StackName | None]:
    """Skip linking words, and the part in "and the backend on AWS"."""
    at = 0
    while at < len(words):
        length = words.starts("link", "part", at=at) or words.words[at] == ","
        name = name_at(words[at:])
        if name and name.length > length:
            return words[:at], name
        if not length:
            break
        at += length
    return NOTHING, None


def _end_of_remarks(rest: Span, previous: StackName) -> int:
    """Where the words about one name end and the link to the next begins."""
    for at in range(len(rest)):
        if rest.words[at] == "," or rest.starts("joint", at=at) or at == 0:
            link, name = _next_name(rest[at:])
            if name and link and (name.entity or link.has("coordinator", "host", "old_link")):
                if at or not link.opens("purpose") or not link.has("part"):
                    return at
            elif name and link.first in ("to", "with") and previous.entity and at == 0:
                return at
    return len(rest)


def _is_remark(words: Span) -> bool:
    opener = words.first
    return opener[0] in ",(" or opener.isdigit() or words.opens("remark")
