"""Checks of limits that the machine sets."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from claude_memory.files.disk import is_within
from claude_memory.install.doctor.check import Check
from claude_memory.settings import Settings
from claude_memory.watchers.catalog import configured_sources

MAX_WATCHES_FILE = Path("/proc/sys/fs/inotify/max_user_watches")
RECOMMENDED_WATCHES = 524_288

_SHARED = re.compile(
    r"nfs4?|cifs|smb3|smbfs|afpfs|afs|webdav|davfs|9p|drvfs|ceph|lustre|vboxsf|virtiofs"
    r"|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs)"
)


def watches(settings: Settings, limit_file: Path = MAX_WATCHES_FILE) -> Iterator[Check]:
    """Only Linux has the limit. Editors share it, so we should need no more than half."""
    if not limit_file.exists():
        return
    limit = int(limit_file.read_text())
    tops = [top for source in configured_sources(settings)[0] for top in source.watched_folders()]
    needed = sum(1 for top in tops for _ in os.walk(top))
    detail = f"{needed:,} folders to watch, of {limit:,} allowed"
    if 2 * needed <= limit:
        yield Check("watches", "ok", detail)
    else:
        fix = (
            f"run `sudo sysctl fs.inotify.max_user_watches={max(RECOMMENDED_WATCHES, 4 * needed)}`"
        )
        yield Check("watches", "fail" if needed > limit else "warn", detail, fix)


def data_folder(data: Path, mounts: dict[str, str] | None = None) -> Iterator[Check]:
    mounts = mounts or _mounts()
    holders = (point for point in mounts if is_within(os.path.realpath(data), point))
    kind = mounts.get(max(holders, key=len, default=""), "")
    if _SHARED.fullmatch(kind):
        detail = f"{data} is on a network file system ({kind}), where SQLite can be corrupted"
        fix = "run `claude-memory uninstall`, move it to a local disk, set CLAUDE_MEMORY_HOME, "
        yield Check("data folder", "fail", detail, fix + "and run `claude-memory init`")
    else:
        yield Check("data folder", "ok", f"{data} is on a local disk")


def linux_mounts(table: str) -> dict[str, str]:
    rows = (row.split(" ") for row in table.split("\n") if row)
    return {re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), row[1]): row[2] for row in rows}


def macos_mounts(listing: str) -> dict[str, str]:
    return dict(re.findall(r"^.+? on (/.*) \((\w+)[^(]*$", listing, re.MULTILINE))


def _mounts() -> dict[str, str]:
    """The kind of file system at each mount point."""
    if sys.platform == "darwin":
        return macos_mounts(
            os.fsdecode(subprocess.run(["/sbin/mount"], capture_output=True).stdout)
        )
    return linux_mounts(os.fsdecode(Path("/proc/self/mounts").read_bytes()))
