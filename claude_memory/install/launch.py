"""How agents and service managers start this program, whatever their PATH and environment."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from typing import Self

from claude_memory.errors import UserError
from claude_memory.paths import FOLDER_VARIABLES, NAME


@dataclass(frozen=True)
class Launch:
    """The absolute path and the environment with which to start this installation."""

    program: str
    env: dict[str, str]
    """The variables that locate our folders. Codex and service managers do not pass them on."""

    @classmethod
    def current(cls) -> Self:
        return cls(_program(), _folder_variables())

    def server_arguments(self, agent: str) -> list[str]:
        return ["serve-mcp", "--agent", agent]

    def hook_line(self, agent: str) -> str:
        """A shell command that is silent and succeeds even once the program is gone."""
        variables = "".join(f"{name}={shlex.quote(value)} " for name, value in self.env.items())
        return f"{variables}{shlex.quote(self.program)} hook --agent {agent} 2>/dev/null || true"


def _program() -> str:
    """The absolute path of the `claude-memory` command.

    Symlinks are not resolved: an installer's link survives upgrades, and its target may not.
    """
    beside_python = os.path.join(os.path.dirname(sys.executable), NAME)
    for path in (sys.argv[0], beside_python, shutil.which(NAME) or ""):
        if os.path.basename(path) == NAME and os.path.isfile(path) and os.access(path, os.X_OK):
            return os.path.abspath(path)
    raise UserError(f"there is no `{NAME}` command to register: install it with uv tool or pipx")


def _folder_variables() -> dict[str, str]:
    values = {name: os.environ.get(name, "") for name in FOLDER_VARIABLES}
    return {
        name: os.path.abspath(os.path.expanduser(value))
        for name, value in values.items()
        if value and (os.path.isabs(value) or not name.startswith("XDG_"))
    }
