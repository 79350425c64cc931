"""Where each agent keeps its own files."""

import os


def claude_code() -> str:
    return _folder("CLAUDE_CONFIG_DIR", "~/.claude")


def claude_code_state() -> str:
    """The file with its MCP servers and what the user has approved."""
    return os.path.join(_folder("CLAUDE_CONFIG_DIR", "~"), ".claude.json")


def codex() -> str:
    return _folder("CODEX_HOME", "~/.codex")


def gemini() -> str:
    return os.path.join(_folder("GEMINI_CLI_HOME", "~"), ".gemini")


def copilot() -> str:
    return _folder("COPILOT_HOME", "~/.copilot")


def cursor() -> str:
    return os.path.expanduser("~/.cursor")


def pi() -> str:
    return _folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def opencode_data() -> str:
    return os.path.join(_folder("XDG_DATA_HOME", "~/.local/share"), "opencode")


def opencode_settings() -> str:
    return os.path.join(_folder("XDG_CONFIG_HOME", "~/.config"), "opencode")


def _folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))
