"""Finds the folders of VS Code's other builds and forks, in which extensions keep chats too."""

import os
from pathlib import Path

from claude_memory.agents import Folder, application_folder

_APPLICATIONS = {
    "insiders": "Code - Insiders",
    "oss": "Code - OSS",
    "vscodium": "VSCodium",
    "cursor": "Cursor",
    "windsurf": "Windsurf",
    "antigravity": "Antigravity",
    "kiro": "Kiro",
    "positron": "Positron",
    "trae": "Trae",
}
_OTHERS = {
    "remote": Folder("~/.vscode-server/data"),
    "remote_insiders": Folder("~/.vscode-server-insiders/data"),
    "remote_cursor": Folder("~/.cursor-server/data"),
    "code_server": Folder("~/.local/share", "XDG_DATA_HOME", "code-server"),
    "flatpak": Folder("~/.var/app/com.visualstudio.code/config/Code"),
}


def in_other_editors(source: str, below: str) -> dict[str, Path]:
    """The folder `below` each editor's `User`, where it exists, under a name for its source."""
    editors = {name: application_folder(title) for name, title in _APPLICATIONS.items()} | _OTHERS
    places = {name: f"{editor.path()}/User/{below}" for name, editor in editors.items()}
    return {f"{source}_{name}": Path(path) for name, path in places.items() if os.path.isdir(path)}
