"""The libraries of each extra: which are missing, and the command that installs them."""

import importlib.util
import shlex
import sys
from pathlib import Path

from claude_memory.errors import UserError
from claude_memory.paths import NAME

LIBRARIES = {
    "semantic": ("onnxruntime", "tokenizers", "huggingface_hub"),
    "code": (
        "tree_sitter",
        "tree_sitter_python",
        "tree_sitter_javascript",
        "tree_sitter_typescript",
        "tree_sitter_go",
        "tree_sitter_rust",
    ),
    "notify": ("apprise",),
}


def missing_libraries(extra: str) -> list[str]:
    return [library for library in LIBRARIES[extra] if not importlib.util.find_spec(library)]


def require_extra(extra: str) -> None:
    if missing := missing_libraries(extra):
        raise UserError(f"{missing[0]} is missing: run `{install_command(extra)}`")


def install_command(extra: str) -> str:
    """A command that adds the libraries to this installation, from any folder.

    It names them and not the extra, because an index need not have this package.
    """
    if Path(sys.prefix, "pipx_metadata.json").exists():
        installer = ["pipx", "inject", NAME]
    elif importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, *LIBRARIES[extra]])
