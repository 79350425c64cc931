"""When two wordings say the same thing."""

import re
from functools import lru_cache
from typing import NamedTuple

# The lookbehind keeps a long run of punctuation from being scanned again at each character.
_TOKEN = re.compile(
    r"`[^`\n]{1,200}`|(?<![~@$./-]{3})[\w~@$./-]*\w(?:'[a-z]{1,2}|[+#/]{1,2})?|[,;]"
)
_ONE_WORD = {
    "pull request": "pr",
    "merge request": "pr",
    **{
        f"{case}{gap}case": f"{case}case"
        for case in ("camel", "pascal", "kebab", "snake")
        for gap in " -_"
    },
}
_PHRASE = re.compile(rf"\b(?:{'|'.join(_ONE_WORD)})", re.IGNORECASE | re.ASCII)
_WORD_RUN = re.compile(r"[^\s]{200,}")
_VERSION = re.compile(r"(?<!\s)\s+v?(\d[\w.]*)$")
_FILLERS = frozenset(
    [
        "a",
        "all",
        "also",
        "always",
        "an",
        "and",
        "any",
        "anything",
        "anywhere",
        "are",
        "at",
        "be",
        "been",
        "being",
        "branch",
        "by",
        "can",
        "code",
        "codebase",
        "directly",
        "do",
        "does",
        "doing",
        "don't",
        "each",
        "ever",
        "every",
        "everything",
        "everywhere",
        "first",
        "for",
        "from",
        "get",
        "gets",
        "has",
        "have",
        "here",
        "i",
        "i'm",
        "in",
        "inside",
        "into",
        "is",
        "it",
        "it's",
        "its",
        "just",
        "make",
        "me",
        "must",
        "my",
        "need",
        "needs",
        "never",
        "now",
        "of",
        "on",
        "onto",
        "or",
        "our",
        "ours",
        "please",
        "project",
        "really",
        "remember",
        "repo",
        "repository",
        "shall",
        "should",
        "so",
        "straight",
        "sure",
        "that",
        "the",
        "their",
        "them",
        "these",
        "they",
        "this",
        "those",
        "time",
        "to",
        "us",
        "use",
        "used",
        "uses",
        "using",
        "want",
        "we",
        "we're",
        "when",
        "whenever",
        "will",
        "within",
        "you",
        "you're",
        "your",
    ]
)
_SYNONYMS = {
    "lint": "linter",
    "prs": "pr",
    "dep": "dependency",
    "db": "databas",
    "execut": "run",
    "ran": "run",
    "prior": "before",
    "modify": "edit",
    "chang": "edit",
    "touch": "edit",
    "remov": "delet",
    "written": "writ",
    "kept": "keep",
    "manually": "hand",
    "than": "over",
    "instead": "over",
}
# What follows one of these plays another part: "tabs over spaces" is not "spaces over tabs".
_PIVOTS = frozenset(("before", "after", "over", "not", "no", "without", "unless", "except"))
_SET_ASIDE = ("over:", "not:", "no:", "without:", "except:")
_IGNORED_BEFORE_PIVOT = frozenset(("rather", "prefer"))
_DIRECTIONS = ("from", "to", "into", "onto")
_JOINTS = ("and", "or", ",")


class NormalizedText(NamedTuple):
    words: frozenset[str]
    """The stems that carry the meaning."""
    loose: frozenset[str]
    """Those that a restatement may add or drop: never a number, a path or a name."""
    order: tuple[str, ...]
    """The stems as they were said, with the words that direct or join them."""

    @property
    def affirmed(self) -> frozenset[str]:
        return frozenset(w.rpartition(":")[2] for w in self.words if not w.startswith(_SET_ASIDE))


@lru_cache(maxsize=4096)
def normalize_text(text: str) -> NormalizedText:
    words, loose = set(), set()
    order: list[str] = []
    pivot, previous = "", ""
    plain = _WORD_RUN.sub(lambda run: run[0][:200], text.replace("’", "'"))
    for token in _TOKEN.findall(_PHRASE.sub(lambda found: _ONE_WORD[found[0].casefold()], plain)):
        for word in _words_in(token):
            stem = _stem(word) if word.isalpha() else word
            if word in _DIRECTIONS or word in _JOINTS:
                order.append(word)
            if word in ",;":
                pivot = ""
            elif word in _PIVOTS or _SYNONYMS.get(stem) in _PIVOTS:
                pivot = f"{_SYNONYMS.get(stem, word)}:"
            elif word not in _FILLERS and word not in _IGNORED_BEFORE_PIVOT:
                words.add(kept := pivot + _SYNONYMS.get(stem, stem))
                order.append(kept)
                ordinary = token.isalpha() and token.islower()
                if ordinary and not pivot and previous not in _JOINTS:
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
    return swapped and bool(between) and not any(word in _JOINTS for word in between)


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
