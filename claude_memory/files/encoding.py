"""Editing some lines of a text file while every other byte stays as it was saved."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from claude_memory.records.text import encoding_of

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file was saved. Encoding what was decoded gives the same bytes, whatever they are."""

    codec: str
    mark: str
    tail: bytes
    """The start of a character that was cut off."""

    @classmethod
    def decode(cls, data: bytes) -> tuple[Self, str]:
        codec = _codec_of(data)
        whole = len(data) - len(data) % len("a".encode(codec))
        text = data[:whole].decode(codec, _errors(codec))
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        return cls(codec, mark, data[whole:]), text[len(mark) :]

    def encode(self, text: str) -> bytes:
        return (self.mark + text).encode(self.codec, _errors(self.codec)) + self.tail


@dataclass(frozen=True, slots=True)
class TextFile:
    """The lines of a file, with the encoding and line end needed to write it back unchanged."""

    lines: tuple[str, ...]
    """Each with its own line end."""
    newline: str
    encoding: Encoding

    @classmethod
    def of(cls, data: bytes) -> Self:
        encoding, text = Encoding.decode(data)
        newline = found[0] if (found := _LINE_END.search(text)) else "\n"
        return cls(tuple(_LINE.findall(text)), newline, encoding)

    @property
    def text(self) -> str:
        """With plain line ends."""
        return _LINE_END.sub("\n", "".join(self.lines))

    def encode(self, lines: Iterable[str]) -> bytes:
        return self.encoding.encode("".join(lines))


def _codec_of(data: bytes) -> str:
    """Any 8-bit encoding passes through UTF-8 unharmed, and agents read UTF-8."""
    encoding = encoding_of(data)
    if encoding in ("utf-16", "utf-32"):
        return f"{encoding}-{'le' if data.startswith(codecs.BOM_UTF16_LE) else 'be'}"
    return encoding if encoding.startswith("utf-16") else "utf-8"


def _errors(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "surrogatepass"
