"""A copy of the source with no symlinks runs, as from a zip archive or Git for Windows."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("links", ["left out", "saved as text"])
def test_a_copy_without_symlinks_runs_from_its_own_files(product, home, links):
    copy = home / "copy"
    for folder in ("claude_memory", "pipeline", "watchers"):
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True)
    for link in [path for path in copy.rglob("*") if path.is_symlink()]:
        target = os.readlink(link)
        link.unlink()
        if links == "saved as text":
            link.write_text(target)

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=copy, text=True)

    product.transcript().say("We use PostgreSQL.")
    python("-m", "claude_memory", "ingest")
    assert [fact["object"] for fact in product.facts()] == ["PostgreSQL"]
    loaded = python("-c", "from claude_memory import pipeline; print(pipeline.__file__)")
    assert Path(loaded.strip()) == copy / "pipeline" / "__init__.py"
