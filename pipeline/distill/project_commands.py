"""Recognises the shell commands that test, build, lint or run a project."""

import re
from functools import cache, lru_cache

from claude_memory.pipeline.distill.data import table
from claude_memory.records.claims import Statement

MAX_COMMAND_CHARS = 400
MAX_PROGRAM = 3
MAX_RUNNER = 5
"""In words: a program, and a program with its launcher."""
TESTS = "test_command"
CONFIDENCE = 0.8

_REDIRECTION = re.compile(r"\d?>&\d|[\d&]?>>? ?[^\s;&|]+|< ?/dev/null")
_MASKED_OR_SCRIPTED = re.compile(r"\|\||(?<!&)&(?!&)|[\n`()<]")
_SHELL_SYNTAX = re.compile(r"""[|&;<>`()"'\\\n]""")
_QUOTED = re.compile(r"([\"']).*?\1", re.DOTALL)
_PREFIX = re.compile(r"(?:\w+=\S* |time |env |timeout \d+\w? )*")
_LOCAL_FOLDER = re.compile(r"(?:\./)?(?:(?:\.?venv/|vendor/|node_modules/)?\.?bin/|scripts?/)?")
_TASK = re.compile(r"([a-zA-Z-]+?)(?:[:_-](?:all|unit|integration|e2e|ci|check|prod))?")
_SCRIPT = re.compile(r"(?:\./|scripts?/|bin/)(?:[\w-]+/)?(?:run[_-])?([\w-]+)(?:\.sh)?")


def observed_commands(command: str) -> list[Statement]:
    """What a shell command that succeeded shows about the project."""
    if len(command) > MAX_COMMAND_CHARS or not _cue().search(command):
        return []
    found = {}
    for step in _proven_steps(command):
        if kind := _kind(step):
            found[step] = kind, table("commands")["kinds"][kind]["sentence"]
        elif runner := _test_runner(step):
            found.setdefault(runner, (TESTS, table("commands")["kinds"][TESTS]["narrowed"]))
    return [
        Statement(
            predicate=kind,
            object=step,
            text=sentence.format(step),
            quote=command,
            confidence=CONFIDENCE,
        )
        for step, (kind, sentence) in found.items()
    ]


def _test_runner(step: str) -> str | None:
    """The runner of a step that ran some of the tests: "pytest" of "pytest -k total"."""
    words = step.split()
    if any(word.partition("=")[0] in _listed("not_narrowing") for word in words):
        return None
    for length in range(1, min(len(words), MAX_RUNNER + 1)):
        runner = " ".join(words[:length])
        if _kind(runner) == TESTS:
            return f"{runner} run" if words[length] == "run" else runner
    return None


def _proven_steps(command: str) -> list[str]:
    """The steps that must have succeeded if the whole command did, tidied."""
    if not _SHELL_SYNTAX.search(command):
        return [_tidy(command)]
    line = _QUOTED.sub("TEXT", command.replace("\\\n", " "))
    line = _REDIRECTION.sub("", line).strip(" \n;")
    if _MASKED_OR_SCRIPTED.search(line):
        return []
    # The status is that of the last list, and a pipe's is that of its last program.
    steps = line.rpartition(";")[2].split("&&")
    return [_tidy(step) for step in steps if "|" not in step or "pipefail" in line]


def _tidy(step: str) -> str:
    words = (word for word in step.partition("|")[0].split() if not _is_noise(word))
    return _without(_PREFIX, " ".join(words)).removesuffix(" --")


def _is_noise(word: str) -> bool:
    return word[0] == "-" and word.partition("=")[0] in _listed("noise")


@lru_cache(maxsize=256)
def _kind(step: str) -> str | None:
    if script := _SCRIPT.fullmatch(step.removeprefix("bash ").removeprefix("sh ")):
        return _task_kind(script[1]) or _program_kind(script[1])
    call = _without(_LOCAL_FOLDER, step)
    call = _after(call, "launchers") or call
    if (task := _after(call, "task_runners")) and call not in _listed("task_runners"):
        name, *arguments = task.split()
        if (kind := _task_kind(name)) and _covers_project(arguments):
            return kind
    return _program_kind(task or call)


def _program_kind(call: str) -> str | None:
    words = call.split()
    for length in range(min(len(words), MAX_PROGRAM), 0, -1):
        if kind := _kinds_by("programs").get(" ".join(words[:length])):
            return kind if _covers_project(words[length:]) else None
    return None


def _task_kind(name: str) -> str | None:
    task = _TASK.fullmatch(name)
    return _kinds_by("tasks").get(task[1]) if task else None


def _covers_project(arguments: list[str]) -> bool:
    return all(argument.removesuffix("=false") in _listed("whole") for argument in arguments)


def _after(call: str, starters: str) -> str:
    """The rest of a call that begins with an entry (one or two words) of `starters`, or ""."""
    words = call.split(" ", 2)
    if len(words) == 3 and f"{words[0]} {words[1]}" in _listed(starters):
        return words[2]
    return call.partition(" ")[2] if words[0] in _listed(starters) else ""


def _without(prefix: re.Pattern[str], text: str) -> str:
    found = prefix.match(text)
    return text[found.end() :] if found else text


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(table("commands")[name])


@cache
def _kinds_by(field: str) -> dict[str, str]:
    kinds = table("commands")["kinds"]
    return {name: kind for kind, entry in kinds.items() for name in entry[field]}


@cache
def _cue() -> re.Pattern[str]:
    """A word that every known command holds, so that most others cost one search."""
    names = [*_kinds_by("tasks"), *_kinds_by("programs")]
    return re.compile("|".join(sorted(map(re.escape, names))))
