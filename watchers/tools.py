"""What a tool call did, in a few words. Agents name their tools differently but much alike."""

import posixpath
import re
import shlex

from claude_memory.records.evidence import BEFORE_PLACE, Tool, ToolKind
from claude_memory.records.text import Json
from claude_memory.watchers.excerpts import shorten
from claude_memory.watchers.values import items, string

TARGET_LIMIT = 1000
FILES_LIMIT = 100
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
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.M)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w.-]*)\1""")


def describe(name: str, arguments: object, cwd: str) -> list[Tool]:
    """The call as one tool use, or as one for each file that it patches."""
    kind = _KINDS.get(name.lower(), ToolKind.OTHER)
    given = arguments if type(arguments) is dict else {"input": arguments}
    if kind is ToolKind.RUN:
        command = command_line(given.get("command") or given.get("cmd"))
        if command.startswith("apply_patch") and (paths := _PATCHED_FILE.findall(command)):
            return edits("apply_patch", paths, string(given.get("workdir")) or cwd)
        return [Tool(name, kind, shorten(_without_here_documents(command), TARGET_LIMIT))]
    if kind is ToolKind.READ or kind is ToolKind.EDIT:
        path = _first(given, _PATH_KEYS)
        patch = "" if path else _first(given, ("input", "patch", "patchText"))
        if patch and (paths := _PATCHED_FILE.findall(patch)):
            return edits(name, paths, cwd)
        return [Tool(name, kind, _absolute(path, cwd))]
    subject = shorten(_first(given, _SUBJECT_KEYS), TARGET_LIMIT)
    place = _absolute(_first(given, (*_PATH_KEYS, "dir_path")), cwd)
    return [Tool(name, kind, BEFORE_PLACE.join(filter(None, (subject, place))))]


def edits(name: str, paths: list[str], cwd: str) -> list[Tool]:
    targets = sorted({_absolute(string(path).strip(), cwd) for path in paths})
    return [Tool(name, ToolKind.EDIT, target) for target in targets[:FILES_LIMIT]]


def command_line(command: object) -> str:
    """A command as it would be typed, from a string or from the arguments of a process."""
    if type(command) is str:
        return string(command)
    words = [string(word) for word in items(command)]
    if len(words) == 3 and words[1] in _SHELL_FLAGS and words[0].endswith(("sh", "shell.exe")):
        return words[2]
    return "\n".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)


def _first(arguments: Json, keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in arguments and (value := string(arguments[key])):
            return value
    return ""


def _absolute(path: str, cwd: str) -> str:
    if path and cwd.startswith("/") and not path.startswith(("/", "~")):
        path = posixpath.normpath(posixpath.join(cwd, path))
    return shorten(path, TARGET_LIMIT)


def _without_here_documents(command: str) -> str:
    """Their bodies are file contents."""
    if "<<" not in command:
        return command
    kept = []
    terminator = None
    for line in command.split("\n"):
        if terminator is None:
            kept.append(line)
            if opening := _HERE_DOCUMENT.search(line):
                terminator = opening[2]
        elif line.strip() == terminator:
            kept.append(line)
            terminator = None
    return "\n".join(kept)
