"""Cut tool output down to what says why it failed, without splitting a secret in two.

The redactor knows a secret by its whole shape, so cuts fall between lines or words, and what
spans lines is removed here before any line is picked.
"""

import re

from claude_memory.watchers.injected import without_memory

EXCERPT_LIMIT = 600
_LINE_LIMIT = 240
_WINDOW = 8000
"""How much of each end of a long output is looked at."""

_SPANNING = re.compile(
    r"<(private|no-memory|secret|system-reminder)(?:\s[^<>]{0,200})?>.*?(?:</\1\s*>|\Z)"
    r"|-----BEGIN [A-Z ]{0,40}PRIVATE KEY.*?(?:-----END [A-Z ]{0,60}-----|\Z)",
    re.S | re.I,
)
_MARKUP = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|</?(?:tool_use_error|untrusted_context)>")
_FILLER = re.compile(
    r"[\W_]*|(?:Error: )?Exit [Cc]ode:? -?\d+|Process Group PGID: \d+|[A-Za-z0-9+/=]{60,}"
)
_ALARMS = (
    *("error", "err!", "fail", "fatal", "exception", "panic", "denied", "refused", "not found"),
    *("no such", "cannot", "can't", "could not", "unable to", "timed out", "invalid", "missing"),
)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, ending with a whole word."""
    if len(text) <= limit:
        return text
    head = text[:limit]
    return head[: max(head.rfind(" "), head.rfind("\n"), 0)].rstrip() + "…"


def failure_excerpt(output: str) -> str:
    """All of a short output; of a long one the lines that name an error, else the last ones."""
    if "<" in output or "-----BEGIN " in output:
        output = _SPANNING.sub("", without_memory(output))
    if len(output) > 2 * _WINDOW:
        head, tail = shorten(output, _WINDOW), output[-_WINDOW:].partition("\n")[2]
        output = f"{head}\n{tail}"
    output = _MARKUP.sub("", output)
    lines = list(dict.fromkeys(filter(None, map(str.strip, output.splitlines()))))
    if len(output) > EXCERPT_LIMIT:
        lines = _alarming(lines) or lines
    return _fitting(lines) or _exit_status(lines)


def _alarming(lines: list[str]) -> list[str]:
    joined = "\n".join(lines).lower()
    alarms = [alarm for alarm in _ALARMS if alarm in joined]
    if not alarms:
        return []
    found = re.compile("|".join(alarms)).search
    return [line for line, lower in zip(lines, joined.split("\n"), strict=True) if found(lower)]


def _fitting(lines: list[str]) -> str:
    """The first line and as many of the last as fit: causes come first, verdicts last."""
    telling = (shorten(line, _LINE_LIMIT) for line in lines if not _FILLER.fullmatch(line))
    first, *rest = list(telling) or [""]
    room = EXCERPT_LIMIT - len(first)
    last: list[str] = []
    while rest and (room := room - len(rest[-1]) - 1) >= 0:
        last.append(rest.pop())
    return "\n".join([first, *reversed(last)])


def _exit_status(lines: list[str]) -> str:
    return next((shorten(line, _LINE_LIMIT) for line in lines if "Exit " in line), "")
