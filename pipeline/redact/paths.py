"""The paths that a tool call names, for exclusion to test."""

import os
import re
from itertools import pairwise

from claude_memory.records.evidence import BEFORE_PLACE, Tool, ToolKind
from claude_memory.records.reading import Entry

_SHELL_WORD = re.compile(r"""(?<=["'])[~/$][^"'\n]*(?=["'])|[^\s=<>|&;()"'`]+""")
_HOME = re.compile(r"^\$\{?HOME\}?")
_ENTERING = ("cd", "pushd", "-C")


def paths_in(entry: Entry) -> list[str]:
    return [entry.cwd, *paths_named(entry.tool, entry.cwd or entry.folder)]


def paths_named(tool: Tool | None, cwd: str = "") -> list[str]:
    if tool is None:
        return []
    if tool.kind is ToolKind.RUN:
        words = _SHELL_WORD.findall(tool.target)
    else:
        words = [tool.target, tool.target.rpartition(BEFORE_PLACE)[2]]
    named = (
        word
        for before, word in pairwise(["", *words])
        if "/" in word or before in _ENTERING or (cwd and os.path.isdir(f"{cwd}/{word}"))
    )
    return [os.path.join(cwd, os.path.expanduser(_HOME.sub("~", word))) for word in named]
