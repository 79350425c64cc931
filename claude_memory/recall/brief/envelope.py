"""The element around all that is put before a model unasked."""

import re

from claude_memory.records.text import MEMORY_TAG, without_invisible

_OWN_TAG = re.compile(rf"<(?=[\s/]*(?:{MEMORY_TAG}|system-reminder))", re.I)


def wrap(text: str) -> str:
    """Nothing in `text` can close the element, and ingestion drops it whole."""
    return f"<{MEMORY_TAG}>\n{escaped(text)}\n</{MEMORY_TAG}>"


def escaped(text: str) -> str:
    """Without unseen characters, and with no tag that could end ours or the client's around it."""
    return _OWN_TAG.sub("&lt;", without_invisible(text))
