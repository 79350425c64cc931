"""Parses the period of time that a query names, such as "in March" or "last week"."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from claude_memory.records.times import DAY, SECOND, Millis

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = rf"(?P<month>{'|'.join([*_MONTHS.split(), *_MONTH_NUMBERS])})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>20\d\d)\b"
_DATES = [
    re.compile(rf"\b{pattern}", re.I)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)\b(?:-{_DAY})?",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? {_YEAR}",
        rf"(?:in|of|during|last|early|late|mid)[ -]{_MONTH}",
    )
]
_DAYS_BACK = {
    "today": (1, 0),
    "this morning": (1, 0),
    "yesterday": (2, 0),
    "this week": (7, 0),
    "last week": (14, 3),
    "this month": (31, 0),
    "last month": (62, 14),
}
"""Each period's start and end, in days ago. Wide, since the user's time zone is not known."""
_RELATIVE = re.compile(rf"\b(?:{'|'.join(_DAYS_BACK)})\b", re.I)


class Period(NamedTuple):
    """A range of time that a query names. Messages in or near it rank higher."""

    start: Millis
    end: Millis
    yearly: bool = False
    """The query named no year, so the range recurs every year."""

    def distance(self, at: Millis) -> Millis:
        if self.yearly:
            year = round(365.25 * DAY)
            at -= round((at - (self.start + self.end) / 2) / year) * year
        return max(self.start - at, at - self.end, 0)


def named_period(text: str, now: Millis) -> Period | None:
    for pattern in _DATES:
        if found := pattern.search(text):
            with suppress(ValueError):  # Such as the 31st of June: no date after all.
                return _period(now, **found.groupdict())
    if relative := _RELATIVE.search(text.lower()):
        start, end = _DAYS_BACK.get(relative[0], (0, 0))
        return Period(now - start * DAY, now - end * DAY)
    return None


def _period(now: Millis, month: str, year: str | None = None, day: str | None = None) -> Period:
    number = int(_MONTH_NUMBERS.get(month[:3].lower(), month))
    in_year = int(year) if year else datetime.fromtimestamp(now / SECOND, UTC).year
    start = int(datetime(in_year, number, int(day or 1), tzinfo=UTC).timestamp()) * SECOND
    days = 1 if day else calendar.monthrange(in_year, number)[1]
    return Period(start, start + days * DAY, yearly=not year)
