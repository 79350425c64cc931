"""The folders of files that ship beside the code: `systemd`, `launchd` and `plugin`."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled_folder(name: str) -> Path:
    """The wheel holds them in this package, and a checkout at its top."""
    installed = _PACKAGE / name
    return installed if installed.is_dir() else _PACKAGE.parents[1] / name
