"""Matches folders against the patterns of `capture.exclude`."""

import os
import re
import unicodedata
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache

_WILDCARDS = {"/**/": "/(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@lru_cache(maxsize=4)
def exclusion(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for paths. A pattern takes in all below what it matches; a relative one, anywhere."""
    spellings = {spelling for pattern in patterns for spelling in _spellings(pattern)}
    if not spellings:
        return excludes_nothing
    # Letter case is ignored, as macOS ignores it: shutting out too much is the safe mistake.
    matcher = re.compile(f"(?:{'|'.join(map(_to_regex, spellings))})(?:/|$)", re.I | re.S)

    @lru_cache(maxsize=4096)
    def is_excluded(path: str) -> bool:
        if not os.path.isabs(path):
            return False
        return any(matcher.match(_composed(f(path))) for f in (os.path.normpath, os.path.realpath))

    return is_excluded


def excludes_nothing(path: str) -> bool:
    return False


def excludes_slug(patterns: tuple[str, ...], slug: str) -> bool:
    """Whether Claude Code's name for a folder, which has dashes for most signs, may be of one."""
    spellings = {form for p in patterns for s in _spellings(p) for form in _unicode_forms(s)}
    globs = (re.sub(r"[^A-Za-z0-9*?]", "-", s.replace("/**/", "*/")) for s in spellings)
    return any(fnmatchcase(f"{slug}-".lower(), f"{glob}-*".lower()) for glob in globs)


def _composed(text: str) -> str:
    """macOS takes an accented letter and a letter with a combining accent for the same name."""
    return unicodedata.normalize("NFC", text)


def _unicode_forms(text: str) -> set[str]:
    return {text, _composed(text), unicodedata.normalize("NFD", text)}


def _spellings(pattern: str) -> set[str]:
    """As written, and with the links in its fixed part followed."""
    if not pattern.strip():
        return set()
    path = os.path.expandvars(os.path.expanduser(pattern.strip())).rstrip("/").removesuffix("/**")
    if path and not os.path.isabs(path):
        return {f"/**/{path.removeprefix('./').removeprefix('**/')}"}
    return {path, *map(os.path.realpath, _unicode_forms(path))} if path else {path}


def _to_regex(pattern: str) -> str:
    pieces = re.split(r"(/\*\*/|\*\*|\*|\?)", _composed(pattern))
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
