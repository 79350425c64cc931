"""The places where secrets stand: in URLs, headers, flags and assignments, and near their names.

The patterns run on text in lower case. All text passes through here, so each starts with a literal,
which `re` skips to many times faster than it tries an alternation or ignores case.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

from claude_memory.pipeline.redact.values import (
    Found,
    fills_a_line,
    is_literal,
    is_named_secret,
    looks_generated,
    looks_random,
)

Check: TypeAlias = Callable[[Found], bool]

_VALUE = r"""(?:[bfru](?=["']))?(?P<secret>
    \\?"[^"\n]{1,500}" | '[^'\n]{1,500}' | `[^`\s]{1,500}`
  | [^\s"'`](?:[^\s"'`]|(?<![(\[=,:])(?<![(\[=,:][bfru])["'`](?=\w))* )"""
_ASSIGNED = r"""(?:\\?["'`]\]?|\*\*)? (?::\ ?&?(?:str|string|secretstr)(?=\ *=))?
    [ \t]{0,60} (?::=|:-(?=\S)|=>|=(?!=)|:(?![:/])) (?:\*\*(?=\ ))? [ \t]{0,60}
    (?:[|>]-?\r?\n[ \t]{1,60})?"""
"""Also in quotes, in bold, with a type, as a shell's default, and as a YAML block."""
_PAIRED = r"""["']?,?\s{1,60}["']?value["']?:\ ?|","value":"""
"""The name and the value are fields of their own, as in Kubernetes."""
_SAID = r"(?:\ (?:for|of|on|to)(?:\ [\w.@-]{1,40}){1,3}?)?\ (?P<verb>is:?|was)\ "
_SUFFIX = "key|base|value|hash|prod|production|live|staging|dev|local|test|ci|old|new|[0-9]+"
_KINDS_OF_KEY = "api|access|account|private|secret|signing|encryption|master|license|auth"
_NAMES = {
    "pass": r"pass(?:word|wd|phrase|code|(?<=[_.-]pass)|(?<=requirepass)|(?<!\w{5})(?==))",
    "pwd": r"pwd(?<=[_;]pwd)",
    "secret": r"secret",
    "token": r"token",
    "credential": r"credentials?",
    "key": "key(?:{})".format(
        "|".join(f"(?<={kind}key)|(?<={kind}[_ -]key)" for kind in _KINDS_OF_KEY.split("|"))
    ),
}
_TELLING = {
    "pass": r"""pass(?=w|phrase|["']?[=:])""",
    "auth": r"auth(?!ors?\b)",
    **{cue: cue for cue in ("secret", "token", "credential", "key", "cookie")},
}
_LETTER = r"""[^\s"'`<>,;:=&()\\]"""
_SAME_COMMAND = r"(?:\\\n|[^\n|;]){0,200}?"


class _Rule(NamedTuple):
    cue: str
    """The pattern is compiled and tried only for text that holds this."""
    pattern: str
    is_secret: Check = is_literal


def _named(cue: str) -> _Rule:
    name = rf"(?P<name>{_NAMES[cue]})(?:[_-](?:{_SUFFIX}))?"
    sign = rf"(?P<sign>{_ASSIGNED}|{_PAIRED}|{_SAID}|\ )"
    # Or "token api_token=..." would be passed over as one match.
    no_other_name = rf"""(?![\w.${{-]{{0,60}}{cue}\w{{0,12}}["']?[=:])"""
    return _Rule(cue, f"{name}{sign}{no_other_name}{_VALUE}", is_named_secret)


def _whole_line(cue: str) -> _Rule:
    return _Rule(cue, rf"{_NAMES[cue]}=(?P<secret>\S{{12,200}})(?!\S)", fills_a_line)


def _near(cue: str) -> _Rule:
    """Whatever the syntax, a random word soon after a telling one is not worth the risk."""
    word = rf"(?<!{_LETTER})(?={_LETTER}{{0,40}}\d)(?P<secret>{_LETTER}{{10,}}=*)"
    return _Rule(cue, rf"{_TELLING[cue]}(?s:.{{1,60}}?){word}", looks_random)


def _after(cue: str, rest: str, check: Check = is_literal) -> _Rule:
    return _Rule(cue, re.escape(cue) + rest, check)


def _flag(program: str, flag: str) -> _Rule:
    return _Rule(" -", rf"{program}{_SAME_COMMAND}(?<=\s){flag}{_VALUE}")


_RULES = (
    _Rule(
        "key",
        r"(?P<secret>-----begin\ [a-z0-9 ]{0,20}private\ key(?:\ block)?-----(?s:.*?)"
        r"(?:-----end\ [a-z0-9 ]{0,20}private\ key(?:\ block)?-----|\Z))",
        lambda _: True,
    ),
    _after("://", r"[^\s:/@]{0,200}:(?!\d+/)(?P<secret>\S{1,200})@(?=[\w\[])"),
    _after("://", r"[^\s:/@]{1,100}@[^\s:/@]{1,100}:(?P<secret>[^\s/]{1,200})@(?=[\w\[])"),
    _after("://", r"(?P<secret>[\w-]{32,200})@"),
    _after(
        "://", r"(?:hooks\.slack\.com/services|discord\w*\.com/api/webhooks)/(?P<secret>[\w/-]+)"
    ),
    _after("://", r"\S{1,900}?[?&](?:sig|x-amz-signature|x-goog-signature)=(?P<secret>[\w%+/=-]+)"),
    _Rule("@tcp(", r":(?P<secret>[^\s:]{1,200})@tcp\("),
    _after("bearer", r"\ +(?P<secret>[\w.~+/=-]{12,})", looks_generated),
    _after("auth", r"""orization["']?:\ *["']?\w+\ +(?P<secret>[\w.~+/=-]{12,})"""),
    _after("pass", r"word>(?P<secret>[^<\n]{1,200})</"),
    _after("pass", r"word\ (?P<secret>'[^'\n]{1,200}')(?=;|\ [a-z]+;|$)"),
    _Rule("pass", rf"echo\ (?:-n\ )?{_VALUE}\ ?\|{_SAME_COMMAND}--password-stdin"),
    _after("identified ", r"(?:with\ \w+\ )?by\ (?P<secret>'[^'\n]{1,200}')"),
    _after(
        " -", r"""(?:[sfl]{0,4}u|-user)[ =]["']?[^\s:]{1,100}:(?!//|\d+\b)(?P<secret>[^\s"']+)"""
    ),
    *(_flag(program, r"-p(?!\d{4}\b)") for program in ("mysql", "mariadb")),
    *(_flag(program, r"-p\ ") for program in (r"login\ ", r"mongosh\ ", r"sqlcmd\ ")),
    _Rule(" -", rf"sshpass\ -p\ {_VALUE}"),
    _flag("redis-cli", r"-a\ "),
    *map(_whole_line, ("pass", "secret")),
    *map(_named, _NAMES),
    *map(_near, _TELLING),
)
CUES = tuple(dict.fromkeys(rule.cue for rule in _RULES))


@cache
def rules_for(cue: str) -> list[tuple[re.Pattern[str], Check]]:
    return [(re.compile(r.pattern, re.VERBOSE), r.is_secret) for r in _RULES if r.cue == cue]
