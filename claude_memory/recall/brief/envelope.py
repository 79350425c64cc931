"""The XML element that wraps all text that is injected into an agent's context."""

import re

from claude_memory.records.text import MEMORY_TAG, without_invisible

_OWN_TAG = re.compile(rf"<(?=[\s/]*(?:{MEMORY_TAG}|system-reminder))", re.I)


def wrap(text: str) -> str:
    """Wrap text in the element. The text cannot close it, and capture drops the element whole."""
    return f"<{MEMORY_TAG}>\n{escaped(text)}\n</{MEMORY_TAG}>"


def escaped(text: str) -> str:
    """Remove invisible characters, and escape tags that could close our element or the client's."""
    return _OWN_TAG.sub("&lt;", without_invisible(text))
