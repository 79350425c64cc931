"""Normalization of a statement's wording to a set of stems, so that rewordings compare equal."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

# The lookbehind keeps a long run of punctuation from being scanned again at each character.
_TOKEN = re.compile(
    r"`[^`\n]{1,200}`|(?<![~@$./-]{3})[\w~@$./-]*\w(?:'[a-z]{1,2}|[+#/]{1,2})?|[,;]"
)
_PHRASE_TOKENS = {
    "pull request": "pr",
    "merge request": "pr",
    **{
        f"{case}{gap}case": f"{case}case"
        for case in ("camel", "pascal", "kebab", "snake")
        for gap in " -_"
    },
}
_PHRASE = re.compile(rf"\b(?:{'|'.join(_PHRASE_TOKENS)})", re.IGNORECASE | re.ASCII)
_WORD_RUN = re.compile(r"[^\s]{200,}")
_VERSION = re.compile(r"(?<!\s)\s+v?(\d[\w.]*)$")
_WORD_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_STOP_WORDS = frozenset(_WORD_LISTS["stop_words"])
_SYNONYMS: dict[str, str] = _WORD_LISTS["synonyms"]
# What follows one of these plays another part: "tabs over spaces" is not "spaces over tabs".
_PIVOTS = frozenset(("before", "after", "over", "not", "no", "without", "unless", "except"))
_REJECTING_PREFIXES = ("over:", "not:", "no:", "without:", "except:")
_IGNORED_BEFORE_PIVOT = frozenset(("rather", "prefer"))
_DIRECTIONS = ("from", "to", "into", "onto")
_CONJUNCTIONS = ("and", "or", ",")


class NormalizedText(NamedTuple):
    """A text as stems without stop words. A stem after a pivot has a prefix, as in `over:space`."""

    words: frozenset[str]
    """The stems that carry the meaning."""
    loose: frozenset[str]
    """The stems that a restatement may add or drop: never a number, a letter, a path or a name."""
    order: tuple[str, ...]
    """The stems as they were said, with the words that direct or join them."""

    @property
    def affirmed(self) -> frozenset[str]:
        """The stems that the text does not reject with "not", "over" or the like, unprefixed."""
        return frozenset(
            w.rpartition(":")[2] for w in self.words if not w.startswith(_REJECTING_PREFIXES)
        )


@lru_cache(maxsize=4096)
def normalize_text(text: str) -> NormalizedText:
    words, loose = set(), set()
    order: list[str] = []
    pivot, previous = "", ""
    plain = _WORD_RUN.sub(lambda run: run[0][:200], text.replace("’", "'"))
    for token in _TOKEN.findall(
        _PHRASE.sub(lambda found: _PHRASE_TOKENS[found[0].casefold()], plain)
    ):
        for word in _words_in(token):
            stem = _stem(word) if word.isalpha() else word
            if word in _DIRECTIONS or word in _CONJUNCTIONS:
                order.append(word)
            if word in ",;":
                pivot = ""
            elif word in _PIVOTS or _SYNONYMS.get(stem) in _PIVOTS:
                pivot = f"{_SYNONYMS.get(stem, word)}:"
            elif word not in _STOP_WORDS and word not in _IGNORED_BEFORE_PIVOT:
                words.add(kept := pivot + _SYNONYMS.get(stem, stem))
                order.append(kept)
                ordinary = token.isalpha() and token.islower() and len(token) > 1
                if ordinary and not pivot and previous not in _CONJUNCTIONS:
                    loose.add(kept)
            previous = word
    return NormalizedText(frozenset(words or [text.casefold()]), frozenset(loose), tuple(order))


def is_converse(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two words have changed places, as in "dev into main" and "main into dev"."""
    if one == other or len(one) != len(other):
        return False
    moved = [at for at, word in enumerate(one) if word != other[at]]
    first, last = moved[0], moved[-1]
    swapped = len(moved) == 2 and (one[first], one[last]) == (other[last], other[first])
    between = one[first + 1 : last]
    return swapped and bool(between) and not any(word in _CONJUNCTIONS for word in between)


def split_version(name: str) -> tuple[str, str]:
    """ "PostgreSQL 16" is ("postgresql", "16")."""
    folded = " ".join(name.casefold().split())
    match = _VERSION.search(folded)
    return (folded[: match.start()], match[1]) if match else (folded, "")


def _words_in(token: str) -> list[str]:
    word = token.strip("`").casefold()
    is_compound = "-" in word[1:] and word.replace("-", "").isalnum() and not word.startswith("-")
    return [part for part in word.split("-") if part] if is_compound else word.split()


def _stem(word: str) -> str:
    for suffix, ending in (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("s", "")):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3 and not word.endswith("ss"):
            word = word[: -len(suffix)] + ending
            break
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word
