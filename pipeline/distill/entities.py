"""Known databases, platforms, frameworks, languages and tools, under all their spellings."""

import re
from dataclasses import dataclass
from functools import cache

from claude_memory.pipeline.distill.data import table

MAX_NAME_WORDS = 3

_VERSIONED = re.compile(r"(.*?[^\d\s.])(?: version | v| ?)(\d+(?:\.(?:\d+|x))*\+?)", re.IGNORECASE)
_WORD = re.compile(r"\.?\w[\w#+]*(?:[.-]\w+)*")
_MAX_NAME_CHARS = 60


@dataclass(frozen=True, slots=True)
class Entity:
    """A known technology: its canonical name, its aliases and the predicate for using it."""

    name: str
    predicate: str
    aliases: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    """Other predicates that it can take, if the sentence gives it that role."""


def find_entity(name: str) -> Entity | None:
    """The entity with this name or alias, in any case, with or without a version."""
    return _look_up(name)[0]


def canonical(name: str) -> str:
    """Turn "postgres 16" into "PostgreSQL 16". An unknown name comes back unchanged."""
    entity, version = _look_up(name)
    return f"{entity.name} {version}".rstrip() if entity else name


def mentioned(text: str) -> list[Entity]:
    """The entities that running text names, each once, in order."""
    words: list[str] = _WORD.findall(text)
    found: dict[Entity, None] = {}
    resume = 0
    for start, word in enumerate(words):
        if start < resume or word.lower() not in _first_words():
            continue
        for end in range(start + MAX_NAME_WORDS, start, -1):
            spelling = " ".join(words[start:end])
            entity = spellings().get(spelling.lower())
            if entity and (not is_everyday(spelling) or (start > 0 and spelling[0].isupper())):
                found[entity], resume = None, end
                break
    return list(found)


def is_everyday(spelling: str) -> bool:
    """Whether a name is also an ordinary word, as "go" and "render" are."""
    return spelling.lower() in table("entities")["everyday"]


def _look_up(name: str) -> tuple[Entity | None, str]:
    spelling = " ".join(name.lower().split()).strip("`*\"'")
    if entity := spellings().get(spelling):
        return entity, ""
    if len(spelling) <= _MAX_NAME_CHARS and (versioned := _VERSIONED.fullmatch(spelling)):
        return spellings().get(versioned[1]), versioned[2]
    return None, ""


@cache
def spellings() -> dict[str, Entity]:
    data = table("entities")
    entities = [
        Entity(name, predicate, tuple(aliases), tuple(data["also"].get(name, ())))
        for predicate, names in data["names"].items()
        for name, aliases in names.items()
    ]
    return {
        spelling.lower(): entity
        for entity in entities
        for spelling in (entity.name, *entity.aliases)
    }


@cache
def _first_words() -> frozenset[str]:
    return frozenset(spelling.split()[0] for spelling in spellings())
