"""Reads commits and pull requests from the commands that make them, and from their output."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from claude_memory.records.transcripts import Draft, Intent
from claude_memory.records.work import UNTITLED
from claude_memory.watchers.shell_commands import Command, absolute, options

MAX_COMMITS = 20
"""Of one tool call."""

_GIT_VALUES = ("-C", "-c", "--git-dir", "--work-tree")
_COMMIT_VALUES = (
    *("-m", "--message", "-F", "--file", "-C", "-c", "-t"),
    *("--author", "--date", "--fixup", "--squash", "--trailer", "--cleanup"),
)
_TITLE, _BODY = ("-t", "--title"), ("-b", "--body", "--description")
_FILE = ("-F", "--file", "--body-file")
_REQUEST_COMMANDS = (["gh", "pr", "create"], ["gh", "pr", "edit"], ["glab", "mr", "create"])
_TEMPORARY = ("/tmp", "/private/tmp", "/var/folders", "$")
_CAT_FILE = re.compile(r"\$\((?:cat |< ?)([^()\s]+)\)")
_MADE = re.compile(
    r"^(?:Output: )?\[(detached HEAD|[^\s\]]+)(?: \([^()\n]{1,40}\))? ([0-9a-f]{7,64})\] (.*)", re.M
)
_FILE_LINE = re.compile(r"^ (?:(?:create|delete) mode \d+ (.+)|(\S+) +\| +(?:\d|Bin))", re.M)
_LOG_LINE = re.compile(r"^(?:\* )?([0-9a-f]{7,64}) (?:\(HEAD[^()\n]*\) )?(.+)", re.M)
_HEAD = re.compile(r"^(?:commit )?([0-9a-f]{7,64})$|^ +[0-9a-f]{7,64}\.\.([0-9a-f]{7,64}) ", re.M)
_NOTHING_MADE = re.compile(
    r"nothing to commit|nothing added to commit|no changes added to commit|Aborting commit"
    r"|Please tell me who you are"
)
_TROUBLE = re.compile(r"^(?:fatal|error):|\bfailed\b|\bFAIL\b|exited with code [1-9]", re.M | re.I)
_PUSH_FAILED = "failed to push some refs"
_ADDRESS = re.compile(r"https?://[^\s\"'<>]{1,300}?/(?:pull|merge_requests|pull-requests)/\d+")


class Commit(NamedTuple):
    """A commit that was made."""

    hash: str
    branch: str
    message: str
    files: tuple[str, ...]
    draft: Draft


def drafts(commands: Sequence[Command], written: Mapping[str, str], cwd: str) -> list[Draft]:
    """The commits, pull requests and staged files of a script. `written` has the files it wrote."""
    found: list[Draft] = []
    folder, staged = cwd, list[str]()
    unchecked = [n for n, command in enumerate(commands[:-1]) if command.ended_by != "&&"]
    last_unchecked = max(unchecked, default=-1)
    for n, command in enumerate(commands):
        program, *words = command.words
        if program == "cd" and words:
            folder = absolute(words[-1], folder)
        elif command.words[:3] in _REQUEST_COMMANDS:
            found += _pull_request(command, written)
        elif posixpath.basename(program) == "git":
            place, verb, words = _subcommand(words, folder)
            if verb == "init" and place.startswith(_TEMPORARY) and not cwd.startswith(_TEMPORARY):
                return []  # An experiment, and no part of the project.
            if verb in ("add", "rm", "mv"):
                staged += _paths([path for name, path in options(words, ()) if not name], place)
            elif verb == "commit" and "--dry-run" not in words:
                draft = _commit(words, command.stdin, written)
                files = (*staged, *_paths(draft.files, place))
                found.append(replace(draft, files=files, checked=n > last_unchecked))
                staged = []
            elif verb in ("revert", "cherry-pick") or "--continue" in words:
                found.append(Draft(Intent.COMMIT))
                staged = []
    return found[:MAX_COMMITS] + ([Draft(Intent.STAGE, files=tuple(staged))] if staged else [])


def commits(asked: Sequence[Draft], output: str, failed: bool) -> list[Commit]:
    """The commits that a script made. It may have failed after them, or printed nothing."""
    shown = list(_MADE.finditer(output))[:MAX_COMMITS]
    waiting, made = list(asked), []
    ends = [line.start() for line in shown[1:]] + [len(output)]
    for line, end in zip(shown, ends, strict=False):
        subject = line[3].strip()
        named = [draft for draft in waiting if _subject(draft.text) == subject]
        if len(shown) >= len(asked):
            named += waiting
        named += [draft for draft in waiting if not draft.text]
        draft = waiting.pop(waiting.index(named[0])) if named else Draft(Intent.COMMIT)
        listed = [a or b for a, b in _FILE_LINE.findall(output, line.end(), end)]
        files = tuple(path.strip() for path in listed if not path.startswith("..."))
        body = draft.text.strip().partition("\n\n")[2]
        message = draft.text if _subject(draft.text) == subject else f"{subject}\n\n{body}"
        branch = "" if " " in line[1] else line[1]
        made.append(Commit(line[2], branch, message, files, draft))
    return made + _quiet_commits([draft for draft in waiting if draft.text], output, failed)


def addresses(output: str) -> list[str]:
    """Of the pull requests that the output names."""
    return list(dict.fromkeys(_ADDRESS.findall(output)))


def _quiet_commits(asked: Sequence[Draft], output: str, failed: bool) -> list[Commit]:
    """Those that git did not announce. A later command may have shown the hash."""
    if not asked:
        return []
    logged = {subject.strip(): hash for hash, subject in reversed(_LOG_LINE.findall(output))}
    rest = _LOG_LINE.sub("", output)
    has_passed = not failed and "running in background" not in output
    is_clean = not (_TROUBLE.search(rest) or _NOTHING_MADE.search(rest))
    made = []
    for draft in asked:
        hash = logged.get(_subject(draft.text), "")
        if hash or (has_passed and (draft.checked or is_clean)) or _PUSH_FAILED in rest:
            if not hash and draft is asked[-1] and (head := _HEAD.search(output)):
                hash = head[1] or head[2]
            made.append(Commit(hash, "", draft.text, (), draft))
    return made


def _subcommand(words: list[str], folder: str) -> tuple[str, str, list[str]]:
    """The folder that git works in, its subcommand, and that one's arguments."""
    rest = iter(words)
    for word in rest:
        if word in _GIT_VALUES:
            value = next(rest, "")
            folder = absolute(value, folder) if word == "-C" else folder
        elif not word.startswith("-"):
            return folder, word, list(rest)
    return folder, "", []


def _commit(words: list[str], stdin: str, written: Mapping[str, str]) -> Draft:
    given = list(options(words, _COMMIT_VALUES))
    text, file = _text(given, ("-m", "--message"), stdin, written)
    intent = Intent.AMEND if ("--amend", "") in given else Intent.COMMIT
    return Draft(intent, text, text_file=file, files=tuple(v for name, v in given if not name))


def _pull_request(command: Command, written: Mapping[str, str]) -> list[Draft]:
    bodies = (*_BODY, "-d") if command.words[0] == "glab" else _BODY
    given = list(options(command.words[3:], (*_TITLE, *bodies, *_FILE)))
    title = next((value for name, value in given if name in _TITLE), "")
    body, file = _text(given, bodies, command.stdin, written)
    if "--dry-run" in command.words or (command.words[2] == "edit" and not (title or body or file)):
        return []
    title = title or UNTITLED
    return [Draft(Intent.PULL_REQUEST, f"{title}\n\n{body}", text_file=file)]


def _text(
    given: list[tuple[str, str]], names: Sequence[str], stdin: str, written: Mapping[str, str]
) -> tuple[str, str]:
    """The text that these options give, or else the name of the file that has it."""
    text = "\n\n".join(value.strip() for name, value in given if name in names)
    file = next((value for name, value in given if name in _FILE), "")
    if read := _CAT_FILE.fullmatch(text):
        file = read[1]
    if file in ("-", "/dev/stdin"):
        return stdin, ""
    if file in written:
        return written[file], ""
    return "" if file else text, file


def _paths(named: Sequence[str], folder: str) -> list[str]:
    plain = (path for path in named if path.strip("./:") and not re.search(r"[$*`\n]", path))
    return [absolute(path, folder) for path in plain]


def _subject(message: str) -> str:
    """As git prints it: the first paragraph on one line."""
    return " ".join(map(str.strip, message.strip().partition("\n\n")[0].split("\n")))
