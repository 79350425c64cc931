"""Snippets and highlights: the parts of a message that match a query."""

import re
from collections.abc import Sequence

from claude_memory.recall.search.query import Query, folded
from claude_memory.records.text import one_line

EXCERPT_CHARS = 300
LEAD_CHARS = 60
MAX_MATCHES = 200

_REST_OF_WORD = re.compile(r"[a-zß-öø-ÿ]{0,6}(?![a-zß-öø-ÿ])")
_SPACED = "A-Za-z0-9\u00c0-\u052f"
"""Latin, Greek and Cyrillic. In other scripts a match may start anywhere."""
_WORD_START = re.compile(
    rf"(?<![{_SPACED}])|(?![{_SPACED}])|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
    r"|(?<=\bv)(?=\d)"
)

Span = tuple[int, int]


def excerpt(text: str, query: Query, limit: int = EXCERPT_CHARS) -> str:
    """A one-line snippet: the stretch of the text that has the most of the query's terms."""
    line = one_line(text)
    if len(line) <= limit:
        return line
    matches = _matches(line, query)

    def covered(start: int) -> int:
        return len(
            {term for begin, end, term in matches if start <= begin and end <= start + limit}
        )

    starts = [0, *(min(max(begin - LEAD_CHARS, 0), len(line) - limit) for begin, _, _ in matches)]
    start = max(starts, key=covered)
    end = start + limit
    if start:
        start = line.find(" ", start, start + LEAD_CHARS // 2) + 1 or start
    if end < len(line):
        space = line.rfind(" ", end - LEAD_CHARS // 2, end + 1)
        end = space if space > 0 else end
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))


def highlights(text: str, query: Query) -> list[Span]:
    """The ranges that match the query, sorted, not overlapping and counted in code points."""
    spans: list[Span] = []
    for start, end, _ in _matches(text, query):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def occurrences(roots: Sequence[str], text: str, plain: str, limit: int) -> list[Span]:
    """The words of `text` that start with one of the roots. `plain` is `aligned(text)`."""
    spans: list[Span] = []
    for root in filter(None, roots):
        start = plain.find(root)
        while start >= 0 and len(spans) < limit:
            end = start + len(root)
            rest = _REST_OF_WORD.match(text, end)
            if rest and _WORD_START.match(text, start) and len(rest[0]) <= _longest_ending(root):
                spans.append((start, rest.end()))
            start = plain.find(root, end)
    return spans


def aligned(text: str) -> str:
    """The text in lower case and without accents, with every character at its original offset."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(letter): folded(letter)[:1] or letter for letter in set(text)})


def _longest_ending(root: str) -> int:
    return 6 if not root.isascii() or len(root) > 3 else {3: 4, 2: 1}.get(len(root), 0)


def _matches(text: str, query: Query) -> list[tuple[int, int, int]]:
    plain, each = aligned(text), MAX_MATCHES // max(len(query.terms), 1)
    return sorted(
        (start, end, term_index)
        for term_index, term in enumerate(query.terms)
        for start, end in occurrences(term.roots, text, plain, each)
    )
