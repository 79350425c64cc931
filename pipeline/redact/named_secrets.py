"""Finds secrets that follow a name such as `password`, in code, markup and sentences.

A pattern finds a name and the link after it, such as `=` or "is". The name's meaning and the link
then decide how much the value must look like a secret.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import NamedTuple

from claude_memory.pipeline.redact.value_checks import (
    VALUE,
    SecretMatch,
    is_jumbled,
    is_literal,
    looks_generated,
    looks_like_password,
    looks_unlikely,
)
from claude_memory.pipeline.redact.vocabulary import (
    CUES,
    NameMeaning,
    SecretKind,
    is_about_a_secret,
    meaning_of,
    words_of,
)
from claude_memory.records.private_spans import Span

_QUOTE = r"""\\?["']"""
_STRING_NEXT = rf"(?=[befnru]?{_QUOTE}|`)"
_ATTRIBUTES = r"""(?:\ [\w:]{1,20}=\\?"[^"\n]{0,120}"){0,2}?"""
_TYPE = r"(?::\ ?&?[\w\[\]|?' ]{1,30}?|\ string|\[\d{0,4}\])(?=\ ?=\ ?[\w.(=]{0,50}[\"'])"
_ASSIGN = rf"""(?:\\?["'`]\]?|\*\*)? (?:{_TYPE})? [ \t]{{0,60}}
    (?::=|\?=|:-(?=\S)|=>|=(?!=)|:(?![:/])) (?:\*\*(?=\ ))? [ \t]{{0,60}}"""
_LINKS = rf"""
    (?P<wrapped>{_ASSIGN} (?:new\ )?[\w.:\[\]]{{1,40}}\((?:["']\w{{1,60}}["'],\ ?)?
        (?:default=)?{_STRING_NEXT})
  | (?P<assigned>{_ASSIGN} (?:[|>]-?\r?\n[ \t]{{1,60}}|base64:)?(?=\S))
  | (?P<paired>(?:{_QUOTE})?(?:,|\ \{{|{_ATTRIBUTES})\s{{0,60}}(?<=[\s,])
        (?:{_QUOTE})?(?:value|default)(?:{_QUOTE})?\ ?[:=]\ ?)
  | (?P<fallback>(?:{_QUOTE}[\])])?
        (?:\s{{0,20}}(?:\|\|=?|\?\?=?|\?:|\ or\ |\{{(?=\ ))\s{{0,20}}
          |\.(?:unwrap_or|unwrap_or_else|orelse|getorelse)\((?:\|_?\|\ )?){_STRING_NEXT})
  | (?P<argument>{_QUOTE},\s{{0,20}}{_STRING_NEXT})
  | (?P<called>\(\s{{0,20}}{_STRING_NEXT})
  | (?P<element>(?:{_QUOTE}|</key)?{_ATTRIBUTES}>(?:\s{{0,20}}<(?:value|string)>)?
        (?:<!\[cdata\[)?(?=[^<\n]{{1,200}}</))
  | (?P<said>(?:\ (?:for|of|on|to)(?:\ [\w.@-]{{1,40}}){{1,3}}?)?
        (?:\ is|\ was|'s)(?::|\ now|\ set\ to)?\ )
  | (?P<loose>\ ?[!=]==?\ ?{_STRING_NEXT}|[`*]{{0,2}}\ {{1,40}}\|\ {{1,40}}
      | \ (?:to|as|->|-)\ | :\ ?\r?\n\s{{0,20}}
      | (?:\ (?:for|of|on)(?:\ [\w.@-]{{1,40}}){{1,3}}?|\ \([\w ]{{1,30}}\)):\ )
  | (?P<spaced>[ \t]{{1,20}})"""
_NAME_START = re.compile(r"[\w.-]*")
_KIND_OF_KEY = re.compile(r"(?i)(?:api|access|secret|private|license|signing|encryption) $")
_CONTEXT = 80
_MAX_JUDGED = 520
"""How much of a bare value is judged. All of it is taken out."""
_PLAIN_WORD = re.compile(
    """an?|the|it|is|i|we|you|and|or|to|in|on|as|if|for|from|with|when|then|of|not|this|that|use
    |no|flag|options?|invalid|expected|missing|empty|must|cannot|permission|here|below|instead""",
    re.VERBOSE,
)


class _Named(NamedTuple):
    """A value after a telling name."""

    name: str
    meaning: NameMeaning
    link: str
    found: SecretMatch
    before: str
    """The end of the line before the name, in lower case."""
    after: str
    """The start of what follows the value, its closing punctuation included."""

    @property
    def is_password(self) -> bool:
        return self.meaning.kind is SecretKind.PASSWORD


def named_secrets(text: str, lowered: str, cues: Collection[str]) -> Iterator[Span]:
    """The spans of secrets after a name.

    `lowered` is the text in ASCII and lower case, and `cues` are those that it holds.
    """
    for cue in CUES:
        if cue not in cues:
            continue
        done = 0
        for head in _pattern_for(cue).finditer(lowered):
            named = _read(head, text) if head.start() >= done else None
            if named and _CHECKS[head.lastgroup](named):
                whole = _value_after(head, text, named.before, len(text)) or named.found
                done = whole.span[1]
                yield whole.span


@cache
def _pattern_for(cue: str) -> re.Pattern[str]:
    rest_of_name = r"(?P<rest>(?:[\w-]|\.(?=\w)){0,40})(?![\w-])"
    return re.compile(rf"{cue}{rest_of_name}(?:{_LINKS})", re.VERBOSE)


def _read(head: re.Match[str], text: str) -> _Named | None:
    line = text[max(head.start() - _CONTEXT, 0) : head.start()].rpartition("\n")[2]
    cut = len(line) - len(_NAME_START.findall(line[::-1])[0])
    before, name = line[:cut].lower(), line[cut:] + text[head.start() : head.end("rest")]
    kind_of_key = _KIND_OF_KEY.search(before[-12:]) if name.lower() == "key" else None
    meaning = meaning_of(kind_of_key[0] + name if kind_of_key else name)
    if not meaning or before.endswith("/etc/"):
        return None
    found = _value_after(head, text, before, head.end() + _MAX_JUDGED)
    if not found:
        return None
    end = found.span[1]
    link = head.string[head.end("rest") : head.end()]
    return _Named(name, meaning, link, found, before, head.string[end : end + 12])


def _value_after(head: re.Match[str], text: str, before: str, limit: int) -> SecretMatch | None:
    if head["element"]:
        pattern = r"(?P<secret>(?:(?!\]\]>)[^<\n])+)"
    elif before.endswith(("?", "&")) and not before.endswith("&&"):
        pattern = r"""(?P<secret>[^\s"'`&]+)"""
    else:
        pattern = VALUE
    match = re.compile(pattern, re.VERBOSE).match(head.string, head.end(), limit)
    return SecretMatch.of(match, text) if match else None


def _is_given(named: _Named) -> bool:
    """The check for a link that surely gives the name its value."""
    found, (kind, goes_on) = named.found, named.meaning
    value = found.bare.lower().rstrip(")")
    if kind is SecretKind.VAGUE:
        return _is_vague_secret(named)
    if goes_on:
        is_setting = kind is SecretKind.PASSWORD or (
            kind is SecretKind.SECRET and named.name.isupper()
        )
        is_setting &= named.name.isupper() or found.quoted
        if not is_setting or not re.fullmatch(r"(?!\d{1,5}\w?$|en|dis)\S{6,}", value):
            return looks_like_password(found) or _is_mixed_setting(named)
    repeats_name = value.isidentifier() and value.replace("_", "") in (
        "".join(words_of(named.name)[at:]) for at in range(-4, 0)
    )
    return is_literal(found) and not repeats_name


def _is_vague_secret(named: _Named) -> bool:
    if named.name.lower() in ("key", "keys") and not named.before.endswith(("?", "&")):
        return False
    if "cookie" in named.name.lower() and "=" in named.found.bare.rstrip("="):
        return False  # A list of cookies, which `places` reads one by one.
    has_symbol = re.search("[!@#$%^&*]", named.found.bare)
    if has_symbol or named.name.isupper() or named.name.lower() == "authorization":
        return looks_like_password(named.found)
    return looks_generated(named.found)


def _is_mixed_setting(named: _Named) -> bool:
    """Whether a constant or a string has letters and digits, as in `API_KEY_EU=dev-4-eu-west`."""
    found = named.found
    is_mixed = re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{10,}", found.bare)
    return bool(is_mixed) and (named.name.isupper() or found.quoted) and looks_unlikely(found)


def _is_assigned(named: _Named) -> bool:
    """Unlike "the token: it expires", `apiKey = defaultKey` or "PASS: TestLogin"."""
    found = named.found
    if not _is_given(named) or _is_test_result(named):
        return False
    if not named.is_password and re.fullmatch(r"\d{1,3}|.|#[\da-f]{6}", found.bare):
        return False
    if found.quoted or looks_like_password(found):
        return True
    if _is_variable(named) or re.fullmatch(r"[\w.-]+:", found.value):
        return False
    if named.link == "=":
        return True
    if named.meaning.kind is SecretKind.SHORT and len(words_of(named.name)) == 1:
        fills_line = not named.before.strip() and named.after[:1] in "\r\n"
        return named.name.islower() and (fills_line or named.link == ":")
    if not re.fullmatch("[A-Za-z][a-z]{0,14}", found.bare):
        return True
    if named.is_password:
        return not _PLAIN_WORD.fullmatch(found.bare.lower())
    return not re.match(" +[a-z0-9>]", named.after)


def _is_test_result(named: _Named) -> bool:
    return (named.name, named.link) == ("PASS", ": ") and (
        named.before.endswith("--- ") or not looks_like_password(named.found)
    )


def _is_variable(named: _Named) -> bool:
    """Whether a bare value is a name in code. In YAML or a shell it would be the secret itself."""
    value = named.found.bare.rstrip(")}")
    if not re.fullmatch(r"[&*@]?[A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]+)*!?", value):
        return False
    is_telling = meaning_of(value) is not None
    is_argument = re.match(r"[,)]| ?\}", named.after) is not None
    if named.link == "=":
        return is_argument and (is_telling or "(" in named.before or not named.before.strip())
    is_code = is_argument or "=" in named.link or named.after.startswith(";")
    is_compound = len(words_of(value)) > 1
    if (
        named.meaning.kind is SecretKind.TOKEN
        and not named.name.isupper()
        and not is_jumbled(value)
    ):
        return is_code or is_telling  # Nobody chooses a word for a token.
    if named.is_password and not is_argument:
        return is_telling and (is_code or "." in value)
    return (is_code and (is_telling or is_compound)) or (is_telling and "." in value)


def _is_argument(named: _Named) -> bool:
    """As in `getenv("DB_PASSWORD", "x")`, and unlike a list of field names."""
    gives_value = re.search(
        r"""(?:define|env|get|fetch|set|put|string)\w*\(\s*\\?["']$""", named.before
    )
    return _is_given(named) if gives_value else _is_suggested(named)


def _is_passed(named: _Named) -> bool:
    """As in `setPassword("x")`, and unlike `getToken("github")`."""
    *owner, method = named.name.split(".")
    words = words_of(method)
    is_builder = bool(owner) and method.lower() in ("password", "apikey", "api_key")
    is_setter = words[:1] in (["set"], ["with"]) or is_builder
    return _is_given(named) if is_setter else _is_suggested(named)


def _is_suggested(named: _Named) -> bool:
    """The check for a link that may or may not give the name its value."""
    return looks_like_password(named.found) and _is_given(named)


def _is_said(named: _Named) -> bool:
    if named.meaning.kind is SecretKind.VAGUE:
        return (named.name.isupper() or named.name == "cookie") and _is_suggested(named)
    if named.meaning.goes_on or named.meaning.kind is SecretKind.SHORT:
        return _is_suggested(named)
    return looks_unlikely(named.found) and _is_given(named)


def _is_next_word(named: _Named) -> bool:
    """After a flag, `ENV NAME`, SQL's `PASSWORD`, or "password" in a .netrc or a sentence."""
    found, name, before = named.found, named.name, named.before
    if found.bare.startswith("-") or _PLAIN_WORD.fullmatch(found.bare.lower()):
        return False
    is_setting = name.isupper() and re.search(r"(?:^\s*env|setenv|setx|set -\w+) +$", before)
    is_config = re.search(r"config(?:ure)? set +$", before)
    if re.match(r"--?\w", name) or is_setting or is_config:
        return _is_given(named)
    if named.meaning.kind is SecretKind.VAGUE or named.meaning.goes_on:
        return name.isupper() and "_" in name and _is_suggested(named)
    if named.is_password:
        return _follows_password(named) or _is_suggested(named)
    if named.meaning.kind is SecretKind.SHORT:
        is_verb = name.lower() == "pass" and not re.search(r"\b(?:user|login)|with $", before)
        return not is_verb and _is_suggested(named)
    return (looks_generated(found) or "_" in name) and _is_suggested(named)


def _follows_password(named: _Named) -> bool:
    if named.found.quoted:
        in_sql = re.search(r"\b(?:with|encrypted|login|user|role)\b", named.before)
        return bool(in_sql or named.name.isupper() or ";" in named.after[:3]) and _is_given(named)
    in_netrc = re.search(r"\bmachine \S+ .*login \S+ +$", named.before)
    has_user = re.search(r"\b(?:as|user|username) \S+ (?:with|and) (?:the )?$", named.before)
    ends_clause = re.match(r"[.,;]?(?:\n|$)|[.,;] ", named.after)
    is_value = in_netrc or (has_user and ends_clause and not is_about_a_secret(named.found.bare))
    return bool(is_value) and _is_given(named)


def _is_element_text(named: _Named) -> bool:
    is_label = re.search(r"<(?:label|a|button|span|div|th|td|p|h\d|option)\b", named.before)
    return not is_label and "<" in named.before and _is_given(named)


_CHECKS: dict[str | None, Callable[[_Named], bool]] = {
    "wrapped": _is_suggested,
    "assigned": _is_assigned,
    "paired": _is_given,
    "fallback": _is_given,
    "argument": _is_argument,
    "called": _is_passed,
    "element": _is_element_text,
    "said": _is_said,
    "loose": _is_suggested,
    "spaced": _is_next_word,
}
"""The check for each group of `_LINKS`."""
