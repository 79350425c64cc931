"""Which folders `capture.exclude` shuts out."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

_WILDCARDS = {"/**/": "/(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@lru_cache(maxsize=4)
def exclusion(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for paths. A pattern takes in all below what it matches; a relative one, anywhere."""
    spellings = {spelling for pattern in patterns for spelling in _spellings(pattern)}
    if not spellings:
        return lambda _: False
    # Letter case is ignored, as macOS ignores it: shutting out too much is the safe mistake.
    matcher = re.compile(f"(?:{'|'.join(map(_to_regex, spellings))})(?:/|$)", re.I | re.S)

    @lru_cache(maxsize=4096)
    def is_excluded(path: str) -> bool:
        if not os.path.isabs(path):
            return False
        return bool(matcher.match(os.path.normpath(path)) or matcher.match(os.path.realpath(path)))

    return is_excluded


def _spellings(pattern: str) -> set[str]:
    """As written, and with the links in its fixed part followed."""
    if not pattern.strip():
        return set()
    path = os.path.expandvars(os.path.expanduser(pattern.strip())).rstrip("/").removesuffix("/**")
    if path and not os.path.isabs(path):
        return {f"/**/{path.removeprefix('./').removeprefix('**/')}"}
    return {path, os.path.realpath(path)} if path else {path}


def _to_regex(pattern: str) -> str:
    pieces = re.split(r"(/\*\*/|\*\*|\*|\?)", pattern)
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
