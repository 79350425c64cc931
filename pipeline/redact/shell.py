"""Splits a shell command into words and expands them, without running anything."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from claude_memory.files.folder_access import FolderAccessError, in_folder_sync
from claude_memory.records.text import storable

OPERATORS = "();<>|&`\n"
UNKNOWN = "\ue000"
"""Stands in an expanded word for a value that only the running shell knew."""
MAX_EXPANSIONS = 1000
MAX_PATH = 4096

_ANSI_C_STRING = re.compile(r"(?<![^\s=/])\$'((?:[^'\\\n]|\\.){0,1000})'")
_ANSI_C_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|u([0-9a-fA-F]{4})|(.))")
_WORKING_FOLDER = re.compile(r"\$\(pwd(?: -[LP])?\)|`pwd`|\$PWD\b|\$\{PWD\}|~\+")
_VARIABLE = re.compile(r"\$(\w+)|\$?\{(\w+)\}|\$\{(\w+)[^\w{}][^{}]*\}|\$\([^()]*\)|`[^`]*`")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_WILDCARD = re.compile(r"[*?[]")


class TooComplexError(Exception):
    """A command has too many possible expansions, or names a folder that is blocked."""


def split(command: str) -> list[str]:
    """Words and operators, without their quotes. A quote that is left open runs to the end."""
    command = _WORKING_FOLDER.sub(".", command.replace("\\\n", ""))
    command = _ANSI_C_STRING.sub(lambda found: shlex.quote(_unescaped(found[1])), command)
    lexer = shlex.shlex(command, posix=True, punctuation_chars=OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        words.extend(lexer)
    except ValueError:
        words.append(lexer.token)
    return words


def expand(word: str, variables: Mapping[str, Sequence[str]]) -> list[str]:
    """With its variables, brace lists and tilde expanded. A variable may have several values."""
    if "$" not in word and "{" not in word and "`" not in word:
        return [os.path.expanduser(word[:MAX_PATH])]
    done, waiting = [], [word[:MAX_PATH]]
    for _ in range(MAX_EXPANSIONS):
        word = waiting.pop()
        if found := _VARIABLE.search(word) or _BRACES.search(word):
            before, after = word[: found.start()], word[found.end() :]
            waiting += [(before + value + after)[:MAX_PATH] for value in _values(found, variables)]
        else:
            done.append(os.path.expanduser(word))
        if not waiting:
            return done
    raise TooComplexError


def matching_folders(pattern: str) -> Iterator[str]:
    """An absolute glob, with each wildcard replaced by the folders that it matches."""
    waiting = [("/", pattern.strip("/"))]
    for _ in range(MAX_EXPANSIONS):
        folder, rest = waiting.pop()
        if wildcard := _WILDCARD.search(rest):
            fixed = rest[: wildcard.start()].rpartition("/")[0]
            name, _, rest = rest[len(fixed) :].lstrip("/").partition("/")
            found = _subfolders(os.path.join(folder, fixed), name)
            yield from (os.path.join(path, rest) for path in found)
            waiting += [(path, rest) for path in found if _WILDCARD.search(rest)]
        if not waiting:
            return
    raise TooComplexError


def has_wildcard(word: str) -> bool:
    return _WILDCARD.search(word) is not None


def _subfolders(folder: str, pattern: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    try:
        return in_folder_sync(folder, _list_subfolders, folder, pattern)
    except FolderAccessError as error:
        raise TooComplexError from error


def _list_subfolders(folder: str, pattern: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as listing:
        return [item.path for item in listing if fnmatchcase(item.name, pattern) and item.is_dir()]
    return []


def _values(found: re.Match[str], variables: Mapping[str, Sequence[str]]) -> Sequence[str]:
    if found.re is _BRACES:
        return found[1].split(",")
    name = found[1] or found[2] or found[3] or ""
    return variables.get(name) or [os.environ.get(name) or UNKNOWN]


def _unescaped(text: str) -> str:
    def character(escape: re.Match[bytes]) -> bytes:
        hexadecimal, octal, code_point, other = escape.groups()
        if code_point:
            return chr(int(code_point, 16)).encode(errors="replace")
        if other:
            return {b"n": b"\n", b"t": b"\t"}.get(other, other)
        return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8) % 256])

    return storable(_ANSI_C_ESCAPE.sub(character, text.encode()).decode(errors="replace"))
