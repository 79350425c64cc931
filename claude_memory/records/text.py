"""Small helpers for text that every layer needs."""

import codecs
import re
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

CHARS_PER_TOKEN = 4
MEMORY_TAG = "recalled-memory"
"""The element around all that we put before a model. Ingestion drops it, with its contents."""

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]"
)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UTF8_SEQUENCE = re.compile(
    rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"
)
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def count_tokens(text: str) -> int:
    """An estimate: four ASCII characters make a token, and any other character about one."""
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return -(-plain // CHARS_PER_TOKEN) + len(text) - plain


def storable(text: str) -> str:
    """Replace what SQLite and JSON cannot carry: NUL and lone surrogates."""
    # Encoding finds a surrogate several times sooner than the pattern does.
    if "\x00" not in text and (text.isascii() or text.encode(errors="ignore").decode() == text):
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def without_invisible(text: str) -> str:
    """Drop the control and invisible characters, which a model reads and a person does not see."""
    return _INVISIBLE.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def encoding_of(data: bytes) -> str:
    """The encoding of a file that a person saved, judged by its mark, its NULs or its validity."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:200]
    if start[1::2].count(0) > len(start) / 4:
        return "utf-16-le"
    if start[::2].count(0) > len(start) / 4:
        return "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "utf-8" if _UTF8_SEQUENCE.search(data) else "cp1252"
    return "utf-8"


def decode_saved(data: bytes) -> str:
    """The text of a file that a person saved, whatever its encoding and line ends."""
    text = data.decode(encoding_of(data), "replace")
    return storable(text.replace("\r\n", "\n").replace("\r", "\n"))
