"""`audit --filter`: removes duplicates from a JSON list of instruction files."""

import json
import os

from claude_memory.errors import UserError
from claude_memory.files.disk import read_text
from claude_memory.records.text import decode_saved


def without_duplicates(listing: bytes) -> list[object]:
    """Drop each entry with the same real path or text as an earlier one. The rest are unchanged."""
    try:
        entries = json.loads(decode_saved(listing))
    except (ValueError, RecursionError) as error:
        raise UserError(f"standard input is not JSON: {error}") from error
    if not isinstance(entries, list):
        raise UserError("standard input must be a JSON list of files")
    seen: set[tuple[str, str]] = set()
    kept = []
    for number, entry in enumerate(entries, 1):
        if seen.isdisjoint(identities := _identities(entry, number)):
            kept.append(entry)
        seen |= identities
    return kept


def _identities(entry: object, number: int) -> set[tuple[str, str]]:
    fields = entry if isinstance(entry, dict) else {"path": entry}
    path, content = fields.get("path"), fields.get("content")
    if not isinstance(path, str) or "\0" in path or not isinstance(content, str | None):
        raise UserError(f'entry {number} must be a path, or an object with "path" and "content"')
    try:
        real = os.path.realpath(os.path.expanduser(path))
    except UnicodeEncodeError:
        raise UserError(f"entry {number} has a path that no file can have") from None
    text = _text_of(real) if content is None else decode_saved(content.encode(errors="replace"))
    lines = "\n".join(line.rstrip() for line in text.strip().split("\n"))
    return {("file", real), ("text", lines)} if lines else {("file", real)}


def _text_of(path: str) -> str:
    """The file's text, or "" if it is unreadable: it stays listed, for its loader to report."""
    try:
        return read_text(path)
    except OSError:
        return ""
