"""Reads clues to a folder's repository from git commands and their output.

Output counts only if the command that prints it ran in the folder itself. So a file that quotes a
push, a fetch, and a push from another folder all give nothing.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from enum import IntFlag
from itertools import dropwhile

from claude_memory.records.clues import Clue, ClueKind, commit_digest, path_digest, remote_digest
from claude_memory.records.transcripts import Arguments
from claude_memory.records.worktrees import enclosing_checkout
from claude_memory.watchers.shell_commands import commands

MAX_OUTPUT = 50_000
MAX_LINE = 500
MAX_CLUES = 30
"""Of one kind, from one command."""


class Shows(IntFlag):
    """What a command's output will show. The values are stored with pending calls."""

    NOTHING = 0
    GIT_ERRORS = 1
    PUSH = 2
    OTHER_PUSH = 4
    REMOTES = 8
    ORIGIN_URL = 16
    PULL_REQUEST = 32
    COMMIT = 64
    LOG = 128
    CHECKOUTS = 256
    FOREIGN_PULL_REQUEST = 512
    """It deals with a pull request that may be another repository's."""


_UNKNOWN = "?"
_PROGRAM = re.compile(r"\b(?:git|gh|glab|tea)\s")
_PULL_REQUEST_COMMAND = re.compile(r"\b(?:gh|glab|tea)\s[^\n]{0,200}?\b(?:pr|mr|pulls?)\s")
_SAME_FOLDER = re.compile(r"\$\((?:pwd|git rev-parse --show-toplevel)\)|\$PWD\b")
_WRAPPER = re.compile(r"timeout|\d+[sm]?")
_RUNS_ELSEWHERE = ("ssh", "docker", "xargs", "find", "bash", "sh", "zsh", "sudo")
_REDIRECTED = re.compile(r"(?:GIT_DIR|GIT_WORK_TREE|GH_REPO|--git-dir)=|--work-tree|git --git-dir")
_OF_OTHERS = (["subtree"], ["submodule"])
_OTHER_REPOSITORY = ("-R", "--repo")
_OTHER_HISTORY = re.compile(r"FETCH_HEAD|--all|--remotes|--submodule|^upstream\b")

_URL = r"((?:[\w+]+://|[\w.@-]+:|/)\S+)"
_PUSHED = re.compile(rf"(?:To|Pushing to) {_URL}$|error: failed to push some refs to '{_URL}'$")
_LISTED_ORIGIN = re.compile(rf"origin\s+{_URL} \(push\)$")
_BARE_URL = re.compile(rf"(?:Push +URL: )?{_URL}$")
_PULL_REQUEST = re.compile(
    r"(https?://\S+?)/(?:-/)?(?:pulls?|merge_requests|pull-requests|pullrequest)/\d+/?$"
)
_COMMITTED = re.compile(r"\[(?:detached HEAD|\S+) ([0-9a-f]{7,40})\] (.+)")
_ONE_LINE_LOG = re.compile(r"[*|\\/ ]*([0-9a-f]{7,40}) (?:\([^()]*\) )?(\S.*)")
_LONG_LOG = re.compile(r"commit ([0-9a-f]{40})\b")
_IN_ERROR = re.compile(
    r"(?:fatal|error): .*?(?:[ '\"](/[^'\":]*?)/\.git/(?!modules/)"
    r"|(?:checked out|used by worktree) at '(/[^']+)')"
)
_CHECKOUT = re.compile(
    r"(/.*?)/\.git(?:/worktrees/[^/]+)?$|worktree (/.+)|(/.*?\S) +[0-9a-f]{7,40} [\[(]"
)


def expected_output(call: Arguments, cwd: str, folder: str) -> Shows:
    """What a command that starts in `cwd` will show about the repository at `folder`."""
    if not _PROGRAM.search(command := "\n".join(call.texts)):
        return Shows.NOTHING
    cwd = _entered(cwd, call.workdirs[0].removeprefix("file://")) if call.workdirs else cwd
    shows = Shows.NOTHING
    for words, place in _git_commands(command, cwd):
        if folder not in (place, enclosing_checkout(place)) or words[1:2] in _OF_OTHERS:
            shows = Shows.NOTHING  # Its output cannot be told from that of the others.
            break
        shows |= _git_shows(words[1:]) if words[0] == "git" else _forge_shows(words[1:])
    if _PULL_REQUEST_COMMAND.search(command) and not shows:
        return Shows.FOREIGN_PULL_REQUEST
    return shows


def clues_in(output: str, shows: Shows) -> tuple[Clue, ...]:
    lines = [line[:MAX_LINE].rstrip() for line in output[:MAX_OUTPUT].splitlines()]
    readers = (
        (Shows.PUSH, _PUSHED, ClueKind.PUSH, remote_digest),
        (Shows.OTHER_PUSH, _PUSHED, ClueKind.OTHER_PUSH, remote_digest),
        (Shows.REMOTES, _LISTED_ORIGIN, ClueKind.ORIGIN, remote_digest),
        (Shows.ORIGIN_URL, _BARE_URL, ClueKind.ORIGIN, _url_digest),
        (Shows.PULL_REQUEST, _PULL_REQUEST, ClueKind.PULL_REQUEST, remote_digest),
        (Shows.GIT_ERRORS, _IN_ERROR, ClueKind.CHECKOUT, path_digest),
        (Shows.CHECKOUTS, _CHECKOUT, ClueKind.CHECKOUT, path_digest),
    )
    if Shows.OTHER_PUSH in shows:
        shows &= ~Shows.PUSH
    clues: list[Clue] = []
    for needed, pattern, kind, digest in readers:
        if needed in shows:
            found = (pattern.match(line.lstrip()) for line in lines)
            digests = [digest(match[match.lastindex or 0]) for match in found if match]
            clues += [Clue(kind, one) for one in digests[:MAX_CLUES] if one]
    if Shows.COMMIT in shows:
        made = filter(None, map(_COMMITTED.match, lines))
        clues += [Clue(ClueKind.COMMIT_MADE, commit_digest(*m.groups())) for m in made][:MAX_CLUES]
    if Shows.LOG in shows:
        clues += [Clue(ClueKind.COMMIT_LISTED, one) for one in _listed_commits(lines)][:MAX_CLUES]
    return tuple(dict.fromkeys(clues))


def _url_digest(text: str) -> str:
    """Empty for a path or a pull request, which another command of the same line has printed."""
    return "" if text.startswith("/") or _PULL_REQUEST.match(text) else remote_digest(text)


def _listed_commits(lines: Sequence[str]) -> Iterator[str]:
    awaits_subject = ""
    for line in lines:
        if found := _LONG_LOG.match(line):
            awaits_subject = found[1]
        elif awaits_subject and line.startswith("    "):
            yield commit_digest(awaits_subject, line)
            awaits_subject = ""
        elif not line.startswith("  ") and (found := _ONE_LINE_LOG.match(line)):
            yield commit_digest(found[1], found[2])


def _git_shows(arguments: Sequence[str]) -> Shows:
    verb, *rest = arguments or [""]
    operands = [word for word in rest if not word.startswith("-") and ">" not in word]
    shows = Shows.NOTHING
    if verb == "push":
        shows = Shows.PUSH if operands[:1] in ([], ["origin"]) else Shows.OTHER_PUSH
    elif verb == "remote" and not operands:
        shows = Shows.REMOTES
    elif (verb, *operands) in (
        ("remote", "get-url", "origin"),
        ("remote", "show", "origin"),
        ("config", "remote.origin.url"),
    ):
        shows = Shows.ORIGIN_URL
    elif verb == "commit":
        shows = Shows.COMMIT
    elif verb in ("log", "show") and not any(map(_is_other_history, rest)):
        shows = Shows.LOG
    elif verb == "rev-parse" or (verb, *operands) == ("worktree", "list"):
        shows = Shows.CHECKOUTS
    return shows if verb in ("clone", "init") else shows | Shows.GIT_ERRORS


def _is_other_history(argument: str) -> bool:
    """Whether it may name what was fetched from another remote."""
    revisions = argument.split("..")
    is_remote = any("/" in r and not r.lstrip(".^").startswith("origin/") for r in revisions)
    return is_remote or _OTHER_HISTORY.search(argument) is not None


def _forge_shows(arguments: Sequence[str]) -> Shows:
    if any(word.startswith(_OTHER_REPOSITORY) for word in arguments):
        return Shows.FOREIGN_PULL_REQUEST
    if arguments[1:2] == ["create"] and arguments[0] in ("pr", "mr", "pull", "pulls"):
        return Shows.PULL_REQUEST
    names_url = any(word.startswith("http") for word in arguments[:3])
    return Shows.FOREIGN_PULL_REQUEST if names_url else Shows.GIT_ERRORS


def _git_commands(script: str, cwd: str) -> Iterator[tuple[list[str], str]]:
    """Each git or forge command, less git's own options, with the folder that it runs in."""
    for command in commands(_SAME_FOLDER.sub(".", script)):
        words = list(dropwhile(_WRAPPER.fullmatch, command.words)) or [""]
        program, arguments = posixpath.basename(words[0]), words[1:]
        if program in ("cd", "pushd", "popd"):
            cwd = _entered(cwd, arguments[0] if arguments else _UNKNOWN)
        elif program in ("git", "gh", "glab", "tea"):
            place = _UNKNOWN if _REDIRECTED.search(script) else cwd
            while program == "git" and arguments and arguments[0].startswith("-"):
                option = arguments.pop(0)
                value = arguments.pop(0) if option in ("-C", "-c") and arguments else ""
                place = _entered(place, value) if option == "-C" else place
            yield [program, *arguments], place
        elif program in _RUNS_ELSEWHERE and _PROGRAM.search(" ".join(words)):
            yield [program], _UNKNOWN


def _entered(cwd: str, name: str) -> str:
    if name.startswith("~/"):  # The home of the machine that wrote the transcript.
        name = "/".join(cwd.split("/")[: 2 if cwd.startswith("/root/") else 3]) + name[1:]
    is_windows_path = name[1:3] in (":\\", ":/")
    return name if is_windows_path else posixpath.normpath(posixpath.join(cwd, name))
