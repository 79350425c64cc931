"""Saves the choices made during `init` to config.toml."""

from pathlib import Path

from claude_memory.files.disk import replace_file
from claude_memory.install.config_files.document import ConfigFile
from claude_memory.paths import make_private_folder


def saved_exclusions(config_file: Path) -> list[str]:
    return list(ConfigFile.read(str(config_file)).get(("capture", "exclude")) or [])


def save_settings(config_file: Path, table: str, **values: object) -> None:
    document = ConfigFile.read(str(config_file))
    for key, value in values.items():
        document = document.put((table, key), value)
    make_private_folder(config_file.parent)
    replace_file(config_file, document.encode(), 0o600)
