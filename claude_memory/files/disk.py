"""Reading and replacing files that people edit."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from claude_memory.errors import UserError
from claude_memory.records.text import decode_saved

MAX_FILE = 4 * 2**20


@contextmanager
def explained_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}") from error


def read_bytes(path: str, limit: int = MAX_FILE) -> bytes:
    """Raises OSError for what is too large or no regular file: opening a pipe would hang."""
    found = os.stat(path)
    if not stat.S_ISREG(found.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    if found.st_size > limit:
        raise OSError(errno.EFBIG, f"Larger than {limit >> 20} MiB", path)
    with open(path, "rb") as file:
        return file.read()


def read_if_present(path: str, limit: int = MAX_FILE) -> bytes | None:
    try:
        return read_bytes(path, limit)
    except FileNotFoundError:
        return None


def read_text(path: str) -> str:
    return decode_saved(read_bytes(path))


def file_stamps(paths: Iterable[os.PathLike[str]]) -> list[str]:
    """For each path, a text that changes when the file or folder does, or is deleted."""
    stamps = []
    for path in paths:
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            stamps.append("")
        else:
            stamps.append(f"{found.st_ino} {found.st_size} {found.st_mtime_ns}")
    return stamps


def replace_file(path: str | os.PathLike[str], data: bytes, new_mode: int = 0o666) -> None:
    """All or nothing. A link stays a link, and a file that exists keeps its mode."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda p, flags: os.open(p, flags, new_mode)) as file:
            if os.path.exists(target):
                os.fchmod(file.fileno(), stat.S_IMODE(os.stat(target).st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def up_from(folder: str) -> list[str]:
    """The folder, then each above it but the file system's root."""
    found = []
    while (parent := os.path.dirname(folder)) != folder:
        found.append(folder)
        folder = parent
    return found


def checkout_of(folder: str) -> str | None:
    """The top of the working tree that the folder is in, which may be a linked worktree."""
    return next((f for f in up_from(folder) if os.path.exists(f"{f}/.git")), None)
