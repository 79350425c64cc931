"""The table of coding agents: each one's name, other spellings, programs and folders.

Adding an agent here makes its name known everywhere. Its transcript format is listed in
`watchers/builtin.py`, and how it is connected in `install/agent_configs.py`.
"""

import os
import re
import sys
from typing import NamedTuple


class Folder(NamedTuple):
    """A folder that an environment variable can move."""

    default: str
    variable: str = ""
    below: str = ""
    """Appended to the variable's value, or to the default."""

    def path(self) -> str:
        """The absolute path, by the environment as it is now."""
        base = os.path.expanduser(os.environ.get(self.variable) or self.default)
        return os.path.abspath(os.path.join(base, self.below))


class Agent(NamedTuple):
    """A coding agent."""

    name: str
    """Stored with its sessions, and printed in JSON: it never changes."""
    title: str
    commands: tuple[str, ...]
    """Its programs on the PATH. Each is also accepted as its name."""
    home: Folder
    """Holds its transcripts, and its settings unless `settings` is given."""
    settings: Folder | None = None
    aliases: tuple[str, ...] = ()
    """Spellings besides the name, the title and the commands."""

    def settings_folder(self) -> str:
        return (self.settings or self.home).path()


def application_folder(below: str) -> Folder:
    """Where a desktop application, such as VS Code, keeps its state on this system."""
    if sys.platform == "darwin":
        return Folder("~/Library/Application Support", below=below)
    return Folder("~/.config", "XDG_CONFIG_HOME", below)


_TABLE = (
    Agent("claude_code", "Claude Code", ("claude",), Folder("~/.claude", "CLAUDE_CONFIG_DIR")),
    Agent("codex", "Codex", ("codex",), Folder("~/.codex", "CODEX_HOME")),
    Agent("gemini", "Gemini CLI", ("gemini",), Folder("~", "GEMINI_CLI_HOME", ".gemini")),
    Agent("copilot", "Copilot CLI", ("copilot",), Folder("~/.copilot", "COPILOT_HOME")),
    Agent("pi", "pi", ("pi",), Folder("~/.pi/agent", "PI_CODING_AGENT_DIR")),
    Agent("cursor", "Cursor", ("cursor", "cursor-agent"), Folder("~/.cursor")),
    Agent(
        "opencode",
        "opencode",
        ("opencode",),
        Folder("~/.local/share", "XDG_DATA_HOME", "opencode"),
        settings=Folder("~/.config", "XDG_CONFIG_HOME", "opencode"),
    ),
    Agent(
        "antigravity",
        "Antigravity",
        ("antigravity", "agy"),
        Folder("~/.gemini/antigravity"),
        settings=Folder("~/.gemini/config"),
    ),
    Agent(
        "copilot_chat",
        "Copilot Chat",
        (),
        application_folder("Code/User"),
        aliases=("vscode", "VS Code", "Visual Studio Code", "Visual Studio Code - Insiders"),
    ),
    Agent("cline", "Cline", ("cline",), Folder("~/.cline", "CLINE_DIR")),
    Agent(
        "roo",
        "Roo Code",
        (),
        application_folder("Code/User/globalStorage/rooveterinaryinc.roo-cline"),
    ),
    Agent(
        "kilo",
        "Kilo Code",
        ("kilo", "kilocode"),
        Folder("~/.local/share", "XDG_DATA_HOME", "kilo"),
        settings=Folder("~/.config", "XDG_CONFIG_HOME", "kilo"),
    ),
    Agent("hermes", "Hermes", ("hermes",), Folder("~/.hermes", "HERMES_HOME")),
    Agent("openclaw", "OpenClaw", ("openclaw",), Folder("~/.openclaw", "OPENCLAW_STATE_DIR")),
    Agent("qwen", "Qwen Code", ("qwen",), Folder("~/.qwen", "QWEN_HOME")),
    Agent("kiro", "Kiro", ("kiro", "kiro-cli"), Folder("~/.kiro")),
)
AGENTS = {agent.name: agent for agent in _TABLE}

CLAUDE_CODE_STATE = Folder("~", "CLAUDE_CONFIG_DIR", ".claude.json")
"""The file with Claude Code's MCP servers, and what the user has approved."""


def canonical_name(spelling: str) -> str:
    """The name of the agent that is so spelled. Any other text comes back in lower case."""
    for agent in _TABLE:
        known = (agent.name, agent.title, *agent.commands, *agent.aliases)
        if _words(spelling) in map(_words, known):
            return agent.name
    return spelling.lower()


def name_of_client(client: str) -> str:
    """The agent behind an MCP client's own name, such as "codex-mcp-client"."""
    whole = canonical_name(client)
    return whole if whole in AGENTS else canonical_name(re.split("[- ]", client)[0])


def _words(spelling: str) -> list[str]:
    return re.split("[-_ ]", spelling.lower())
