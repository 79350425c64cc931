"""Classifies names: `DB_PASSWORD_READONLY` holds a secret, and `tokenCount` does not."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

CUES = ("pass", "pw", "psk", "secret", "token", "cred", "key", "auth", "salt", "cookie")
"""Every telling name holds one of these."""


class SecretKind(Enum):
    """The kind of secret that a name speaks of."""

    PASSWORD = auto()
    SHORT = auto()
    """`pass`, `pw` or `pwd`, which also mean other things."""
    SECRET = auto()
    TOKEN = auto()
    VAGUE = auto()
    """A key of no known sort, `auth` and the like: mostly harmless."""


class NameMeaning(NamedTuple):
    """What a name implies about the secrecy of its value."""

    kind: SecretKind
    goes_on: bool
    """More words follow the telling one, so the value may be something else."""


_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_KEYS = "api|access|account|private|secret|signing|encryption|master|license|auth"
_OWNERS = "db|pg|my|sql|user|admin|root|ssh|smtp|mail|ftp|key|store|require|master|bind"
_KINDS = (
    (SecretKind.PASSWORD, rf"\w*pass(?:word|wd|phrase|code)|(?:{_OWNERS})(?:pass|pwd?)|psk"),
    (SecretKind.SHORT, "pass|pwd?"),
    (SecretKind.SECRET, r"\w*secret"),
    (SecretKind.TOKEN, rf"\w*token|credentials?|\w*(?:{_SECRET_KEYS})key"),
    (
        SecretKind.VAGUE,
        r"(?:app)?keys?|(?:password|secret|token)s|creds?|auth|authorization|salt|cookie",
    ),
)
_HARMLESS = re.compile(
    r"""(?x)
    (?:first|second|third|last|next|one|two|single|multi|render|per|by|should|to|proxy)\ pass
  | (?:public|pub|primary|foreign|sort|partition|cache|idempotency|row|object|dedupe?|lookup|map
      |routing|unique|index|group|commit|issue|s)\ keys?"""
)
_SUFFIXES = re.compile("key|base|value|hash|prod|production|live|staging|dev|local|test|ci|old|new")
_ABOUT = re.compile(
    r"""(?x)(?:
    file|filename|path|dir|url|uri|endpoint|host|port|name|label|field|header|prefix|suffix|param
  | type|kind|format|mode|method|scheme|algorithm|alg|hasher|encoder|encoding|encryption|provider
  | backend|store|storage|manager|engine|source|ref|arn|env|var|command|cmd|helper|region|version
  | length|len|size|min|max|count|limit|round|cost|ttl|timeout|expiry|expire|expiration|age|at
  | policy|pattern|regex|rule|strength|validator|validation|required|enabled|rotation|hint|prompt
  | error|message|msg|text|title|placeholder|input|form|reset|change|changed|route|page|stdin
  | usage|scope|issuer|audience|user|username|email|sha|commit|fingerprint|authentication|login
  | auth|only|protection|hashing|check|status|rate|through|mgr)s?"""
)
"""A name that ends in one of these tells about the secret, and does not hold it."""
_ACCOUNTS = ("user", "auth", "login", "email")


def words_of(name: str) -> list[str]:
    """The words of a name in any style, in lower case and without digits."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> NameMeaning | None:
    """What the name says, or None if it tells of no secret."""
    words = words_of(name)
    if _HARMLESS.fullmatch(" ".join(words[-2:])):
        return None
    meanings = [
        meaning
        for at, word in enumerate(words)
        if (kind := _kind_of(word, words[at - 1] if at else ""))
        and (meaning := _qualified(kind, words[at + 1 :], name.isupper()))
    ]
    return min(meanings, key=lambda m: (m.kind is SecretKind.VAGUE, m.goes_on), default=None)


def _kind_of(word: str, previous: str) -> SecretKind | None:
    if word == "key" and re.fullmatch(_SECRET_KEYS, previous):
        return SecretKind.TOKEN
    if word in ("pass", "pw", "pwd") and re.fullmatch(_OWNERS, previous):
        return SecretKind.PASSWORD
    return next((kind for kind, pattern in _KINDS if re.fullmatch(pattern, word)), None)


def _qualified(kind: SecretKind, rest: list[str], is_constant: bool) -> NameMeaning | None:
    if all(map(_SUFFIXES.fullmatch, rest)):
        return NameMeaning(kind, goes_on=False)
    if rest[-1] == "id":  # Vault's secret ID is a password.
        return NameMeaning(SecretKind.VAGUE, goes_on=True) if kind is SecretKind.SECRET else None
    if rest[-1] in (*_ACCOUNTS, "reset", "only") and is_constant:  # As in JWT_SECRET_EMAIL.
        return NameMeaning(SecretKind.TOKEN, goes_on=True) if kind is not SecretKind.VAGUE else None
    return None if is_about_a_secret(rest[-1]) else NameMeaning(kind, goes_on=True)


def is_about_a_secret(word: str) -> bool:
    """Whether the word, after "password" or the like, names something other than its value."""
    return bool(_ABOUT.fullmatch(word))
