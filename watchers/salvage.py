"""Recovers the whole records from a damaged line of JSON Lines."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from claude_memory.records.text import Json
from claude_memory.watchers.bounded_json import may_have_too_many_values

_BLANK = " \t\r\n\ufeff"
_GAP = re.compile(f"[{_BLANK}]*")
_OBJECT_START = re.compile(r'\{\s{0,80}"[\w$@.-]{1,80}"\s{0,80}:')
_FALSE_STARTS = 50
"""Each costs up to one pass over the line, so their number is bounded."""

# Unlike orjson, this accepts lone surrogates, NaN and raw control characters.
_decode = json.JSONDecoder(strict=False).raw_decode


class Salvage(NamedTuple):
    """The records recovered from a line, and whether any of the line was lost."""

    records: list[Json]
    damaged: bool
    ends_whole: bool
    """Whether the line ends with the end of a record."""


def salvage(line: bytes, recognises: Callable[[Json], bool] | None = None) -> Salvage:
    """Every whole record of a line that a strict parser refused.

    After damage, an object may be a mere part of the cut record: `recognises` tells.
    """
    if may_have_too_many_values(line):
        return Salvage([], damaged=True, ends_whole=False)
    try:
        text, damaged = line.decode(), False
    except UnicodeDecodeError:
        text, damaged = line.decode(errors="replace"), True
    records = []
    at = expected = _after_gap(text, 0)
    false_starts = 0
    while at < len(text) and false_starts < _FALSE_STARTS:
        value, end = _object_at(text, at)
        if value is None:
            false_starts += 1
        elif at == expected or (recognises and recognises(value)):
            records.append(value)
            damaged |= at != expected
            expected = _after_gap(text, end)
        following = _OBJECT_START.search(text, end)
        at = following.start() if following else len(text)
    rest = text[expected:]
    damaged |= bool(rest) or (len(records) > 1 and "\r" not in text.rstrip())
    return Salvage(records, damaged, bool(records) and not rest.strip(_BLANK + "\0"))


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _object_at(text: str, at: int) -> tuple[Json | None, int]:
    if text[at] == "{":
        try:
            return _decode(text, at)
        except (ValueError, RecursionError):
            pass
    return None, at + 1
