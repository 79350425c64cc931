"""The clock, and the parsing and formatting of times.

A time is whole milliseconds since the epoch inside the program, and ISO 8601 in UTC outside it.
"""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from claude_memory.errors import UsageError

Millis: TypeAlias = int

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LATEST = 253_402_300_799_999

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"ms": 1, "s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(ms|[smhdwy])")


def system_clock() -> Millis:
    return time.time_ns() // 1_000_000


_clock: Callable[[], Millis] = system_clock


def now() -> Millis:
    """The current time, for all that is stored or expires. Timeouts use `time.monotonic`."""
    return _clock()


@contextmanager
def using_clock(clock: Callable[[], Millis]) -> Iterator[None]:
    """Make `now` ask `clock`, on every thread of this process, until the block ends."""
    global _clock
    previous, _clock = _clock, clock
    try:
        yield
    finally:
        _clock = previous


def in_order_before(bounds: Mapping[Millis, Millis]) -> dict[Millis, Millis]:
    """A new time for each key: as late as its bound allows, with the keys' order kept."""
    redated, following = {}, LATEST
    for at in sorted(bounds, reverse=True):
        redated[at] = following = max(min(bounds[at], following - 1), 0)
    return redated


def until_tick(period: float) -> float:
    """Seconds to the next multiple of `period`. Polls that wait this long wake up together."""
    return period - time.monotonic() % period


def to_iso(at: Millis) -> str:
    moment = _EPOCH + timedelta(milliseconds=at)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_iso(text: str) -> Millis:
    """A time with no zone is UTC. Raises ValueError."""
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    since = moment - _EPOCH
    at = since.days * DAY + since.seconds * SECOND + since.microseconds // 1000
    return at if 0 <= at <= LATEST else min(max(at, 0), LATEST)


def parse_duration(text: str) -> Millis:
    if match := _DURATION.fullmatch(text.strip().lower()):
        return round(float(match[1]) * _UNITS[match[2]])
    raise UsageError(f"{text!r} is not a duration: write it as 500ms, 5s, 10m, 3d or 2w")


def parse_time(text: str, current: Millis) -> Millis:
    """Read a time option: ISO 8601, `now`, `today`, `yesterday`, or an age such as `3d`."""
    word = text.strip().lower()
    midnight = current - current % DAY
    named = {"now": current, "today": midnight, "yesterday": midnight - DAY}
    if word in named:
        return named[word]
    if _DURATION.fullmatch(word):
        return max(current - parse_duration(word), 0)
    try:
        return from_iso(word.upper())
    except ValueError:
        raise UsageError(
            f"{text!r} is not a time: write it as 2026-03-14, 2026-03-14T09:30Z, yesterday or 3d"
        ) from None


def describe_age(at: Millis, current: Millis) -> str:
    units = (("year", 365 * DAY), ("month", 30 * DAY), ("day", DAY), ("hour", HOUR))
    for name, length in (*units, ("minute", MINUTE)):
        if (count := (current - at) // length) >= 1:
            return f"{count} {name}{'s' * (count > 1)} ago"
    return "just now"
