"""The query parser. Any text is a valid query: none of it reaches the index as FTS5 syntax."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from claude_memory.recall.search import english
from claude_memory.recall.search.dates import Period, named_period
from claude_memory.records.times import Millis
from claude_memory.store import tokenize
from claude_memory.store.vectors import Packed

MAX_QUERY_CHARS = 2000
MAX_TERMS = 32
PART_WEIGHT = 0.5
"""The weight of each part of a name, such as `base` in `merge-base`. The whole name has 1."""
MAX_ADDED_TERMS = 20
"""From rewordings. With `MAX_TERMS`, it must fit the 64 bits of the postings' bitmask."""
EXACT_WEIGHT = 3.0
"""Among rewordings, the weight of a phrase, identifier or path that the query itself has."""
BESIDE_ERROR_WEIGHT = 0.1
"""The weight of rewordings of an error text, which is best found by its own words."""

_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_LETTER = rf"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff{tokenize.WITH_MARKS}])"
_WORD = re.compile(f"{_LETTER}+")
_NAME = re.compile(rf"{_LETTER}+(?:[-_./\\:@]{{1,3}}{_LETTER}+)*")
_IDENTIFIER = re.compile(r"[_./\\:@]|[a-z][A-Z]")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)", re.I)
_ACCENTS = re.compile("[\u0300-\u036f]")
_SYMBOLS = re.compile("(?<=^[cfg])(?:(plusplus)|sharp)$")


@dataclass(frozen=True, slots=True)
class Term:
    """One word, name or phrase of a query."""

    match: str
    """Its FTS5 match expression."""
    roots: tuple[str, ...]
    """Its stems, which are looked for in folded text to count and to highlight it."""
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Query:
    """A parsed query: its terms, and the hints that affect ranking."""

    text: str
    terms: tuple[Term, ...]
    required: str | None
    """An FTS5 expression that every result must match, for a quoted phrase or a single name."""
    period: Period | None = None
    wants_own_words: bool = False
    meaning: Packed | None = None
    """The query's embedding, if semantic search is on."""


def parse(text: str, now: Millis) -> Query:
    if len(text) > MAX_QUERY_CHARS:  # A pasted error says the most at its two ends.
        text = f"{text[: MAX_QUERY_CHARS // 2]} {text[-MAX_QUERY_CHARS // 2 :]}"
    spelled = tokenize.spelled(text)
    phrases = [term for quoted in _QUOTED.findall(spelled) if (term := phrase(quoted))]
    if phrases and not _WORD.search(_QUOTED.sub("", spelled)):
        exact = phrases[:MAX_TERMS]
        return Query(text, tuple(exact), " AND ".join(term.match for term in exact))
    names: list[str] = _NAME.findall(tokenize.apart(spelled))
    own_words = bool(english.ASKS_OWN_WORDS.search(text))
    framing = english.SAYING if own_words else ()
    keywords = [n for n in names if not _is_stop_word(n) and n.lower() not in framing] or names
    terms: dict[str, Term] = {}
    for term in (*phrases, *(term for name in keywords for term in _terms_of(name))):
        if term.match not in terms or term.weight > terms[term.match].weight:
            terms[term.match] = term
    return Query(
        text=text,
        terms=_both_ends(tuple(terms.values())),
        required=_whole_or_every_part(names[0]) if len(names) == 1 else None,
        period=named_period(text, now),
        wants_own_words=own_words,
    )


def with_rewordings(query: Query, rewordings: Sequence[str], now: Millis) -> Query:
    """The query with the terms of other wordings added.

    They only add weight: what the query requires, and its period, stay as they are.
    """
    own = {term.match for term in query.terms}
    added = {
        term.match: term
        for wording in rewordings
        for term in parse(wording, now).terms
        if term.match not in own
    }
    if not added:
        return query
    spelled = tokenize.spelled(query.text)
    literals = [*_QUOTED.findall(spelled), *filter(_IDENTIFIER.search, _NAME.findall(spelled))]
    exact = {term.match for term in map(phrase, literals) if term}
    share = BESIDE_ERROR_WEIGHT if english.ERROR_LINE.search(query.text) else 1.0
    terms = [
        *(replace(t, weight=EXACT_WEIGHT) if t.match in exact else t for t in query.terms),
        *(replace(t, weight=t.weight * share) for t in islice(added.values(), MAX_ADDED_TERMS)),
    ]
    return replace(query, terms=tuple(terms))


def phrase(text: str) -> Term | None:
    """A term that matches these words adjacent and in order, or None if there are no words."""
    if version := _VERSION.fullmatch(text):
        numbers = version[1].replace(".", " ")
        return Term(f'("{numbers}" OR "v{numbers}")', (version[1],))
    found = _WORD.findall(tokenize.apart(tokenize.spelled(text)))
    if not found:
        return None
    tokens = []
    for word in found:
        tokens += (
            [*tokenize.pairs(word), word[-1]] if tokenize.is_unspaced(word) else [word.lower()]
        )
    # In a message, the last run may go on, and then has no last character of its own.
    open_ended = tokenize.is_unspaced(found[-1])
    if open_ended and len(found[-1]) > 1:
        tokens.pop()
    star = "*" if open_ended and len(found[-1]) == 1 else ""
    words = tokenize.joined(" ".join(tokens))
    return Term(f'"{words}"{star}', (_as_written(folded(text).strip()),))


def folded(text: str) -> str:
    """In lower case, and without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize(
        "NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    ).lower()


def _both_ends(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    half = MAX_TERMS // 2
    return terms[:half] + terms[half:][-half:]


def _is_stop_word(name: str) -> bool:
    return name.lower() in english.STOP_WORDS and not (len(name) > 1 and name.isupper())


def _parts_of(name: str) -> list[str]:
    if tokenize.is_unspaced(name):
        return tokenize.pairs(name) or [name]
    return [part for word in _WORD.findall(name) for part in tokenize.split_humps(word).split()]


def _terms_of(name: str) -> Iterator[Term]:
    parts = _parts_of(name)
    if len(parts) == 1:
        yield _word(name, 1.0)
        return
    for whole in (name, name.rpartition("/")[2]):
        if term := phrase(whole):
            yield term
    yield from (_word(part, PART_WEIGHT) for part in parts if not _is_stop_word(part))


def _word(word: str, weight: float) -> Term:
    if tokenize.is_unspaced(word):
        return Term(f'"{tokenize.joined(word)}"{"*" * (len(word) == 1)}', (word,), weight)
    forms = english.forms(word.lower())
    roots = tuple(english.root(_as_written(folded(form))) for form in forms)
    return Term(" OR ".join(f'"{form}"' for form in forms), roots, weight)


def _as_written(word: str) -> str:
    return _SYMBOLS.sub(lambda name: "++" if name[1] else "#", word)


def _whole_or_every_part(name: str) -> str | None:
    """The expression required by a query of one name: the whole name, or all its parts.

    For a path, only the last component is required.
    """
    last = name.rpartition("/")[2]
    parts, whole = _parts_of(last), phrase(last)
    if len(parts) == 1 or whole is None or tokenize.is_unspaced(name):
        return whole.match if whole and last != name else None
    return " OR ".join([whole.match, " AND ".join(f'"{part}"' for part in parts)])
