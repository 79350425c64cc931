"""Finds a session's working folder, for formats whose records do not name it."""

import os
import re
from pathlib import Path

from claude_memory.records.text import decode_saved
from claude_memory.watchers.transcript_files import open_regular

_MAX_READ = 1 << 20
_ABSOLUTE_PATH = re.compile(r'(?<![\w/.])/[^\s"\\:]{2,300}')


def saved_text(path: Path, limit: int = _MAX_READ) -> str:
    """The start of a file that may well be missing."""
    try:
        with open_regular(str(path)) as file:
            return decode_saved(file.read(limit))
    except OSError:
        return ""


def folders_named_in(transcript: Path) -> list[str]:
    """The absolute paths in the start of a transcript, and all the folders above them."""
    found = set()
    for path in _ABSOLUTE_PATH.findall(saved_text(transcript)):
        while path.strip("/") and path not in found:
            found.add(path)
            path = os.path.dirname(path)
    return sorted(found)
