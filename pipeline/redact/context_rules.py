"""Finds secrets by their context: in URLs, headers, cookies and commands.

The patterns run on text in lower case. All text passes through here, so each starts with a literal,
which `re` skips to many times faster than it tries an alternation or ignores case.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

from claude_memory.pipeline.redact.value_checks import (
    VALUE,
    SecretMatch,
    is_jumbled,
    is_literal,
    looks_like_password,
    looks_random,
    looks_unlikely,
)
from claude_memory.records.private_spans import Span

Check: TypeAlias = Callable[[SecretMatch], bool]

_TELLING = {
    "pass": r"""pass(?<!/etc/pass)(?=w|phrase|["']?[=:])""",
    "auth": r"auth(?!ors?\b)",
    **{cue: cue for cue in ("secret", "token", "key", "cookie")},
    "cred": "credential",
}
_LETTER = r"""[^\s"'`<>,;:=&()\\]"""
_SAME_COMMAND = r"(?:\\\n|[^\n|;]){0,200}?"
_STRING = r"""(?P<secret>\\?'[^'\n]{1,200}'|\\?"[^"\n]{1,200}")"""
_PIPED = r"""(?P<secret>'[^'\n]{1,200}'|"[^"\n]{1,200}"|[^\s"'|]{1,200})\ ?\|"""
_COOKIE_HEADERS = {
    "cookie": r"""cookies?\\?["']?(?:\ ?[:=]\ ?|,\ ?|\ (?=["'])|(?<=--cookie)\ )""",
    " -b ": r"\ -b\ ",
}
_COOKIE_LIST = r"""\$?\\?["']?(?P<list>[\w.-]{1,80}=(?:="|";|[^\s"'`]|(?<=;)\ )*)"""
_COOKIE = r"""(?<![\w.-])(?P<name>[\w.-]{1,80})="?(?P<secret>[^\s;"\\]{6,})"""
_SESSION_COOKIE = "sess|sid|auth|token|[cx]srf|jwt|remember|login"


class _Rule(NamedTuple):
    cue: str
    """The pattern is tried only on text that holds this. Each cue costs a scan, so share them."""
    pattern: str
    is_secret: Check = is_literal


def placed_secrets(text: str, lowered: str, cues: Collection[str]) -> Iterator[Span]:
    """The spans of secrets in known places.

    `lowered` is the text in ASCII and lower case, and `cues` are those that it holds.
    """
    for cue in cues:
        for pattern, is_secret in _rules_for(cue):
            for match in pattern.finditer(lowered):
                if is_secret(found := SecretMatch.of(match, text)):
                    yield found.span
    for cue, header in _COOKIE_HEADERS.items():
        if cue in cues:
            for cookies in re.finditer(header + _COOKIE_LIST, lowered, re.VERBOSE):
                yield from _secret_cookies(cookies, text)


def _secret_cookies(cookies: re.Match[str], text: str) -> Iterator[Span]:
    for match in re.compile(_COOKIE).finditer(cookies.string, *cookies.span("list")):
        found = SecretMatch.of(match, text)
        is_session = re.search(_SESSION_COOKIE, match["name"]) and is_literal(found)
        is_analytics = match["name"].startswith(("_g", "_fb"))
        if is_session or (looks_like_password(found) and not is_analytics):
            yield found.span


def _fills_a_line(found: SecretMatch) -> bool:
    """As in an .env file, where a generated password may hold quotes and brackets."""
    start = found.match.start()
    before = found.match.string[max(start - 80, 0) : start].rpartition("\n")[2]
    return bool(re.fullmatch(r"\s*(?:export )?\w*", before)) and is_jumbled(found.value)


def _whole_line(cue: str, name: str) -> _Rule:
    return _Rule(cue, rf"{name}=(?P<secret>\S{{12,200}})(?!\S)", _fills_a_line)


def _near(cue: str) -> _Rule:
    """Whatever the syntax, a random word soon after a telling one is not worth the risk."""
    word = rf"(?<!{_LETTER})(?={_LETTER}{{0,40}}\d)(?P<secret>{_LETTER}{{10,}}=*)"
    return _Rule(cue, rf"{_TELLING[cue]}(?s:.{{1,60}}?){word}", looks_random)


def _after(cue: str, rest: str, check: Check = is_literal) -> _Rule:
    return _Rule(cue, re.escape(cue) + rest, check)


def _flag(cue: str, program: str, flag: str, check: Check = is_literal) -> _Rule:
    return _Rule(cue, rf"{program}{_SAME_COMMAND}(?<=\s){flag}{VALUE}", check)


def _piped(cue: str, reader: str) -> list[_Rule]:
    """A password that a command reads from its standard input."""
    writers = (r"echo\ (?:-[ne]\ )?", r"""printf\ (?:["']?%s(?:\\n)?["']?\ )?""")
    return [
        *(_Rule(cue, f"{writer}{_PIPED}{_SAME_COMMAND}{reader}") for writer in writers),
        _Rule("<<<", rf"{reader}{_SAME_COMMAND}<<<\ ?{VALUE}"),
    ]


def _after_user(cue: str, rest: str) -> _Rule:
    """A password as the argument after the user's name."""
    user = r"""["'][^"'\n]{1,80}["'],\ ?"""
    return _after(cue, rf"{rest}{user}{_STRING}\ ?[)\]]", looks_like_password)


_RULES = (
    _after("://", r"[^\s:/@]{0,200}:(?!\d+/)(?P<secret>\S{1,200})@(?=[\w\[])"),
    _after("://", r"[^\s:/@]{1,100}@[^\s:/@]{1,100}:(?P<secret>[^\s/]{1,200})@(?=[\w\[])"),
    _after("://", r"(?P<secret>[\w-]{32,200})@"),
    _after(
        "://", r"(?:hooks\.slack\.com/services|discord\w*\.com/api/webhooks)/(?P<secret>[\w/-]+)"
    ),
    _Rule(
        "://",
        r"sig(?:(?<=[?&]sig)|nature(?<=amz-signature)|nature(?<=goog-signature))="
        r"(?P<secret>[\w%+/=-]+)",
    ),
    _Rule("@tcp(", r":(?P<secret>[^\s:]{1,200})@tcp\("),
    _after("bearer", r"\ +(?P<secret>[\w.~+/=-]{12,})", looks_unlikely),
    _after("auth", r"""orization["']?:\ *["']?\w+\ +(?P<secret>[\w.~+/=-]{12,})"""),
    _after(
        "auth", rf"""orization["']?:\ ?["']?(?:bearer|basic|token)\ {VALUE}""", looks_like_password
    ),
    _after_user("auth", r"\ ?[=:]?\ ?[(\[]"),
    _after_user("login", r"\("),
    _after_user("cred", r"entials?\("),
    _after_user("connect", r"(?:ion)?\([^,\n]{1,200},\ ?"),
    _after("id=", r"(?:(?<=sessid=)|(?<=jsessionid=))(?P<secret>[\w.-]{12,})"),
    _Rule("pass", rf"""value={_STRING}\ (?:name|key)=["'][\w.-]{{0,40}}password["']"""),
    _after("pass", r"word\ '(?:\\''|\"'\"')(?P<secret>[^'\n]{1,200})'"),
    _after("pass", rf"word\ for\ \S{{1,100}}\ ?=\ ?{_STRING}"),
    _after("pass", r"word-(?P<secret>[^\s{}]{1,200})\}", looks_like_password),
    _after("identified ", rf"(?:with\ \w{{1,40}}\ )?by\ {_STRING}"),
    _after("identified ", r"by\ (?P<secret>[\w!#$@%]{6,200})", looks_like_password),
    *_piped("pass", r"pass(?:word-stdin|phrase-fd|wd\ --stdin)"),
    *_piped("token", "--with-token"),
    *_piped("sudo ", r"sudo\ (?:-\w{1,9}\ ){0,3}(?:-k?s|--stdin)"),
    _Rule("pass", r"""echo\ ["']?\w{1,40}:(?P<secret>[^\s"']{1,200})["']?\ ?\|[\w ]{0,9}chp"""),
    _after(
        " -",
        r"""(?:[sfl]{0,4}u|-user)[ =]["']?(?!["']?\+)[^\s:]{1,100}:(?!//|\d+\b)
        (?P<secret>[^\s"']+)""",
    ),
    *(_flag("-p", program, r"-p(?!\d{4}\b)") for program in ("mysql", "mariadb")),
    *(_flag("-p", program, r"-p\ ") for program in (r"login\ ", r"mongosh\ ", r"sqlcmd\ ")),
    _Rule("pass", rf"sshpass\ -p\ ?{VALUE}"),
    _flag("-a", "redis-cli", r"-a\ "),
    _flag("-p", r"zip\ ", r"-p\ ", looks_like_password),
    _Rule("auth", rf"redis-cli{_SAME_COMMAND}\ auth\ {VALUE}"),
    _Rule("pass", rf"htpasswd\ -\w{{0,3}}b\w{{0,3}}\ \S{{1,200}}\ \S{{1,80}}\ {VALUE}"),
    _Rule("login", rf"vault\ login\ {VALUE}", looks_like_password),
    _Rule("-a", rf"securestring\ (?:-string\ )?{_STRING}\ -asplaintext"),
    _after(
        "cookie", rf"""s?\ ?[=:]\ ?\{{\ ?["']?\w{{1,40}}["']?:\ ?{_STRING}""", looks_like_password
    ),
    _flag("ldap", "ldap", r"-w\ (?!-)"),
    _flag("secret", r"secret\ set\ ", r"(?:-b|--body)[ =]"),
    _whole_line("pass", r"pass(?:word|wd|phrase)?"),
    _whole_line("secret", "secret"),
    *map(_near, _TELLING),
)
CUES = frozenset([*(rule.cue for rule in _RULES), *_COOKIE_HEADERS])


@cache
def _rules_for(cue: str) -> list[tuple[re.Pattern[str], Check]]:
    return [(re.compile(r.pattern, re.VERBOSE), r.is_secret) for r in _RULES if r.cue == cue]
