"""The product as users install it: outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.package

ROOT = Path(__file__).parents[1]


def run(*command, env=None):
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(params=["wheel", "git"])
def program(request, home, machine_environment):
    run(sys.executable, "-m", "venv", home / "venv")
    pip = [home / "venv/bin/python", "-m", "pip", "--disable-pip-version-check"]
    package = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", home, ROOT, env=machine_environment)
        (package,) = home.glob("*.whl")
    run(*pip, "install", "--constraint", ROOT / "constraints.txt", package, env=machine_environment)
    return home / "venv/bin/claude-memory"


def test_the_package_installs_whole_and_recalls(program, home):
    (installed,) = program.parents[1].glob("lib/*/site-packages/claude_memory")
    shipped = {path.relative_to(installed) for path in installed.rglob("*")}
    for folder, _, names in os.walk(ROOT / "claude_memory", followlinks=True):
        wanted = {Path(folder, name).relative_to(ROOT / "claude_memory") for name in names}
        assert {path for path in wanted if path.suffix != ".pyc"} <= shipped
    assert not (installed.parent / "pipeline").exists()

    run(program, "ingest", ROOT / "tests/samples/transcripts/claude_code")
    (project,) = json.loads(run(program, "projects", "--json"))["projects"]
    asked = ["recall", "which database?", "--project", project["root"], "--json"]
    current, *others = json.loads(run(program, *asked))["facts"]
    assert current["object"] == "SQLite"
    assert current["status"] == "active"
    assert "switched to SQLite" in current["receipts"][0]["quote"]
    assert any("PostgreSQL" in f["object"] and f["status"] == "superseded" for f in others)
    assert "PostgreSQL" in run(program, "demo")
