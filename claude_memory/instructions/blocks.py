"""Finds, writes and removes the marked block that `publish` keeps in an instruction file."""

from claude_memory.errors import UserError
from claude_memory.files.encoding import TextFile
from claude_memory.files.markdown import LineKind, MarkdownDocument, parse

BEGIN = "<!-- claude-memory:begin (written by `claude-memory publish`: edits here are lost) -->"
END = "<!-- claude-memory:end -->"

_BEGINNING = "<!-- claude-memory:begin"


class BlockError(UserError):
    """The block cannot be located or added safely, so the file is left unchanged."""


def block_lines(document: MarkdownDocument) -> range:
    """The numbers of the block's lines, with its markers. Empty if there is no block."""
    lines = [(n, text.strip()) for n, text, kind in document.lines if kind is not LineKind.CODE]
    begins = [n for n, text in lines if text.startswith(_BEGINNING) and text.endswith("-->")]
    ends = [n for n, text in lines if text == END]
    if not begins and not ends:
        return range(0)
    if len(begins) != 1 or len(ends) != 1 or ends < begins:
        numbers = ", ".join(map(str, sorted(begins + ends)))
        raise BlockError(f"the claude-memory markers do not form one pair (line {numbers})")
    return range(begins[0], ends[0] + 1)


def has_block(data: bytes) -> bool:
    return bool(block_lines(parse(TextFile.of(data).text)))


def block_body(data: bytes) -> list[str]:
    saved = TextFile.of(data)
    return [saved.lines[n - 1].rstrip("\r\n") for n in block_lines(parse(saved.text))[1:-1]]


def with_block(data: bytes, body: str) -> bytes:
    """The file with this text in its block. A new block goes at the end."""
    saved = TextFile.of(data)
    lines, newline = saved.lines, saved.newline
    block = f"{BEGIN}\n{body}\n{END}".replace("\n", newline)
    if old := block_lines(parse(saved.text)):
        last = lines[old[-1] - 1]
        ending = last[len(last.rstrip("\r\n")) :]
        return saved.encode([*lines[: old[0] - 1], block, ending, *lines[old[-1] :]])
    # The file ends as it did, with or without a line end, so that removal can restore it exactly.
    is_open = bool(lines) and not saved.text.endswith("\n")
    added = [newline, newline, block] if is_open else [newline if lines else "", block, newline]
    if not has_block(changed := saved.encode([*lines, *added])):
        raise BlockError("it ends inside a code fence that is never closed")
    return changed


def without_block(data: bytes) -> bytes:
    saved = TextFile.of(data)
    if not (old := block_lines(parse(saved.text))):
        return data
    before, after = list(saved.lines[: old[0] - 1]), saved.lines[old[-1] :]
    if before and not before[-1].strip("\r\n") and not (after and after[0].strip()):
        before.pop()
    if before and not after and not saved.text.endswith("\n"):
        before[-1] = before[-1].rstrip("\r\n")
    return saved.encode([*before, *after])
