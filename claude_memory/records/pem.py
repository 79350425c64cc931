"""Finds PEM private keys in text, and tells them from a header that is only mentioned."""

import re
from collections.abc import Iterator
from itertools import pairwise

from claude_memory.records.private_spans import Span

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_HEADER = re.compile(rf"-----(?i:BEGIN {_LABEL})")
_FOOTER = re.compile(rf"-----(?i:END {_LABEL})")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}=*")
_WORDS = re.compile(r"(?:[A-Z]{0,5}[a-z]{3,}\d{0,3}/?|/)")
_BARE_LINES = re.compile(r"""(?:(?:\r?\n|(?:\\r)?\\n)[ \t]*[A-Za-z0-9+/=]+(?![^\r\n\\"'`]))*""")
_MAX_GAP = 160
"""Between lines of a key: room for quotes, line numbers, a log's prefix or a `Comment:` field."""


def private_keys(text: str) -> Iterator[Span]:
    """The span of each key: to its footer, or to its last line if it was cut short."""
    if "-----" not in text:
        return
    for header, following in pairwise([*_HEADER.finditer(text), None]):
        assert header
        limit = following.start() if following else len(text)
        footer = _FOOTER.search(text, header.end(), limit)
        body = text[header.end() : footer.start() if footer else limit]
        if length := _key_length(body):
            yield header.start(), footer.end() if footer else header.end() + length


def _key_length(body: str) -> int:
    end = 0
    for run in _BASE64.finditer(body):
        if run.start() - end > _MAX_GAP:
            break
        # A path or a long name is made of words, and base64 is not.
        if len(_WORDS.sub("", run[0][:80])) > len(run[0][:80]) / 4:
            end = run.end()
    short_lines = _BARE_LINES.match(body, end)
    return short_lines.end() if short_lines else end
