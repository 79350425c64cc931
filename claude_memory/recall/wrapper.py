"""The element around all that is put before a model unasked."""

import re

from claude_memory.records.text import MEMORY_TAG

_OWN_TAG = re.compile(rf"<(?=[\s/]*(?:{MEMORY_TAG}|system-reminder))", re.I)
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]"
)


def wrap(text: str) -> str:
    """Nothing in `text` can close the element, and ingestion drops it whole."""
    return f"<{MEMORY_TAG}>\n{escaped(text)}\n</{MEMORY_TAG}>"


def escaped(text: str) -> str:
    """Without unseen characters, and with no tag that could end ours or the client's around it."""
    return _OWN_TAG.sub("&lt;", _UNSEEN.sub("", text))
