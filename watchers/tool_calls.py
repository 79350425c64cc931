"""Summarises a tool call as a name, a kind and a target, alike for every agent."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from claude_memory.records.messages import BEFORE_PLACE, Tool, ToolKind
from claude_memory.records.text import Json
from claude_memory.records.transcripts import Arguments, Draft
from claude_memory.records.work import PATCHED_FILE
from claude_memory.watchers.error_excerpts import shorten
from claude_memory.watchers.json_values import first_string, items, string, table
from claude_memory.watchers.shell_commands import without_here_documents
from claude_memory.watchers.work import drafts

MAX_TARGET = 1000
MAX_FILES = 100
"""Of one patch."""

_NAMES = {
    ToolKind.RUN: "bash powershell shell shell_command exec_command local_shell run_shell_command"
    " run_terminal_cmd",
    ToolKind.EDIT: "edit multiedit write notebookedit write_file edit_file replace create"
    " strreplace search_replace delete apply_patch applypatch patch",
    ToolKind.READ: "read notebookread read_file readfile view view_image",
    ToolKind.SEARCH: "grep rg glob find ls list list_directory list_dir search_file_content"
    " grep_search codebase_search semanticsearch websearch web_search google_web_search",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file")
_SUBJECT_KEYS = ("pattern", "glob_pattern", "query", "url", "skill", "description")
_SHELL_FLAGS = ("-c", "-lc", "-ic", "-Command")
_PATH_IN_PATCH = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)
_PATCH_KEYS = ("input", "patch", "patchText")
_WORKDIR_KEY = re.compile(r"cwd|work(?:ing)?_?dir(?:ectory)?|dir(?:ectory|_?path)?|path", re.I)
_PLACE_KEY = re.compile(r"(?:path|file(?:_?name)?|dir(?:ectory|ectorie)?|folder|cwd|uri)s?$", re.I)


class Call(NamedTuple):
    """A tool call: what is stored of it, and what exclusion must see."""

    tools: list[Tool]
    """One, or one for each file that it patches."""
    arguments: Arguments
    drafts: Sequence[Draft] = ()


def describe(name: str, arguments: object, cwd: str) -> Call:
    kind = _KINDS.get(name.lower(), ToolKind.OTHER)
    given = arguments if type(arguments) is dict else {"input": arguments}
    tools = _tools(name, kind, given, cwd)
    return Call(tools, _arguments(kind, given), _drafts(tools[0], given, cwd))


def describe_changes(changes: Json, cwd: str) -> Call:
    """A patch that is given as a table of changes by path."""
    paths = [*map(string, changes), *_places(_strings(changes))]
    found: list[Draft] = []
    for name, change in changes.items():
        path, diff = _absolute(string(name), cwd), string(table(change).get("unified_diff"))
        if table(change).get("type") != "delete":
            found += drafts.of_diff(path, diff) if diff else drafts.of_edit(path, table(change))
    return Call(_edits("apply_patch", list(changes), cwd), Arguments(paths=tuple(paths)), found)


def _drafts(tool: Tool, given: Json, cwd: str) -> list[Draft]:
    if tool.kind is ToolKind.OTHER:
        return drafts.of_tool(tool.name, given)
    if tool.kind not in (ToolKind.RUN, ToolKind.EDIT):
        return []
    script = command_line(given.get("command") or given.get("cmd"))
    cwd = _absolute(string(given.get("workdir")), cwd) or cwd
    if tool.kind is ToolKind.RUN:
        return drafts.of_script(script, cwd)
    if first_string(given, _PATH_KEYS):
        return drafts.of_edit(tool.target, given)
    return drafts.of_patch(first_string(given, _PATCH_KEYS) or script, cwd)


def _tools(name: str, kind: ToolKind, given: Json, cwd: str) -> list[Tool]:
    if kind is ToolKind.RUN:
        command = command_line(given.get("command") or given.get("cmd"))
        if command.startswith("apply_patch") and (paths := PATCHED_FILE.findall(command)):
            return _edits("apply_patch", paths, _absolute(string(given.get("workdir")), cwd) or cwd)
        return [Tool(name, kind, shorten(without_here_documents(command), MAX_TARGET))]
    if kind is ToolKind.READ or kind is ToolKind.EDIT:
        path = first_string(given, _PATH_KEYS)
        patch = "" if path else first_string(given, _PATCH_KEYS)
        if patch and (paths := PATCHED_FILE.findall(patch)):
            return _edits(name, paths, cwd)
        return [Tool(name, kind, _absolute(path, cwd))]
    subject = shorten(first_string(given, _SUBJECT_KEYS), MAX_TARGET)
    place = _absolute(first_string(given, (*_PATH_KEYS, "dir_path")), cwd)
    return [Tool(name, kind, BEFORE_PLACE.join(filter(None, (subject, place))))]


def _arguments(kind: ToolKind, given: Json) -> Arguments:
    """What a file is given to hold is left out: it may mention a path, but does not touch it."""
    strings = _strings(given)
    paths, texts, patch = _places(strings), [], ""
    if kind is ToolKind.RUN:
        patch = command_line(given.get("command") or given.get("cmd"))
        texts = [] if patch.startswith("apply_patch") else [patch]
    elif kind is ToolKind.EDIT:
        patch = first_string(given, _PATCH_KEYS)
    else:
        texts = [string(text) for _, text in strings]
        paths += [text for text in texts if "/" in text and "\n" not in text]
    if "*** " in patch:
        paths += map(str.strip, _PATH_IN_PATCH.findall(patch))
    workdirs = [
        text for key in filter(_WORKDIR_KEY.fullmatch, given) if (text := string(given[key]))
    ]
    return Arguments(tuple(workdirs), tuple(paths), tuple(texts))


def _places(strings: list[tuple[str, str]]) -> list[str]:
    return [string(text) for key, text in strings if _names_a_place(key[-20:])]


@lru_cache(maxsize=256)
def _names_a_place(key: str) -> bool:
    return _PLACE_KEY.search(key) is not None


def _strings(given: Json) -> list[tuple[str, str]]:
    """Each string at any depth, with the nearest key above it."""
    found, waiting = [], list(given.items())
    while waiting:
        key, value = waiting.pop()
        if type(value) is str:
            if value:
                found.append((key, value))
        elif type(value) is dict:
            waiting += value.items()
        elif type(value) is list:
            waiting += [(key, item) for item in value]
    return found


def _edits(name: str, paths: list[str], cwd: str) -> list[Tool]:
    targets = sorted({_absolute(string(path).strip(), cwd) for path in paths})
    return [Tool(name, ToolKind.EDIT, target) for target in targets[:MAX_FILES]]


def command_line(command: object) -> str:
    """A command as it would be typed, from a string or from the arguments of a process."""
    if type(command) is str:
        return string(command)
    words = [string(word) for word in items(command)]
    if len(words) == 3 and words[1] in _SHELL_FLAGS and words[0].endswith(("sh", "shell.exe")):
        return words[2]
    return "\n".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)


def _absolute(path: str, cwd: str) -> str:
    if path and cwd.startswith("/") and not path.startswith(("/", "~")):
        path = posixpath.normpath(posixpath.join(cwd, path))
    return shorten(path, MAX_TARGET)
