"""Runs programs with only loopback reachable, and the machine's homes and client settings hidden.

It needs Linux, root, util-linux, iproute2 and tmux.
"""

import os
import pwd
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.real_agents.install import CHECKOUT, PROGRAMS
from tests.support.product import wait_for

_CLIENT_SETTINGS = ("claude-code", "codex", "gemini-cli", "opencode", "github-copilot", "profile.d")
_HIDDEN = (
    pwd.getpwuid(os.getuid()).pw_dir,
    *("/home", "/run", "/tmp", "/var/tmp", "/usr/local"),
    *(f"/etc/{name}" for name in _CLIENT_SETTINGS),
)
_SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


class Sandbox:
    """`home` is the same folder inside and outside. `listener` is a socket on its loopback."""

    def __init__(self, home, machine_path):
        self.home = home
        node = Path(shutil.which("node", path=machine_path)).resolve()
        (own_programs := home / "bin").mkdir()
        (own_programs / "node").symlink_to(node)
        self.env = {
            "HOME": str(home),
            "PATH": f"{own_programs}:{PROGRAMS}:{Path(sys.executable).parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "CLAUDE_MEMORY_HOME": str(home / "memory"),
        }
        self._kept = {home, CHECKOUT, sys.prefix, sys.base_prefix, node.parent}
        # conda's Node is linked to libraries beside it.
        self._kept |= {library.parent for library in node.parents[1].glob("lib/libnode.*")}

    def __enter__(self):
        self._channel, theirs = socket.socketpair()
        unshare = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        keeper = [sys.executable, "-P", Path(__file__).with_name("keeper.py"), str(theirs.fileno())]
        folders = [os.pathsep.join(map(str, paths)) for paths in (_HIDDEN, self._kept)]
        with theirs:
            self._unshare = subprocess.Popen(
                [*unshare, *keeper, *folders],
                env={"PATH": _SYSTEM_PATH},
                cwd="/",
                pass_fds=[theirs.fileno()],
            )
        _, fds, _, _ = socket.recv_fds(self._channel, 16, 1)
        assert fds, "the sandbox did not start: it needs root, unshare and ip"
        self.listener = socket.socket(fileno=fds[0])
        return self

    def __exit__(self, *_):
        self.listener.close()
        self._channel.close()
        self._unshare.wait(30)

    def command(self, *args, cwd=None):
        """The command line that runs `args` inside, without the privileges to get out."""
        spaces = f"/proc/{self._unshare.pid}/ns"
        return [
            *("nsenter", f"--net={spaces}/net", f"--mount={spaces}/mnt"),
            f"--pid={spaces}/pid_for_children",
            *("setpriv", "--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"),
            *("env", "--ignore-environment", f"--chdir={cwd or self.home}"),
            *(f"{name}={value}" for name, value in self.env.items()),
            *map(str, args),
        ]

    def attempt(self, *args, cwd=None, stdin=""):
        command = self.command(*args, cwd=cwd)
        return subprocess.run(command, input=stdin, text=True, capture_output=True, timeout=180)

    def run(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def terminal(self, *args, cwd):
        return Terminal(self, args, cwd)


class Terminal:
    """An interactive program, under tmux."""

    def __init__(self, sandbox, args, cwd):
        self._sandbox = sandbox
        self._tmux = ("tmux", "-L", os.urandom(4).hex())
        size = ("-x", "150", "-y", "50")
        sandbox.run(*self._tmux, "new-session", "-d", *size, shlex.join(map(str, args)), cwd=cwd)

    def screen(self):
        return self._sandbox.attempt(*self._tmux, "capture-pane", "-p").stdout

    def expect(self, text):
        try:
            wait_for(lambda: text in self.screen(), 90)
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.screen()}") from None

    def press(self, *keys):
        self._sandbox.run(*self._tmux, "send-keys", *keys)

    def choose(self, option):
        """In a menu of Codex, which drops the keys that come just after it is drawn."""

        def is_selected_after_a_step():
            self.press("Down")
            with suppress(AssertionError):
                return wait_for(lambda: f"› {option}" in self.screen(), 2)

        self.expect(option)
        wait_for(is_selected_after_a_step, 60)
        self.press("Enter")

    def enter(self, text):
        self.press("-l", "--", text)
        self.expect(text[-30:])
        self.press("Enter")

    def wait_for_exit(self):
        wait_for(lambda: self._sandbox.attempt(*self._tmux, "has-session").returncode, 60)
