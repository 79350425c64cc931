import os
import plistlib
import re
import shlex
import shutil
import socket
import subprocess
import sys

import pytest

from claude_memory.errors import UserError
from claude_memory.files.bundled import bundled_folder
from claude_memory.install.launch import Launch
from claude_memory.install.service_managers.launchd import Launchd
from claude_memory.install.service_managers.systemd import Systemd, unit
from tests.support.product import PROGRAM

BARE_PATH = "/usr/bin:/bin"
ANALYZE = shutil.which("systemd-analyze", path=BARE_PATH)


def launch_from(folder):
    folder.mkdir()
    (program := folder / "claude-memory").symlink_to(PROGRAM)
    return Launch(str(program), {"CLAUDE_MEMORY_HOME": str(folder / "data")})


def words_of(text, key):
    lines = re.findall(f"^{key}=(.*)", text, re.MULTILINE)
    return [word.replace("%%", "%") for line in lines for word in shlex.split(line)]


def verify(home, text):
    (path := home / "claude-memory.service").write_text(text)
    command = [ANALYZE, "--user", "--recursive-errors=no", "verify", path]
    env = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
@pytest.mark.parametrize("folder", ["my home", "100% Zoë", 'o\'brien $x "y"'])
def test_systemd_accepts_the_unit(home, folder):
    assert verify(home, unit(launch_from(home / folder), 252)) == (0, "")


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
def test_systemd_accepts_the_unit_as_it_is_shipped(home):
    (home / ".local").mkdir()
    launch_from(home / ".local/bin")
    assert verify(home, (bundled_folder("systemd") / "claude-memory.service").read_text()) == (
        0,
        "",
    )


def test_backoff_is_asked_only_of_a_systemd_that_has_it():
    launch = Launch("/bin/claude-memory", {})
    assert ["RestartSteps" in unit(launch, version) for version in (253, 254)] == [False, True]


def test_a_path_cannot_add_a_line_to_the_unit():
    with pytest.raises(UserError, match="control character"):
        unit(Launch("/bin/claude-memory", {"CODEX_HOME": "/a\nb"}), 252)


def test_the_units_command_reports_ready_then_alive_and_stops_cleanly(home, product):
    text = unit(launch := launch_from(home / "my 100% home"), 252)
    env = dict(word.split("=", 1) for word in words_of(text, "Environment"))
    env |= {"HOME": str(home), "PATH": BARE_PATH, "WATCHDOG_USEC": "300000"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := str(home / "notify"))
        manager.settimeout(30)
        service = subprocess.Popen(
            words_of(text, "ExecStart"), env=env | {"NOTIFY_SOCKET": address}
        )
        try:
            assert [manager.recv(99) for _ in range(3)] == [b"READY=1", *[b"WATCHDOG=1"] * 2]
            assert os.path.exists(f"{launch.env['CLAUDE_MEMORY_HOME']}/memory.db")
        finally:
            assert product.stop(service) == 0


def test_the_plist_starts_the_program_itself_and_again_after_a_crash():
    launch = Launch("/my home/claude-memory", {"CODEX_HOME": "/<a> & b"})
    job = plistlib.loads(Launchd().definition(launch))
    assert job["Label"] == Launchd().file.stem
    assert job["KeepAlive"] == {"SuccessfulExit": False}
    assert job["ProgramArguments"] == [launch.program, "serve"]
    assert job["EnvironmentVariables"] == launch.env


@pytest.mark.parametrize("kind", [Systemd, Launchd])
def test_a_service_is_installed_once_restarted_if_changed_and_removed(manager, kind):
    manager.set("available")
    service, launch = kind(), Launch("/bin/claude-memory", {})
    service.install(launch)
    assert service.is_running() is True
    assert "enable" in manager.take_verbs()
    service.install(launch)
    assert manager.take_verbs() == []
    service.install(Launch("/moved/claude-memory", {}))
    assert {"stop", "bootout"} & set(manager.take_verbs())
    assert service.is_running()
    service.uninstall()
    assert service.is_running() is False
    assert service.is_installed is False


def test_each_profile_has_a_service_of_its_own(monkeypatch):
    first = Systemd().file.name
    monkeypatch.setenv("CLAUDE_MEMORY_HOME", "~/other")
    second = Systemd().file.name
    monkeypatch.delenv("CLAUDE_MEMORY_HOME")
    assert first != second != Systemd().file.name == "claude-memory.service"


def test_the_commands_drive_the_manager(product, manager):
    assert "no service manager answers" in product.attempt("service", "install").stderr
    manager.set("available")
    assert "not installed" in product.attempt("service", "start").stderr
    product.run("service", "install")
    title = "launchd" if sys.platform == "darwin" else "systemd"
    assert product.json("service", "status")["manager"] == title
    for verb, running in (
        ("stop", False),
        ("start", True),
        ("restart", True),
        ("uninstall", False),
    ):
        product.run("service", verb)
        assert manager.running == running
    assert product.attempt("service", "status").returncode == 1
