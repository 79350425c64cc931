"""These tests find stand-ins for systemctl and launchctl first, so the real ones are never run."""

import sys
from pathlib import Path

import pytest

STAND_IN = """#!/bin/sh
state="${0%/*}"
[ "$1" = --user ] && shift
[ "$1" = --version ] && { echo "systemd 252 (252.39)"; exit 0; }
[ -e "$state/available" ] || { echo "Failed to connect to bus" >&2; exit 1; }
case "$1 $2" in
  "is-active "*) test -e "$state/running"; exit ;;
  "print gui/"*/*) test -e "$state/running" && echo "state = running"; exit ;;
  "print "* | "show-environment "*) exit 0 ;;
  "start "* | "bootstrap "*)
    [ -e "$state/broken" ] && { echo "Job failed" >&2; exit 1; }
    : > "$state/running" ;;
  "stop "* | "bootout "*) /bin/rm -f "$state/running" ;;
esac
echo "$*" >> "$state/calls"
"""


class StandInManager:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in ("systemctl", "launchctl"):
            (folder / name).write_text(STAND_IN)
            (folder / name).chmod(0o755)

    def set(self, *states):
        for state in states:
            (self.folder / state).touch()

    @property
    def running(self):
        return (self.folder / "running").exists()

    def take_verbs(self):
        """What it has been told to do since the last time."""
        (calls := self.folder / "calls").touch()
        verbs = [line.split()[0] for line in calls.read_text().splitlines()]
        calls.unlink()
        return verbs


@pytest.fixture(autouse=True)
def manager(home, monkeypatch, tmp_path):
    """It does not answer until it is set "available". No installed agent is on this PATH."""
    stand_in = StandInManager(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{stand_in.folder}:{Path(sys.executable).parent}")
    return stand_in


@pytest.fixture
def write(home):
    def write_file(name, content):
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def repository(product):
    (git := product.project() / ".git").mkdir()
    (git / "HEAD").write_text("ref: refs/heads/main\n")
    return product.project()
