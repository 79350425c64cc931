"""Separates what a user typed from text that clients, editors and hooks add to a prompt."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from claude_memory.records.text import MEMORY_TAG
from claude_memory.watchers.machine_prompts import is_scheduled

_PASTE = "pasted_content"
_KNOWN = re.compile(
    rf"(?<!`)<({_PASTE}|system[-_](?:reminder|instructions?|notification)|teammate-message"
    r"|ide_[a-z_]{1,30}|ci-monitor-event|(?:user-prompt-submit|session-start|(?:pre|post)-tool-use)-hook"
    r"|user_action|hook_context|local-command-[a-z]{1,30}"
    r"|task-notification|(?:session|loaded|environment)_context|user_instructions|turn_aborted"
    r"|subagent_notification|current_datetime)(?:\s[^<>]{0,500})?>"
)
_WRAPPER = re.compile(r"\s*<(?!no-memory)([a-z][a-z0-9]*[-_][\w-]{1,60})(?:\s[^<>]{0,500})?>", re.I)
_MEMORY = re.compile(
    rf"<{MEMORY_TAG}(?:\s[^<>]{{0,500}})?>.*?(?P<end></{MEMORY_TAG}\s*>|\Z)", re.S | re.I
)
_COMMAND_OPENINGS = ("<command-name>", "<command-message>")
_CLIENT_COMMAND = re.compile(
    r"<command-name>/?(?:add-dir|advisor|agents|branch|clear|color|config|context|copy|cost"
    r"|effort|exit|export|fast|help|hooks|ide|login|logout|mcp|memory|model|output-style"
    r"|permissions|plugins?|rename|resume|rewind|sandbox|status|theme|usage|voice)</"
)
"""These operate the client, so their arguments are not said to the agent."""
_MACHINE_OPENINGS = (
    *_COMMAND_OPENINGS,
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<user_shell_command>",
    "[Request interrupted by user",
    "[Image: source: ",
    "Stop hook feedback:",
    "Base directory for this skill:",
    "Caveat: The messages below",
    "This session is being continued from a previous",
    "# AGENTS.md instructions for ",
)
_MACHINE_TURNS = ("Warmup", "Tool loaded.")
_APPROVED_PLAN = "Implement the following plan:"


class OwnWords(NamedTuple):
    """The text that a user entered in one turn, and the passages of it that were pasted."""

    text: str
    pasted: tuple[str, ...] = ()


def own_words(blocks: Iterable[str], *, vouched: bool = False) -> OwnWords:
    """What a person entered, of the text blocks of one turn.

    `vouched` says that the client marks the turn as typed. Text that only looks like a machine's
    is then kept, but as a paste, so that it states no facts.
    """
    kept = [words for block in blocks if (words := _block_words(block, vouched)).text]
    if len(kept) == 1:
        return kept[0]
    pasted = tuple(passage for words in kept for passage in words.pasted)
    return OwnWords("\n".join(words.text for words in kept), pasted)


def without_memory(text: str) -> str:
    """Drop what we put before the model ourselves. A mere mention of the tag stays."""
    if "<" not in text:
        return text

    def replacement(match: re.Match[str]) -> str:
        opens_line = match.start() == 0 or text[match.start() - 1] == "\n"
        return "" if match["end"] or opens_line else match[0]

    return _MEMORY.sub(replacement, text)


def _block_words(block: str, vouched: bool) -> OwnWords:
    block = without_memory(block).strip()
    if block.startswith(_COMMAND_OPENINGS):
        return _command_words(block)
    if is_scheduled(block):  # `Parser.prompt` keeps it, as a machine's.
        return OwnWords(block)
    if block.startswith(_MACHINE_OPENINGS) or (block in _MACHINE_TURNS and not vouched):
        return OwnWords("")
    if block.startswith(_APPROVED_PLAN):
        return OwnWords(block, (block,)) if vouched else OwnWords("")
    if "<" not in block:
        return OwnWords(block)
    pieces = list(_pieces(block))
    text = "".join(piece for piece, _ in pieces).strip()
    pasted = tuple(piece.strip() for piece, is_paste in pieces if is_paste and piece.strip())
    if text.startswith(_COMMAND_OPENINGS) and not pasted:
        return _command_words(text)
    if pasted:
        return OwnWords(text, pasted)
    wrapped = _leading_wrappers(text)
    suspect = wrapped == text or _KNOWN.match(text)
    if text.startswith(_MACHINE_OPENINGS) or (suspect and not vouched):
        return OwnWords("")
    return OwnWords(text, (wrapped,) if wrapped else ())


def _command_words(block: str) -> OwnWords:
    """What was typed after the name of a slash command."""
    command, _, rest = block.partition("<command-args>")
    arguments = rest.rpartition("</command-args>")[0]
    if _CLIENT_COMMAND.search(command) or any(tag in arguments for tag in _COMMAND_OPENINGS):
        return OwnWords("")
    return _block_words(arguments, vouched=True)


def _pieces(block: str) -> Iterator[tuple[str, bool]]:
    """The text around the known elements, and the pastes, each with whether it is one."""
    start = 0
    unclosed: set[str] = set()
    for opening in _KNOWN.finditer(block):
        name = opening[1]
        if opening.start() < start or name in unclosed or len(unclosed) > 20:
            continue
        closing = block.find(f"</{name}", opening.end())
        end = block.find(">", closing) if closing >= 0 else -1
        if end < 0:
            unclosed.add(name)
            continue
        yield block[start : opening.start()], False
        if name == _PASTE:
            yield block[opening.end() : closing], True
        start = end + 1
    yield block[start:], False


def _leading_wrappers(text: str) -> str:
    """The elements that open `text` and are named as machines name theirs: `a-b` or `a_b`."""
    end = 0
    while opening := _WRAPPER.match(text, end):
        tag = f"</{opening[1]}>"
        if (closing := text.find(tag, opening.end())) < 0:
            break
        end = closing + len(tag)
    return text[:end]
