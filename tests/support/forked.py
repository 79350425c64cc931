"""Runs a command in a process forked from a server that has already imported the product.

Imports are most of what a short command costs. The process has its own environment, folder and
streams, but shares what Python and our modules read at start-up.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import claude_memory
from claude_memory.__main__ import main

_PRELOADED = ("cli", "install", "service")


def _modules_of(package):
    root = Path(claude_memory.__file__).parents[1]
    for path in sorted((root / "claude_memory" / package).rglob("[!_]*.py")):
        yield ".".join(path.relative_to(root).with_suffix("").parts)


_server = multiprocessing.get_context("forkserver")
# Each child runs pytest's script again as its main module, so pytest is preloaded too.
_server.set_forkserver_preload(
    ["pytest", __name__, *(name for package in _PRELOADED for name in _modules_of(package))]
)


def run_forked(command, *, env, cwd, timeout):
    """Like `subprocess.run` of the installed program, with no input and its output captured."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        process = _server.Process(target=_run, args=(command, env, cwd, outputs))
        process.start()
        try:
            process.join(timeout)
            if (status := process.exitcode) is None:
                raise subprocess.TimeoutExpired(command, timeout)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, status, *(p.read_text() for p in outputs))


def _run(command, env, cwd, outputs):
    gc.freeze()  # A collection would copy every page that is shared with the server.
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for number, path in enumerate(outputs, start=1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), number)
    sys.argv = command
    main()
