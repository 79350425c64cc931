"""Tests for files and folders that tell absence from denial.

`os.path.isfile` says no to both. Here a denial raises PermissionError, so that a folder which the
user has yet to allow is never taken for a deleted one, or for one that is no repository.
"""

import errno
import os
import stat
from pathlib import Path


def is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def raise_if_denied(error: Exception, path: Path) -> None:
    """Another user's folder, which a copied transcript can name, will never open: it is absent."""
    if not isinstance(error, PermissionError):
        return
    nearest = next(p for p in (path, *path.parents) if os.path.exists(p))
    is_own = path.is_relative_to(os.path.realpath(Path.home()))
    if is_own or error.errno == errno.EPERM or nearest.stat().st_uid == os.getuid():
        raise error


def _mode(path: Path) -> int:
    """0 for what is absent."""
    try:
        return os.stat(path).st_mode
    except (OSError, ValueError) as error:
        raise_if_denied(error, path)
        return 0
