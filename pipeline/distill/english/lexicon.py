"""The word lists of words.toml, indexed for look-up."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import TypeAlias

from claude_memory.pipeline.distill.data import table

Phrase: TypeAlias = tuple[str, ...]

_CHOICE = re.compile(r"\{(.*?)\}", re.DOTALL)


@cache
def phrases(*names: str) -> dict[str, list[Phrase]]:
    """The phrases of the named lists, by first word, longest first."""
    index: dict[str, list[Phrase]] = {}
    for phrase in sorted({p for name in names for p in _read(name)}, key=len, reverse=True):
        index.setdefault(phrase[0], []).append(phrase)
    return index


@cache
def _read(name: str) -> list[Phrase]:
    return [
        phrase for entry in table("words")[name].split(",") for phrase in _expand(entry.strip())
    ]


def _expand(entry: str) -> Iterator[Phrase]:
    if entry.startswith("<"):
        yield from _read(entry[1:-1])
    elif "{" in entry:
        for choice in product(*(part.split("|") for part in _CHOICE.split(entry))):
            yield tuple("".join(choice).split())
    else:
        yield tuple(entry.split())
