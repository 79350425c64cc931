import os
import sqlite3
import sys
import tempfile
from pathlib import Path

import hypothesis
import pytest

from claude_memory.records.times import using_clock
from tests.support.clock import Clock
from tests.support.postgres import postgres_server, postgres_url  # noqa: F401
from tests.support.product import Product
from tests.support.teardown import AT_TEARDOWN

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# Tests that download a package or a model need the machine's proxy and certificate settings.
MACHINE_ENVIRONMENT = dict(os.environ)


def pytest_report_header():
    return f"SQLite {sqlite3.sqlite_version}"


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """Every test gets a scratch HOME and a clean environment, so none can reach the real ones."""
    with tempfile.TemporaryDirectory(prefix="cm", dir="/tmp") as name:
        scratch = Path(name).resolve()
        for variable in list(os.environ):
            if not variable.startswith(("PYTEST_", "COVERAGE_")):
                monkeypatch.delenv(variable)
        monkeypatch.setenv("HOME", str(scratch))
        monkeypatch.setenv("CLAUDE_MEMORY_HOME", str(scratch / "memory"))
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
        monkeypatch.setenv("CLAUDE_MEMORY_POLICY_DIR", str(scratch / "no-policy"))
        monkeypatch.setenv("LANG", "C.UTF-8")
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.chdir(scratch)
        with AT_TEARDOWN:
            yield scratch
        monkeypatch.undo()


@pytest.fixture
def machine_environment():
    return dict(MACHINE_ENVIRONMENT)


@pytest.fixture
def product(home):
    with Product(home, forks=True) as driver:
        yield driver


@pytest.fixture
def clock():
    """Moves the time of operations that run in this process. Child processes keep the real time."""
    with using_clock(movable := Clock()):
        yield movable


@pytest.fixture
def anyio_backend():
    return "asyncio"
