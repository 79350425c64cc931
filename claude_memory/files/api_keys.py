"""Saved copies of API keys, in a file that only its owner can read.

A service does not see a shell's variables, and those given to launchd are lost at a reboot. A key
is saved under its variable's name, so that it is never sent to another back end's server.
"""

import json
import os
from pathlib import Path

from claude_memory.errors import UserError
from claude_memory.paths import data_folder, make_private_folder, open_private

KEYS_FILE = "api-keys.json"


def keys_file() -> Path:
    return Path(data_folder(), KEYS_FILE)


def read_key(variable: str) -> str:
    """The saved value of a variable, or nothing."""
    return _saved_keys().get(variable, "")


def save_key(variable: str) -> bool:
    """Save a variable's value, if it has one here. Returns whether that changed the file."""
    key = os.environ.get(variable, "").strip()
    if not key or key == read_key(variable):
        return False
    make_private_folder(data_folder())
    draft = keys_file().with_suffix(".new")
    with open(draft, "w", encoding="utf-8", opener=open_private) as file:
        json.dump(_saved_keys() | {variable: key}, file)
    draft.replace(keys_file())
    return True


def _saved_keys() -> dict[str, str]:
    path = keys_file()
    try:
        return {name: key.strip() for name, key in json.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, AttributeError) as error:
        raise UserError(f"{path} is damaged: delete it, and run `claude-memory distill`") from error
