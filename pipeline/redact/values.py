"""Whether what stands in a secret's place is one, and no variable, placeholder or plain word."""

import re
from typing import NamedTuple

REDACTED = "[REDACTED]"

_PLACEHOLDER = r"""(?x)
    \$(?:[A-Z_][A-Z_0-9]*|[a-z_]+\d*|[A-Za-z_]+|\d)|\$[A-Z_]{3,}[/:;&|\\].*|\$\{.*
  | \$\([\w./<]+(?:[ )].*)?|\{\{.*|<.*>|\{.*\}|%\w+%|%\(\w+\)s|\[REDACTED.*|\*+"""
_CODE = r"""(?xi)
    [x.…]+|[-=>{\[(|]+
  | [a-z_][\w.]*[(\[](?:[\w.,:=*$()\[\]-]*[()\[\],]|[a-z_.]*)
  | (?:self|this|os|env|process|config|settings|args|req|ctx)\.[\w.]+
  | true|false|none|null|nil|undefined|str|string|int|bool|boolean|bytes|number|any|required"""
_FORMAT = (
    r"(?i)(?:base|sha-?|utf-?|aes-?|rsa-?|[ehr]s|ed|oauth)\d+(?:-\w+)*|\d+-?(?:bit|byte|char).*"
)
_SMALL_WORD = re.compile(
    "an?|the|it|is|i|we|you|and|or|to|in|on|as|if|for|from|with|when|then|of|not|this|that|use"
)
_PUBLIC_ID = r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{,31}|[\da-f]{40}"
"""A UUID or a commit's hash."""
_LONG_STRETCH = re.compile("[A-Za-z0-9]{10,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[!#%^~?]")
_FEWEST_SYLLABLES = 6


class Found(NamedTuple):
    match: re.Match[str]
    """In the text in lower case."""
    value: str
    """As it was written, quotes and all."""

    @property
    def bare(self) -> str:
        return self.value.strip("\\\"'`").rstrip(".,;")[:600]

    @property
    def quoted(self) -> bool:
        return self.value[0] in "\\\"'"


def is_literal(found: Found) -> bool:
    value = found.bare
    shapes = (_PLACEHOLDER,) if found.quoted else (_PLACEHOLDER, _CODE)
    return bool(value) and not any(
        re.fullmatch(shape, v) for shape in shapes for v in (value, value.rstrip(")"))
    )


def looks_generated(found: Found) -> bool:
    """In a sentence only a quoted value or an unlikely word is one: "the password is wrong"."""
    value = found.bare
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value)
    odd = bool(re.search(r"[!@#$%^&*+]\w|[a-z][A-Z]", value)) or len(value) >= 24
    unlikely = (mixed or odd or found.quoted) and not re.fullmatch(_FORMAT, value)
    return len(value) >= 6 and unlikely and is_literal(found)


def looks_random(found: Found) -> bool:
    value = found.bare
    if value.startswith(("/", ".", "~")) or re.fullmatch(_PUBLIC_ID, value):
        return False
    return _is_jumbled(value) and any(not run.isalpha() for run in _LONG_STRETCH.findall(value))


def fills_a_line(found: Found) -> bool:
    """As in an .env file, where a generated password may hold quotes and brackets."""
    start = found.match.start()
    before = found.match.string[max(start - 80, 0) : start].rpartition("\n")[2]
    return bool(re.fullmatch(r"\s*(?:export )?\w*", before)) and _is_jumbled(found.value)


def is_named_secret(found: Found) -> bool:
    """For a match with the groups `name` and `sign`."""
    sign = found.match["sign"]
    if sign == " ":
        return _is_flag_value(found)
    return looks_generated(found) if found.match["verb"] else _is_assigned(found)


def _is_jumbled(value: str) -> bool:
    """It turns between capitals, small letters and digits more often than any name does."""
    return len(_SYLLABLE.findall(value)) >= max(_FEWEST_SYLLABLES, len(value) / 3)


def _is_flag_value(found: Found) -> bool:
    match, value = found.match, found.bare
    word = match.string[max(match.start() - 30, 0) : match.start()].rpartition(" ")[2]
    is_flag = word.lstrip("`\"'(").startswith("-") and not value.startswith("-")
    is_prose = value in ("flag", "option") or _SMALL_WORD.fullmatch(value)
    return is_flag and not is_prose and is_literal(found)


def _is_assigned(found: Found) -> bool:
    """Unlike "the token: it expires" or `token = token`."""
    match, value = found.match, found.bare.lower().rstrip(")")
    if not is_literal(found) or value == match["name"]:
        return False
    if match["sign"] == "=" or not re.fullmatch("[A-Za-z][a-z]{0,14}", found.value.rstrip(".,;")):
        return True
    in_prose = re.match(r" +[a-z0-9]", match.string[match.end() : match.end() + 9])
    return not (_SMALL_WORD.fullmatch(value) if match["name"].startswith("pass") else in_prose)
