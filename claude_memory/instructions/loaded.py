"""The text of the instruction files that an agent loads, so that the brief need not repeat it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from claude_memory.agents import AGENTS
from claude_memory.files.disk import checkout_of, is_within, read_text, up_from
from claude_memory.instructions.claude_code import LoadResult
from claude_memory.instructions.targets import CURSOR_RULE


def instruction_texts(folder: str, agent: str | None = None) -> list[str]:
    """The texts that `agent` always loads in the folder. With None, those that any agent does."""
    folder = os.path.realpath(folder)
    is_claude = agent is not None and agent.startswith("claude")
    texts = []
    if is_claude or agent is None:
        texts += [file.document.text for file in LoadResult(folder).files]
    for name in [] if is_claude else [agent] if agent else ["codex", "gemini", "cursor"]:
        for path in _files_of(name, folder):
            with suppress(OSError):  # What we cannot read, the agent cannot.
                texts.append(read_text(path))
    return list(dict.fromkeys(texts))


def _files_of(agent: str, folder: str) -> Iterator[str]:
    top = checkout_of(folder) or folder
    levels = [level for level in up_from(folder)[::-1] if is_within(level, top)]
    if agent == "gemini":
        yield from (f"{level}/GEMINI.md" for level in (AGENTS["gemini"].home.path(), *levels))
    elif agent == "codex":
        for level in (AGENTS["codex"].home.path(), *levels):
            override = f"{level}/AGENTS.override.md"
            yield override if os.path.isfile(override) else f"{level}/AGENTS.md"
    else:
        yield from (f"{level}/AGENTS.md" for level in levels)
        if agent == "cursor":
            yield f"{top}/{CURSOR_RULE}"
