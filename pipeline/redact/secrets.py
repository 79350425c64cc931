"""Takes private spans and credentials out of text, in linear time.

All text passes through here, so each search starts with a literal, which `re` skips to many times
faster than it tries an alternation or ignores case.
"""

import re
import string
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from claude_memory.records.privacy import drop_private_spans
from claude_memory.records.text import storable

REDACTED = "[REDACTED]"

Span = tuple[int, int]

_PROVIDER_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?=[sgrwdlnhpfGAxtyS\de])(?:
        sk-(?:ant-|proj-|or-|svcacct-|admin-|(?=[\w-]{0,40}[A-Z0-9]))[\w-]{16,}
      | (?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{16,}
      | (?:do[opr]_v1|shp(?:at|ss|ca)|lin_api)_\w{16,}
      | (?:npm|hf|gsk|r8|ntn|sbp|secret|pcsk|sntrys|nfp|figd|pul)_[A-Za-z0-9]{30,}
      | (?:gl(?:pat|rt|ptt|dt)|xox[abeprs]|xapp|GOCSPX|AGE-SECRET-KEY|dckr_pat)[-_][\w-]{15,}
      | (?:xai|pplx|nvapi|tvly)-[A-Za-z0-9]{24,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:AIza|pypi-AgE|ya29\.|hvs\.|ATATT3|dapi(?=[0-9a-f]{32}))[\w-]{20,}
      | SG\.[\w-]{16,64}\.[\w-]{16,}
      | \d{8,10}:AA[\w-]{30,}
      | (?<![_-])eyJ[\w-]{6,}+\.[\w-]{2,}+\.[\w-]*
    )""",
    re.VERBOSE | re.ASCII,
)
_TOKEN_LETTERS = (string.ascii_letters + string.digits + "_.:-").encode()
_AS_RUNS = bytes(ord("x" if byte in _TOKEN_LETTERS else " ") for byte in range(256))
_SHORTEST_TOKEN = b"x" * 20
_LONG_RUN = re.compile(_SHORTEST_TOKEN + b"+")

_VALUE = r"""(?P<secret>\\?"[^"\n]{1,500}+"|'[^'\n]{1,500}+'|`[^`\s]{1,500}+`|[^\s"'`]++)"""
_KINDS_OF_KEY = [
    "api",
    "access",
    "account",
    "private",
    "secret",
    "signing",
    "encryption",
    "master",
    "license",
    "auth",
]
_NAMES = {
    "pass": r"pass(?:word|wd|phrase|code|(?<=[_.-]pass))",
    "pwd": r"pwd(?<=[_;]pwd)",
    "secret": r"secret",
    "token": r"token",
    "credential": r"credentials?",
    "key": "key(?:{})".format(
        "|".join(f"(?<={kind}key)|(?<={kind}[_ -]key)" for kind in _KINDS_OF_KEY)
    ),
}
_NOT_A_SECRET = r"""(?xi)
    \$[({]?[A-Za-z_]\w*[)}]?|\$[({].*|[<{%].*[>}%]|\[REDACTED.*|[*x.…]+|[-=>{\[(|]+
  | [A-Za-z_][\w.]*[(\[].*|(?:self|this|os|env|process|config|settings|args|req|ctx)\.[\w.]+
  | true|false|none|null|nil|undefined|str|string|int|bool|boolean|bytes|number|any|required"""
_SMALL_WORDS = frozenset(
    [
        "a",
        "an",
        "the",
        "it",
        "is",
        "i",
        "we",
        "you",
        "and",
        "or",
        "to",
        "in",
        "for",
        "of",
        "not",
        "this",
        "that",
        "use",
    ]
)


class _Found(NamedTuple):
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


class _Rule(NamedTuple):
    cue: str
    """The pattern is compiled and tried only for text that holds this."""
    pattern: str
    is_secret: Callable[[_Found], bool]


def redact(text: str) -> str:
    text = drop_private_spans(storable(text))
    plain = text.encode("ascii", "replace")  # One byte for each character, so that offsets hold.
    runs, lowered = plain.translate(_AS_RUNS), plain.lower().decode()
    spans = list(_provider_tokens(text, runs)) if _SHORTEST_TOKEN in runs else []
    for cue in _CUES:
        if cue in lowered:
            spans += _found_by(cue, text, lowered)
    return _without(text, spans) if spans else text


def _provider_tokens(text: str, runs: bytes) -> Iterator[Span]:
    for run in _LONG_RUN.finditer(runs):
        for token in _PROVIDER_TOKEN.finditer(text, *run.span()):
            yield token.span()


def _found_by(cue: str, text: str, lowered: str) -> Iterator[Span]:
    for pattern, is_secret in _rules_for(cue):
        for match in pattern.finditer(lowered):
            start, end = match.span("secret")
            if is_secret(found := _Found(match, value := text[start:end])):
                if len(value) > 2 and value[-1] in "\"'`":
                    yield start + value.index(value[-1]) + 1, end - 1
                else:
                    yield start, start + len(found.value.rstrip(".,;)") or value)


def _without(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _is_literal(found: _Found) -> bool:
    """Not a variable, a placeholder, a type or an expression."""
    value = found.bare
    if found.quoted and not value.startswith(("$", "<", "{", REDACTED)):
        return bool(value.strip("*"))
    return bool(value) and not any(
        re.fullmatch(_NOT_A_SECRET, v) for v in (value, value.rstrip(")"))
    )


def _looks_generated(found: _Found) -> bool:
    """In a sentence only a quoted value or an unlikely word is one: "the password is wrong"."""
    value = found.bare
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value)
    odd = bool(re.search(r"[!@#$%^&*+]\w|[a-z][A-Z]", value)) or len(value) >= 24
    return len(value) >= 6 and (mixed or odd or found.quoted) and _is_literal(found)


def _is_flag_value(found: _Found) -> bool:
    match, value = found.match, found.bare
    word = match.string[max(match.start() - 30, 0) : match.start()].rpartition(" ")[2]
    is_flag = word.lstrip("`\"'(").startswith("-") and not value.startswith("-")
    return is_flag and value not in (*_SMALL_WORDS, "flag", "option") and _is_literal(found)


def _is_assigned(found: _Found) -> bool:
    """Unlike "the token: it expires" or `token = token`."""
    match, value = found.match, found.bare.lower()
    if not _is_literal(found) or value == match["name"]:
        return False
    if match["sign"] == "=" or not re.fullmatch("[A-Za-z][a-z]{0,14}", found.value.rstrip(".,;")):
        return True
    in_prose = re.match(r" +[a-z]", match.string[match.end() : match.end() + 9])
    return value not in _SMALL_WORDS if match["name"].startswith("pass") else not in_prose


def _is_named_secret(found: _Found) -> bool:
    sign = found.match["sign"]
    if sign == " ":
        return _is_flag_value(found)
    return _looks_generated(found) if sign.startswith((" is", " was")) else _is_assigned(found)


def _named(cue: str) -> _Rule:
    name = rf"(?P<name>{_NAMES[cue]})(?:[_-](?:key|base|prod|live|dev|test|value|hash|\d+))?"
    sign = r"""(?P<sign>\\?["']?[ \t]{0,9}(?::=|=>|=(?!=)|:(?![:/]))[ \t]{0,9}| (?:is:?|was) | )"""
    # Or "token api_token=..." would be passed over as one match.
    no_other_name = rf"""(?![\w.-]{{0,60}}{cue}\w{{0,12}}["']?[=:])"""
    return _Rule(cue, f"{name}{sign}{no_other_name}{_VALUE}", _is_named_secret)


def _after(cue: str, rest: str, check: Callable[[_Found], bool] = _is_literal) -> _Rule:
    return _Rule(cue, re.escape(cue) + rest, check)


_RULES = (
    _Rule(
        "key",
        r"(?P<secret>-----begin [a-z0-9 ]{0,20}private key(?: block)?-----(?s:.*?)"
        r"(?:-----end [a-z0-9 ]{0,20}private key(?: block)?-----|\Z))",
        lambda _: True,
    ),
    _after("://", r"[^\s:/@]{0,200}+:(?!\d+/)(?P<secret>[^\s]{1,200})@(?=[\w\[])"),
    _after("://", r"(?P<secret>[\w-]{32,200}+)@"),
    _after(
        "://", r"(?:hooks\.slack\.com/services|discord\w*\.com/api/webhooks)/(?P<secret>[\w/-]+)"
    ),
    _after("://", r"\S{1,900}?[?&](?:sig|x-amz-signature|x-goog-signature)=(?P<secret>[\w%+/=-]+)"),
    _after("bearer", r" +(?P<secret>[\w.~+/=-]{12,})", _looks_generated),
    _after("authorization", r"""["']?: *["']?\w+ +(?P<secret>[\w.~+/=-]{12,})"""),
    _Rule(
        " -",
        r""" -(?:u|-user)[ =]["']?[^\s:]{1,100}:(?!//|\d+\b)(?P<secret>[^\s"']+)""",
        _is_literal,
    ),
    _Rule(" -", rf"mysql[^\n|;]{{0,200}}? -p(?!\d{{4}}\b){_VALUE}", _is_literal),
    _Rule(" -", rf"sshpass -p {_VALUE}", _is_literal),
    _Rule(" -", rf"login [^\n|;]{{0,200}}?(?<= )-p {_VALUE}", _is_literal),
    _Rule(" -", rf"redis-cli[^\n|;]{{0,200}}? -a {_VALUE}", _is_literal),
    *map(_named, _NAMES),
)
_CUES = tuple(dict.fromkeys(rule.cue for rule in _RULES))


@cache
def _rules_for(cue: str) -> list[tuple[re.Pattern[str], Callable[[_Found], bool]]]:
    return [(re.compile(rule.pattern), rule.is_secret) for rule in _RULES if rule.cue == cue]
