"""The product as users install it: outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.package

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder, cwd=ROOT)
    (archive,) = folder.iterdir()
    return archive


@pytest.fixture(params=["wheel", "sdist", "git"])
def program(request, home, sdist, machine_environment):
    run(sys.executable, "-m", "venv", home / "venv")
    pip = [home / "venv/bin/python", "-m", "pip", "--disable-pip-version-check"]
    package = sdist if request.param == "sdist" else f"git+{ROOT.as_uri()}"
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


def test_the_unpacked_sdist_passes_its_own_tests(sdist, home):
    run("tar", "-xzf", sdist, "-C", home)
    (source,) = home.glob("claude_memory-*")
    loaded = run(sys.executable, "-c", "import claude_memory as c; print(c.__file__)", cwd=source)
    assert Path(loaded.strip()).is_relative_to(source)
    run(sys.executable, "-m", "pytest", "--collect-only", cwd=source)
    run(sys.executable, "-m", "pytest", "tests/pipeline/distill/test_cases.py", cwd=source)
