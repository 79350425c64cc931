"""Takes private spans and credentials out of text, in linear time."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from claude_memory.records.text import MEMORY_TAG, storable

REDACTED = "[REDACTED]"

_TAG = re.compile(
    rf"<(/?)\s?(private|no-memory|secret|{MEMORY_TAG})(?:\s[^<>]{{0,200}})?(?<!/)>", re.IGNORECASE
)
_PROVIDER_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        sk-(?:ant-|proj-|or-|svcacct-|admin-|(?=[\w-]{0,40}[A-Z0-9]))[\w-]{16,}
      | (?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{16,}
      | (?:do[opr]_v1|shp(?:at|ss|ca)|lin_api)_\w{16,}
      | (?:npm|hf|gsk|r8|ntn|sbp|secret|pcsk|sntrys|nfp|figd|pul)_[A-Za-z0-9]{30,}
      | (?:gl(?:pat|rt|ptt|dt)|xox[abeprs]|xapp|GOCSPX|AGE-SECRET-KEY|dckr_pat)[-_][\w-]{10,}
      | (?:xai|pplx|nvapi|tvly)-[A-Za-z0-9]{24,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:AIza|pypi-AgE|ya29\.|hvs\.|ATATT3|dapi(?=[0-9a-f]{32}))[\w-]{20,}
      | SG\.[\w-]{16,64}\.[\w-]{16,}
      | \d{8,10}:AA[\w-]{30,}
      | (?<![_-])eyJ[\w-]{6,}+\.[\w-]{2,}+\.[\w-]*
    )""",
    re.VERBOSE | re.ASCII,
)
_LONG_RUN = re.compile(r"[\w.:-]{15,}", re.ASCII)

_VALUE = r"""(?P<secret>\\?"[^"\n]{1,500}+"|'[^'\n]{1,500}+'|`[^`\s]{1,500}+`|[^\s"'`]++)"""
_NAMES = {
    "pass": r"pass(?:word|wd|phrase|code)|(?<=[_.-])pass",
    "pwd": r"(?<=[_;])pwd",
    "secret": r"secret",
    "token": r"token",
    "credential": r"credentials?",
    "key": r"(?:api|access|account|private|secret|signing|encryption|master|license|auth)[_ -]?key",
}
_NOT_A_SECRET = re.compile(
    r"""\$[({]?[A-Za-z_]\w*[)}]?|\$[({].*|[<{%].*[>}%]|\[REDACTED.*|[*x.…]+|[-=>{\[(|]+
      | [A-Za-z_][\w.]*[(\[].*|(?:self|this|os|env|process|config|settings|args|req|ctx)\.[\w.]+
      | true|false|none|null|nil|undefined|str|string|int|bool|boolean|bytes|number|any|required""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,14}")
_GOES_ON = re.compile(r"[,.]? +[A-Za-z]")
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


class _Rule(NamedTuple):
    cue: str
    """The pattern is tried only on text that holds this."""
    pattern: re.Pattern[str]
    is_secret: Callable[[re.Match[str]], bool]


def redact(text: str) -> str:
    text = drop_private_spans(storable(text))
    if any(map(_PROVIDER_TOKEN.search, _LONG_RUN.findall(text))):
        text = _PROVIDER_TOKEN.sub(REDACTED, text)
    lowered = text.lower()
    for rule in _RULES:
        if rule.cue in lowered:
            text = _apply(rule, text)
    return text


def drop_private_spans(text: str) -> str:
    """Spans may nest. One that is never closed runs to the end."""
    if "<" not in text or not _TAG.search(text):
        return text
    kept, start = [], 0
    depth: Counter[str] = Counter()
    for tag in _TAG.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            if not depth.total():
                kept.append(text[start : tag.start()])
            depth[name] += 1
        elif depth[name]:
            depth[name] -= 1
            start = tag.end()
    return "".join([*kept, "" if depth.total() else text[start:]]).strip()


def _apply(rule: _Rule, text: str) -> str:
    def hide(match: re.Match[str]) -> str:
        if not rule.is_secret(match):
            return match[0]
        start, end = (edge - match.start() for edge in match.span("secret"))
        value = match["secret"]
        quote = value[-1] if len(value) > 2 and value[-1] in "\"'`" else ""
        closing = "" if quote else value[len(value.rstrip(".,;)")) :]
        return f"{match[0][:start]}{quote}{REDACTED}{quote}{closing}{match[0][end:]}"

    return rule.pattern.sub(hide, text)


def _bare(match: re.Match[str]) -> str:
    return match["secret"].strip("\\\"'`").rstrip(".,;")[:600]


def _is_literal(match: re.Match[str]) -> bool:
    """Not a variable, a placeholder, a type or an expression."""
    value = _bare(match)
    if match["secret"][0] in "\\\"'" and not value.startswith(("$", "<", "{", REDACTED)):
        return bool(value.strip("*"))
    return bool(value) and not any(map(_NOT_A_SECRET.fullmatch, (value, value.rstrip(")"))))


def _is_assigned(match: re.Match[str]) -> bool:
    """Unlike "the token: it expires" or `token = token`."""
    value, name = _bare(match), match["name"].lower()
    if not _is_literal(match) or value.lower() == name.replace(" ", "_"):
        return False
    if match["sign"] == "=" or not _PLAIN_WORD.fullmatch(match["secret"].rstrip(".,;")):
        return True
    in_prose = _GOES_ON.match(match.string, match.end()) is not None
    return value.lower() not in _SMALL_WORDS if name.startswith("pass") else not in_prose


def _is_flag_value(match: re.Match[str]) -> bool:
    value = _bare(match)
    return _is_literal(match) and value[0] != "-" and value not in (*_SMALL_WORDS, "flag", "option")


def _looks_generated(match: re.Match[str]) -> bool:
    """In a sentence only a quoted value or an unlikely word is one: "the password is wrong"."""
    value = _bare(match)
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value)
    odd = bool(re.search(r"[!@#$%^&*+]\w|[a-z][A-Z]", value)) or len(value) >= 24
    return _is_literal(match) and len(value) >= 6 and (mixed or odd or match["secret"][0] in "\"'")


def _rule(cue: str, pattern: str, check: Callable[[re.Match[str]], bool] = _is_literal) -> _Rule:
    return _Rule(cue, re.compile(pattern, re.IGNORECASE), check)


def _by_name(match: re.Match[str]) -> bool:
    if match["sign"].strip().lower() in ("is", "was", "is:"):
        return _looks_generated(match)
    if match["sign"].isspace():
        before = match.string[max(match.start() - 30, 0) : match.start()]
        return bool(re.search(r"(?<![\w-])--?[\w-]*$", before)) and _is_flag_value(match)
    return _is_assigned(match)


def _named(cue: str) -> _Rule:
    # The value is looked at ahead, so that "token = secret=..." is not passed over as one match.
    name = rf"(?P<name>{_NAMES[cue]})(?:[_-](?:key|base|prod|live|dev|test|value|hash|\d+))?"
    sign = r"""(?P<sign>\\?["']?[ \t]{0,9}(?::=|=>|=(?!=)|:(?![:/]))[ \t]{0,9}| (?:is:?|was) | )"""
    other_name = rf"""(?![\w.-]{{0,60}}(?:{_NAMES[cue]})["']?[=:])"""
    return _rule(cue, f"{name}{sign}{other_name}{_VALUE}", _by_name)


_RULES = (
    _rule(
        "private key",
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?s:.*?)"
        r"(?:-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----|\Z))",
        lambda _: True,
    ),
    _rule("://", r"://[^\s:/@]{0,200}+:(?!\d+/)(?P<secret>[^\s]{1,200})@(?=[\w\[])"),
    _rule("://", r"://(?P<secret>[\w-]{32,200}+)@"),
    _rule(
        "hooks",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,})",
    ),
    _rule("sig", r"[?&](?:sig|x-amz-signature|x-goog-signature)=(?P<secret>[\w%+/=-]{16,})"),
    _rule("bearer", r"\bbearer +(?P<secret>[\w.~+/=-]{12,})", _looks_generated),
    _rule("authorization", r"""authorization["']?: *["']?\w+ +(?P<secret>[\w.~+/=-]{12,})"""),
    _rule("curl", r"""\s(?:-u|--user)[ =]["']?[^\s:]{1,100}:(?P<secret>[^\s"']+)"""),
    _rule("mysql", rf"mysql[^\n|;]{{0,200}}? (?-i:-p){_VALUE}"),
    _rule(" -p ", rf"(?:sshpass|login[^\n|;]{{0,200}}?) -p {_VALUE}"),
    _rule("redis-cli", rf"redis-cli[^\n|;]{{0,200}}? -a {_VALUE}"),
    *map(_named, _NAMES),
)
