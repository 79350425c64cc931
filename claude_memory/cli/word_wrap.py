"""Breaks styled lines between words."""

import re
import unicodedata

_STYLE = re.compile("\x1b\\[[0-9;]*m")
_WORD = re.compile(r"( *)((?:`[^`]{1,50}`|[^ ])+)")  # A short command stays whole, to be copied.


def width_of(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in _STYLE.sub("", text)
        if not unicodedata.combining(character)
    )


def wrapped(line: str, width: int | None, hang: int = 0) -> str:
    """Later rows start `hang` columns in. A word too long for any row is left to the terminal."""
    if width is None or width_of(line) <= width:
        return line
    pieces: list[str] = []
    column = 0
    for gap, word in _WORD.findall(line):
        length = width_of(word)
        if pieces and column + len(gap) + length > width >= hang + length:
            pieces += ["\n", " " * hang, word]
            column = hang + length
        else:
            pieces += [gap, word]
            column = (column + len(gap) + length - 1) % width + 1
    return "".join(pieces)
