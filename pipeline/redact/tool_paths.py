"""Decides whether a turn or a tool call touches an excluded path.

A command is read in every way that it may have been meant, and one that has too many readings
counts as excluded: losing a tool call is the safe mistake.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

from claude_memory.pipeline.redact import shell
from claude_memory.pipeline.redact.shell import OPERATORS, UNKNOWN, TooComplexError
from claude_memory.projects.exclusion import excludes_nothing
from claude_memory.records.messages import BEFORE_PLACE, Message, Tool, ToolKind
from claude_memory.records.text import storable
from claude_memory.records.transcripts import Arguments, Entry
from claude_memory.watchers.source import local_path

MAX_CHARACTERS = 128 << 10
"""Of one call's commands and texts. Linux hands no longer command to a shell."""
MAX_PATHS = 50_000
MAX_FOLDERS = 50
MAX_NESTING = 6

_CHANGES_FOLDER = ("cd", "pushd", "chdir")
_FOLDER_OPTIONS = ("-C", "--cwd", "--chdir", "--dir", "--directory", "--prefix", "--work-tree")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_MAY_BE_COMMAND = re.compile(r"""[\s();<>|&`"'\\]""")
_QUOTED = re.compile(r"""(?<=["'])[^"'\n]+(?=["'])""")
_LIST_SEPARATORS = re.compile(r"[=:,\[\]]|(?<!\$)\{(?=\W)|\}$")
_PREFIX = re.compile(r"^(?:-[A-Za-z]+(?=[/~.$])|-[A-Za-z]|[@!#*+-]+)")
_FILE_URL = re.compile(r"file://[^/]{0,255}(/.*)")
_WEB_URL = re.compile(r"https?://\S*")


def touches_excluded(entry: Entry, is_excluded: Callable[[str], bool]) -> bool:
    """By its working folder, its arguments or the error that it printed."""
    cwd = entry.cwd or entry.folder
    if not (entry.tool or entry.work or entry.draft):
        return is_excluded(cwd)
    if entry.tool is None:
        named = entry.arguments or Arguments()
        if entry.work:
            named = replace(named, paths=(*named.paths, *entry.work.files))
        return _any_excluded(named, cwd, "", is_excluded)
    return _any_excluded(entry.arguments or _stored(entry.tool), cwd, entry.text, is_excluded)


def stored_is_excluded(message: Message, root: str, is_excluded: Callable[[str], bool]) -> bool:
    """For an imported call or work record. Only its target or files, and the root, are known."""
    files = message.work.files if message.work else ()
    named = _stored(message.tool) if message.tool else Arguments(paths=files)
    return _any_excluded(named, root, "", is_excluded)


def _stored(tool: Tool) -> Arguments:
    target = tool.target.removesuffix("…")
    if tool.kind is ToolKind.RUN:
        return Arguments(texts=(target,))
    return Arguments(paths=(target, *target.rpartition(BEFORE_PLACE)[::2]))


def _any_excluded(
    arguments: Arguments, cwd: str, output: str, is_excluded: Callable[[str], bool]
) -> bool:
    if is_excluded is excludes_nothing:
        return False
    if sum(map(len, arguments.texts)) > MAX_CHARACTERS:
        return True
    try:
        return any(
            count > MAX_PATHS
            or is_excluded(path)
            or is_excluded(local_path(path, arguments.mounts))
            for count, path in enumerate(_paths_in(arguments, cwd, output))
        )
    except TooComplexError:
        return True


def _paths_in(arguments: Arguments, cwd: str, output: str) -> Iterator[str]:
    yield cwd
    start = _Scan([cwd])
    workdirs = [path for name in arguments.workdirs for path in start.resolve(name)]
    yield from workdirs
    folders = workdirs or [cwd]
    for path in arguments.paths:
        yield from (os.path.join(folder, path) for folder in folders)
        yield from _Scan(folders).resolve(path)
    for text in (*arguments.texts, output):
        yield from _Scan(folders).command(text)
        if "\n" in text and ("'" in text or '"' in text):
            # An apostrophe in a comment or a here-document upsets the quoting of all later lines.
            lines = (word for line in text.split("\n") for word in (*shell.split(line), "\n"))
            yield from _Scan(folders).words(lines)


class _Scan:
    """Finds the paths in a command, following its `cd`s and its variables."""

    def __init__(self, folders: list[str], outer: "_Scan | None" = None) -> None:
        self._folders = folders
        """Where the shell may be by now."""
        self._visited = folders
        self._variables: dict[str, list[str]] = dict(outer._variables) if outer else {}
        self._nesting: int = outer._nesting + 1 if outer else 0
        if self._nesting > MAX_NESTING:
            raise TooComplexError

    def command(self, text: str) -> Iterator[str]:
        yield from self.words(shell.split(text))
        if not self._nesting:  # The strings of another language, whose quoting is not the shell's.
            for quoted in dict.fromkeys(_QUOTED.findall(text)):
                if "/" in quoted:
                    yield from self.resolve(quoted)

    def words(self, words: Iterable[str]) -> Iterator[str]:
        command: list[str] = []
        operator = ""
        for word in (*words, ";"):
            if word.strip(OPERATORS):
                follows_substitution = not command and operator in (")", "`") and word[0] == "/"
                command += [word, UNKNOWN + word] if follows_substitution else [word]
            elif word and "<" not in word and ">" not in word:
                yield from self._simple_command(command)
                command, operator = [], word
                if operator != "&&":  # The `cd` may have failed, or been made in a subshell.
                    self._folders = self._visited

    def resolve(self, word: str) -> Iterator[str]:
        """The absolute paths that a word may stand for."""
        if url := _FILE_URL.match(word):
            word = storable(unquote(url[1]))
        for name in shell.expand(word, self._variables):
            if name.startswith(UNKNOWN + "/"):
                yield from (folder + name[1:] for folder in self._enclosing_folders())
                continue
            pattern = name.replace(UNKNOWN, "*") if "/" in name.lstrip(UNKNOWN) else name
            for path in dict.fromkeys(os.path.join(folder, pattern) for folder in self._folders):
                yield path
                if shell.has_wildcard(pattern) and os.path.isabs(path):
                    yield from shell.matching_folders(path)

    def _simple_command(self, words: list[str]) -> Iterator[str]:
        for at, word in enumerate(words):
            yield from self._word(word)
            option, _, value = word.partition("=")
            if word in _CHANGES_FOLDER:
                operands = (w for w in words[at + 1 : at + 4] if w == "-" or w[0] != "-")
                yield from self._enter(next(operands, "~"))
            elif option in _FOLDER_OPTIONS and (value or words[at + 1 : at + 2]):
                before = self._folders
                yield from self._enter(value or words[at + 1])
                self._folders = _distinct([*before, *self._folders])
            elif assignment := _ASSIGNMENT.fullmatch(word):
                self._assign(assignment[1], [assignment[2]])
        if "for" in words[:2] and "in" in words[2:4]:
            at = words.index("in", 2)
            self._assign(words[at - 1], words[at + 1 :])

    def _word(self, word: str) -> Iterator[str]:
        if not _WEB_URL.fullmatch(word):
            for name in _names_in(word):
                # A word with no slash is seldom a path, unless there is something of that name.
                is_path = "/" in name
                if is_path or not (self._nesting and shell.has_wildcard(name)):
                    yield from (p for p in self.resolve(name) if is_path or os.path.lexists(p))
        if _MAY_BE_COMMAND.search(word):
            yield from _Scan(self._folders, self).command(word)

    def _enter(self, name: str) -> list[str]:
        if name == "-":
            self._folders = self._visited
            return []
        found = _distinct(map(os.path.normpath, self.resolve(name)))
        # Of folders that are not there the last is followed, or each `cd` would double them.
        self._folders = _distinct([*filter(os.path.isdir, found), *found[-1:]])
        self._visited = _distinct([*self._visited, *self._folders])
        if len(self._visited) > MAX_FOLDERS:
            raise TooComplexError
        return found

    def _assign(self, name: str, words: list[str]) -> None:
        values = [value for word in words for value in shell.expand(word, self._variables)]
        known = [UNKNOWN if "$" in value else value for value in values]
        self._variables[name] = _distinct([*self._variables.get(name, ()), *known])

    def _enclosing_folders(self) -> list[str]:
        """What an unknown start of a path most likely is."""
        folders = [*self._folders, os.path.expanduser("~")]
        return _distinct(str(p) for f in folders for p in (f, *PurePosixPath(f).parents))


def _names_in(word: str) -> list[str]:
    """The word, and its parts if it is an option with a value, a mount or a list."""
    parts = [word, word.partition("=")[2], *map(str.strip, _LIST_SEPARATORS.split(word))]
    bare = [_PREFIX.sub("", part).rstrip(".!") for part in parts]
    return _distinct(filter(None, [*parts, *bare]))


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
