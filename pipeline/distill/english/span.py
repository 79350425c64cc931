"""Tokenizing, and `Span`, the sequence of words on which the distiller's rules work."""

import re
from functools import lru_cache

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.lexicon import Phrase, first_words, longest

LITERAL = (
    r"""`[^`\n]{1,300}`|"[^"\n]{1,600}"|“[^“”\n]{1,600}”|\([^()\n]{1,300}\)"""
    r"|(?<![\w'])'\w(?:[^'\n]|(?<=\w)'(?=\w)){1,300}?'(?!\w)"
)
"""Code, a quotation or an aside. Each counts as one word, so nothing inside it is a cue."""

_TOKEN = re.compile(rf"{LITERAL}|[^\s,;:!?—–]*[^\s,;:!?.—–](?:[:?][^\s,;!]*[\w/])?|[,;:—–]")
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am"}
_PUNCTUATION = frozenset(",;:—–-")


class Span:
    """A sequence of words that can be matched against word lists, and mapped back to its text.

    `words` are in lower case, with contractions spelled out. The methods' `lists` are names of word
    lists in words.toml.
    """

    __slots__ = ("_tokens", "words")

    def __init__(self, words: Phrase, tokens: tuple[re.Match[str], ...]) -> None:
        self.words = words
        self._tokens = tokens

    @classmethod
    def of(cls, text: str) -> "Span":
        pairs = [(word, token) for token in _TOKEN.finditer(text) for word in plain(token[0])]
        return cls(*zip(*pairs, strict=True)) if pairs else NOTHING

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> "Span":
        return Span(self.words[part], self._tokens[part])

    def __add__(self, other: "Span") -> "Span":
        return Span(self.words + other.words, self._tokens + other._tokens)

    @property
    def first(self) -> str:
        return self.words[0] if self.words else ""

    @property
    def verbatim(self) -> str:
        """The text from the first word to the last."""
        if not self.words:
            return ""
        return self._tokens[0].string[self._tokens[0].start() : self._tokens[-1].end()]

    @property
    def spelled(self) -> str:
        """These words alone, as they were typed but for contractions."""
        typed = (
            token[0] if len(plain(token[0])) == 1 else word
            for word, token in zip(self.words, self._tokens, strict=True)
        )
        return re.sub(r" (?=[,;:](?: |$))", "", " ".join(typed))

    def starts(self, *lists: str, at: int = 0) -> int:
        """The length of the longest listed phrase that starts at `at`, or 0."""
        words = self.words
        if at < len(words) and words[at] in first_words(*lists):
            return longest(words, at, lists)
        return 0

    def opens(self, *lists: str) -> bool:
        words = self.words
        return bool(words and words[0] in first_words(*lists) and longest(words, 0, lists))

    def ends(self, *lists: str) -> int:
        """The length of the longest listed phrase that ends the span, or 0."""
        firsts, words = first_words(*lists), self.words
        for at, word in enumerate(words):
            if word in firsts and at + longest(words, at, lists) == len(words):
                return len(words) - at
        return 0

    def find(self, *lists: str, start: int = 0) -> int:
        """Where a listed phrase first starts, or the span's length."""
        firsts, words = first_words(*lists), self.words
        if not firsts.isdisjoint(words):
            for at in range(start, len(words)):
                if words[at] in firsts and longest(words, at, lists):
                    return at
        return len(words)

    def find_unlisted(self, *lists: str) -> int:
        """Where the listed phrases that open the span end."""
        return len(self) - len(self.after(*lists))

    def places(self, *lists: str, comma: bool = False) -> list[int]:
        """Where the listed single words are."""
        listed = first_words(*lists)
        return [
            at for at, word in enumerate(self.words) if word in listed or (comma and word == ",")
        ]

    def has(self, *lists: str) -> bool:
        words = self.words
        return not first_words(*lists).isdisjoint(words) and self.find(*lists) < len(words)

    def after(self, *lists: str) -> "Span":
        """The span without the listed phrases and the commas that open it."""
        at = 0
        while length := self.starts(*lists, at=at) or self.words[at : at + 1] == (",",):
            at += length
        return self[at:] if at else self

    def before(self, *lists: str) -> "Span":
        return self[: self.find(*lists)].trimmed()

    def beyond(self, *lists: str) -> "Span":
        """What follows the first listed phrase."""
        at = self.find(*lists)
        return self[at + self.starts(*lists, at=at) :]

    def without(self, *lists: str) -> "Span":
        kept, rest = NOTHING, self
        while rest.has(*lists):
            kept, rest = kept + rest[: rest.find(*lists)], rest.beyond(*lists)
        return kept + rest

    def up_to_comma(self) -> "Span":
        return self[: self.words.index(",")] if "," in self.words else self

    def trimmed(self) -> "Span":
        """The span without the punctuation that ends it."""
        end = len(self.words)
        while end and self.words[end - 1] in _PUNCTUATION:
            end -= 1
        return self if end == len(self.words) else self[:end]


NOTHING = Span((), ())


@lru_cache(maxsize=4096)
def plain(token: str) -> Phrase:
    """Normalize a token to its word or words: lower case, with a contraction spelled out."""
    word = token.lower().replace("’", "'").strip("*_")
    if spelling := table("words")["spellings"].get(word):
        return tuple(spelling.split())
    if "'" in word and word[0].isalpha():
        for ending, meaning in _ENDINGS.items():
            if word.endswith(ending):
                return word.removesuffix(ending), meaning
    return (word.removeprefix("@") or token,)
