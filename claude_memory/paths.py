"""Where a profile keeps its files.

`hook` imports this on every event, so it uses `os` alone: pathlib would double its start-up.
"""

import os
import stat
import sys

from claude_memory.errors import UserError

NAME = "claude-memory"
HOME_VARIABLE = "CLAUDE_MEMORY_HOME"
FOLDER_VARIABLES = (
    HOME_VARIABLE,
    "CLAUDE_CONFIG_DIR",
    "CLINE_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "HERMES_HOME",
    "OPENCLAW_STATE_DIR",
    "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR",
    "QWEN_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
)
MAX_SOCKET_PATH = 103


def data_folder() -> str:
    return _profile_folder("XDG_DATA_HOME", "~/.local/share")


def config_file() -> str:
    return os.path.join(_profile_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def leave_working_folder() -> None:
    """So that a service holds no project's folder. Relative variables keep their meaning."""
    for name in FOLDER_VARIABLES:
        value = os.environ.get(name, "")
        if value and not value.startswith(("/", "~")) and not name.startswith("XDG_"):
            os.environ[name] = os.path.abspath(value)
    os.chdir("/")


def socket_path(data: str) -> str:
    """The service's socket: in the data folder, unless that path is too long to bind."""
    path = os.path.join(os.path.realpath(data), "service.sock")
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH:
        return path
    import hashlib

    # Not TMPDIR: clients and service managers pass different environments.
    folder = f"/tmp/{NAME}-{os.getuid()}"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    found = os.lstat(folder)
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise UserError(f"{folder} is not a private folder of yours: remove it")
    return os.path.join(folder, hashlib.sha256(os.fsencode(path)).hexdigest()[:16] + ".sock")


def make_private_folder(path: str | os.PathLike[str]) -> None:
    os.makedirs(path, mode=0o700, exist_ok=True)
    if os.stat(path).st_mode & 0o077:
        os.chmod(path, 0o700)


def open_private(path: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for `open` that creates files which only their owner can read."""
    return os.open(path, flags, 0o600)


def _profile_folder(xdg_variable: str, xdg_default: str) -> str:
    if home := os.environ.get(HOME_VARIABLE):
        return os.path.abspath(os.path.expanduser(home))
    default = "~/Library/Application Support" if sys.platform == "darwin" else xdg_default
    base = os.environ.get(xdg_variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), NAME)
