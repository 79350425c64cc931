"""The product, driven from outside as its users drive it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support.forked import run_forked
from tests.support.transcript import Transcript

PROGRAM = str(Path(sys.executable).with_name("claude-memory"))
_NEVER_FORKED = {"serve", "serve-mcp", "hook"}
_READ_AT_START_UP = ("PYTHON", "LC_", "TZ", "HF_")


def wait_for(condition, seconds=30):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def _needs_a_fresh_start(command, env):
    return (
        command[0] != PROGRAM
        or not _NEVER_FORKED.isdisjoint(command[1:2])
        or env.get("LANG") != "C.UTF-8"
        or any(name.startswith(_READ_AT_START_UP) for name in env)
    )


class Product:
    """Runs commands in a scratch home, and ends every process that it started.

    With `forks`, short commands skip the program's start-up, which a benchmark must not.
    """

    def __init__(self, home, *, forks=False):
        self.home = home
        self.data = home / "memory"
        self.env = {}
        self._command = [PROGRAM]
        self._forks = forks
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            self.stop(process)

    def project(self, name="shop"):
        path = self.home / "code" / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def transcript(self, project="shop", **options):
        folder = self.project(project) if isinstance(project, str) else project
        return Transcript(self.home, folder, **options)

    def configure(self, toml):
        self.data.mkdir(mode=0o700, exist_ok=True)
        (self.data / "config.toml").write_text(toml)

    def bound_by_permissions(self):
        """From here on, commands cannot pass over file modes, even when the tests run as root."""
        if os.geteuid() == 0:
            self._command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", PROGRAM]
        return self

    def attempt(self, *args, cwd=None, stdin=""):
        command, env = [*self._command, *map(str, args)], os.environ | self.env
        options = {"env": env, "cwd": cwd or self.project(), "timeout": 120}
        if not self._forks or stdin or _needs_a_fresh_start(command, env):
            return subprocess.run(command, input=stdin, text=True, capture_output=True, **options)
        return run_forked(command, **options)

    def run(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options))

    def status(self):
        return json.loads(self.attempt("status", "--json").stdout)

    def export(self):
        return [json.loads(line) for line in self.run("export").split("\n") if line]

    def messages(self):
        return [record for record in self.export() if record["type"] == "message"]

    def typed(self):
        return sorted(m["text"] for m in self.messages() if m["role"] == "user")

    def facts(self, status="all"):
        return self.json("facts", "--all-projects", "--status", status)["facts"]

    def stored_bytes(self):
        """All that the data folder holds, to look for text that must not be there."""
        return b"".join(path.read_bytes() for path in self.data.rglob("*") if path.is_file())

    def start(self, *args, cwd=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
        command = [*self._command, *map(str, args)]
        process = subprocess.Popen(
            command, env=os.environ | self.env, cwd=cwd or self.project(), **options
        )
        self._started.append(process)
        return process

    def serve(self, *args, **options):
        process = self.start("serve", *args, **options)
        wait_for(lambda: process.poll() is not None or self.status().get("pid") == process.pid)
        assert process.poll() is None, "the service ended at start-up"
        return process

    def stop(self, process):
        process.terminate()
        try:
            return process.wait(15)
        finally:
            process.kill()
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                pipe.close()
