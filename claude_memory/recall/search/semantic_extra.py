"""The libraries of the `semantic` extra: which are missing, and the command that installs them."""

import importlib.util
import shlex
import sys
from pathlib import Path

from claude_memory.paths import NAME

LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")


def missing_libraries() -> list[str]:
    return [library for library in LIBRARIES if not importlib.util.find_spec(library)]


def install_command() -> str:
    """A command that adds the libraries to this installation, from any folder.

    It names them and not the extra, because an index need not have this package.
    """
    if Path(sys.prefix, "pipx_metadata.json").exists():
        installer = ["pipx", "inject", NAME]
    elif importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, *LIBRARIES])
