"""Reads the commands that a user has saved for an agent, which it expands without a mark."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from claude_memory.agents import AGENTS
from claude_memory.files.globs import Globs
from claude_memory.watchers.format import Format
from claude_memory.watchers.formats.find_cwd import saved_text
from claude_memory.watchers.json_values import string
from claude_memory.watchers.machine_prompts import Template, template_of

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.S)


def saved_templates(form: Format) -> list[Template]:
    """Those in the agent's settings folder. A project's own commands are not looked for."""
    if not form.commands:
        return []
    files = Globs(form.commands).find(AGENTS[form.agent].settings_folder(), [])
    return [template for path, _ in files if (template := template_of(_body(Path(path))))]


def _body(path: Path) -> str:
    text = saved_text(path).replace("\r\n", "\n")
    if path.suffix != ".toml":
        return _FRONT_MATTER.sub("", text)
    with suppress(tomllib.TOMLDecodeError):  # The agent cannot run it either.
        return string(tomllib.loads(text).get("prompt"))
    return ""
