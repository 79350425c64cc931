"""Runs a command that gets SIGKILL at an exact point of its work on the database."""

import signal
import subprocess
import sys

_DOOMED = """
import itertools, os, signal, sqlite3, sys

statements, last, connect = itertools.count(1), int(sys.argv.pop(1)), sqlite3.connect

def count(_):
    if next(statements) == last:
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*args, **options):
    db = connect(*args, **options)
    db.set_trace_callback(count)
    return db

sqlite3.connect = traced
from claude_memory.__main__ import main
main()
"""


def run_until_killed(statement, *args, before=""):
    """Whether it was killed at that SQL statement. If it needed fewer, it must have succeeded."""
    command = [sys.executable, "-c", before + _DOOMED, str(statement), *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0
