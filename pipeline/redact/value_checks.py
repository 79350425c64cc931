"""Heuristics that tell a secret value from a placeholder or a plain word.

From the least demanding to the most: `is_literal`, `looks_like_password`, `looks_generated`,
`looks_random`. The less a place says about its value, the more is asked of the value.
"""

import re
from typing import NamedTuple

from claude_memory.records.private_spans import Span

REDACTED = "[REDACTED]"
VALUE = r"""(?:[befnru](?=["']))?(?P<secret>
    \\?"[^"\n]{1,500}" | '[^'\n]{1,500}' | \\'[^'\n]{1,500}' | `[^`\s]{1,500}`
  | [^\s"'`]+ (?:(?<![(\[=,:])(?<![(\[=,:][bfru])["'`](?=\w)[^\s"'`]+)* )"""
"""A verbose pattern for a quoted string or a bare word, in text in lower case."""

_QUOTED = re.compile(r"""\\?(["'`])(.+?)\\?\1""")
_PLACEHOLDER = r"""(?x)
    \$(?:[A-Z_][A-Z_0-9]*|[a-z_]+\d*|[A-Za-z_]+|\d)|\$[A-Z_]{3,}[/:;&|\\].*|\$\{.*|[$\[]\w*…
  | \$\([\w./<]+(?:[ )].*)?|\{\{.*|<.*>|\{.*\}|%\w+%|%\(\w+\)s|%[sqrv](?:\\n)?|\*+|\?|[.…]+
  | \[REDACTED.*|\[[a-z]+(?:\ [a-z]+\])?|[a-z]{2,8}_|[a-z_-]{2,12}[_-](?:\.\.\.|…|x{3,})
  | (?i:\[?(?:redacted|filtered|hidden|removed|masked|disabled)\]?|your[_-][a-z_-]+|x{3,})
  | (?:[A-Z]+_)+(?:KEY|TOKEN|SECRET|PASSWORD|PASS)
  | \ ?[+,.]\ .*|\)[;,:.]?\ .*"""
"""The last line is the code between two strings, as in `"token=" + token + "&"`."""
_CODE = r"""(?xi)
    [x.…]+|[-=>{\[(|]+
  | [a-z_][\w.]*[(\[](?:[\w.,:=*$()\[\]-]*[()\[\],]|[a-z_.]*|\)\.[a-z_.]+)|[(\[][a-z_.()]*\d?\]?
  | (?:self|this|os|env|process|config|settings|args|req|ctx)\.[\w.]+
  | true|false|none|null|nil|undefined|str|string|int|bool|boolean|bytes|number|any|required"""
_FORMAT = r"""(?xi)
    (?:base|sha-?|utf-?|aes-?|rsa-?|[ehr]s|ed|oauth|argon|pbkdf|u?int|float|v)\d+[a-z]{0,4}\d?
    (?:-\w+)*
  | \d+-?(?:bit|byte|char|digit|sec|min|hour|day|ms).*"""
_LOCATION = r"https?://[^@]*|(?:~|\.{0,2})(?:/[a-z_.][a-z_.-]*\d*)+/?|/(?:home|Users|tmp)/.*"
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_PUBLIC_ID = rf"(?i){_UUID}|[\da-f]{{,31}}|[\da-f]{{40}}"
"""A UUID or a commit's hash."""
_LONG_STRETCH = re.compile("[A-Za-z0-9]{10,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[!#%^~?]")
_MAX_CHECKED = 200
_MIN_SYLLABLES = 6
_MIN_PASSWORD_LENGTH = 6


class SecretMatch(NamedTuple):
    """A value that may be a secret, and its place in the text."""

    match: re.Match[str]
    """In the text in lower case, with the value as the group `secret`."""
    value: str
    """As it was written, quotes and all."""

    @classmethod
    def of(cls, match: re.Match[str], text: str) -> "SecretMatch":
        return cls(match, text[match.start("secret") : match.end("secret")])

    @property
    def bare(self) -> str:
        value = self.value.strip("\\\"'`")
        return (value if self.quoted else value.rstrip(".,;"))[:_MAX_CHECKED]

    @property
    def quoted(self) -> bool:
        return self.value[0] in "\\\"'"

    @property
    def span(self) -> Span:
        """What to take out: the value without its quotes, or the punctuation after it."""
        start = self.match.start("secret")
        if quoted := _QUOTED.fullmatch(self.value):
            return start + quoted.start(2), start + quoted.end(2)
        return start, start + len(self.value.rstrip(".,;)}") or self.value)


def is_literal(found: SecretMatch) -> bool:
    """Whether it is no placeholder, expression, path or address."""
    value = found.bare
    shapes = (_PLACEHOLDER, _LOCATION) if found.quoted else (_PLACEHOLDER, _LOCATION, _CODE)
    return bool(value.strip()) and not any(
        re.fullmatch(shape, v)
        for shape in shapes
        for v in {value, value.rstrip(")"), value.rstrip(")}")}
    )


def looks_unlikely(found: SecretMatch) -> bool:
    """Whether it is quoted or no ordinary word, unlike the last of "the password is wrong"."""
    value = found.bare
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value)
    odd = bool(re.search(r"[!@#$%^&*+]\w|[a-z][A-Z]", value)) or len(value) >= 24
    unlikely = (mixed or odd or found.quoted) and not re.fullmatch(_FORMAT, value)
    return len(value) >= _MIN_PASSWORD_LENGTH and unlikely and is_literal(found)


def looks_like_password(found: SecretMatch) -> bool:
    """Whether it is generated, or a word with digits or symbols that is no name in code."""
    value = found.bare.rstrip(")}:?")
    if len(value) < _MIN_PASSWORD_LENGTH or not re.search("[A-Za-z]", value):
        return False
    if re.search(r"[\s()<>\[\]{}|\\]|\*\*|@.*\.[a-z]{2,}$", value) or re.fullmatch(_FORMAT, value):
        return False
    has_symbol = re.search(r"\w[!@#$%^&*]+\w|\d[!@#$%^&*]|[A-Z].*!$", value)
    has_digit = value.isalnum() and not value.isalpha()
    is_phrase = re.fullmatch(r"(?:[A-Z][a-z]+[-_.]){2,}\d+|[a-z]+(?:\d[a-z]+){2,}[-_]\w+", value)
    is_name = re.fullmatch(r"Test[A-Z].*|[A-Za-z]+\d+(?:[A-Z][a-z]{2,})+|[\da-f]{7,12}", value)
    chosen = bool(has_symbol or is_phrase or (has_digit and not is_name))
    return (chosen and is_literal(found)) or looks_generated(found)


def looks_generated(found: SecretMatch) -> bool:
    """Whether it is random, a long hexadecimal number or a UUID."""
    is_hex = re.fullmatch(rf"(?i)(?:0x)?(?!\d+$)[\da-f]{{16,}}|{_UUID}", found.bare.rstrip(")}"))
    return bool(is_hex) or (looks_random(found) and is_literal(found))


def looks_random(found: SecretMatch) -> bool:
    """Whether it is a jumble of letters and digits, other than a path, a UUID or a commit."""
    value = found.bare
    if value.startswith(("/", ".", "~")) or re.fullmatch(_PUBLIC_ID, value):
        return False
    return is_jumbled(value) and any(not run.isalpha() for run in _LONG_STRETCH.findall(value))


def is_jumbled(value: str) -> bool:
    """Whether it turns between capitals, small letters and digits more often than a name does."""
    return len(_SYLLABLE.findall(value)) >= max(_MIN_SYLLABLES, len(value) / 3)
