"""The folders of files that ship beside the code: `systemd`, `launchd` and `plugin`."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled_folder(name: str) -> Path:
    """Locate a bundled folder: inside this package in a wheel, and at the top of a checkout."""
    installed = _PACKAGE / name
    return installed if installed.is_dir() else _PACKAGE.parents[1] / name
