"""Shortens a failed tool's output to its error lines, without cutting a secret in two.

The redactor knows a secret by its whole shape, so cuts fall between lines or words, and what
spans lines is removed here before any line is picked.
"""

import re
from collections.abc import Iterable, Iterator

from claude_memory.records.pem import private_keys
from claude_memory.records.private_spans import drop_private_spans, replace_spans
from claude_memory.watchers.injected import without_memory

MAX_EXCERPT = 600
_MAX_LINE = 240
_WINDOW = 4000
"""How much of each end of a long output is looked at."""

# Each starts with a literal, which is searched for many times faster than an alternation.
_UNWANTED = (
    re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.S),
    re.compile(r"</?(?:tool_use_error|untrusted_context)>"),
    re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]"),
)
_STATUS = re.compile(r"Exit [Cc]ode:? -?\d{1,10}")
_FILLER = re.compile(
    rf"[\W_]*|(?:Error: )?{_STATUS.pattern}|Process Group PGID: \d+|[A-Za-z0-9+/=]{{60,}}"
)
_ALARMS = (
    "error",
    "err!",
    "fail",
    "fatal",
    "exception",
    "panic",
    "denied",
    "refused",
    "not found",
    "no such",
    "cannot",
    "can't",
    "could not",
    "unable to",
    "timed out",
    "invalid",
    "missing",
)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, ending with a whole word."""
    if len(text) <= limit:
        return text
    head = text[:limit]
    return head[: max(head.rfind(" "), head.rfind("\n"), 0)].rstrip() + "…"


def failure_excerpt(output: str) -> str:
    """All of a short output; of a long one the lines that name an error, else the last ones."""
    output = drop_private_spans(without_memory(output), by_person=False)
    output = replace_spans(output, private_keys(output), "")
    for unwanted in _UNWANTED:
        output = unwanted.sub("", output)
    if len(output) > 2 * _WINDOW:
        head, tail = shorten(output, _WINDOW), output[-_WINDOW:].partition("\n")[2]
        output = f"{head}\n{tail}"
    lines = output.split("\n")
    alarming = _alarming(output, lines) if len(output) > MAX_EXCERPT else []
    return _fitting(alarming or lines) or "".join(_STATUS.findall(output)[:1])


def _alarming(output: str, lines: list[str]) -> list[str]:
    lower, numbers = output.lower(), set()
    for alarm in _ALARMS:
        at = number = 0
        while (found := lower.find(alarm, at)) >= 0:
            numbers.add(number := number + lower.count("\n", at, found))
            at = found + 1
    return [lines[number] for number in sorted(numbers)]


def _fitting(lines: list[str]) -> str:
    """The first line and as many of the last as fit: causes come first, verdicts last."""
    first = next(_telling(lines), "")
    room = MAX_EXCERPT - len(first)
    last: list[str] = []
    for line in _telling(reversed(lines)):
        if line != first and line not in last:
            if (room := room - len(line) - 1) < 0:
                break
            last.append(line)
    return "\n".join([first, *reversed(last)])


def _telling(lines: Iterable[str]) -> Iterator[str]:
    for line in map(str.strip, lines):
        if not _FILLER.fullmatch(line):
            yield shorten(line, _MAX_LINE)
