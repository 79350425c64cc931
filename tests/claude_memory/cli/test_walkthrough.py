"""The manual's examples are real.

docs/demo.md is pasted into a shell: each `text` block is what the `sh` block before it prints.
"""

import os
import re
import subprocess
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "demo.md"
STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
DIVIDER = "=== step ==="


def timeless(text):
    return re.sub(r"\b[0-9a-f]{8}\b", "ID", re.sub(r"\d{4}-\d\d-\d\d", "DAY", text))


def as_pattern(shown):
    lines = timeless(shown).splitlines()
    return "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n"
        for line in lines
    )


def test_the_walkthrough_prints_what_it_shows_and_leaves_nothing(home):
    steps = STEP.findall(PAGE.read_text())
    assert len(steps) == PAGE.read_text().count("```sh") > 0
    script = f"echo '{DIVIDER}'\n".join(commands for commands, _ in steps)
    done = subprocess.run(
        ["bash", "-e", "-c", script],
        env=os.environ | {"TMPDIR": str(home)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0
    assert done.stderr == ""
    for (commands, shown), printed in zip(steps, done.stdout.split(f"{DIVIDER}\n"), strict=True):
        assert re.fullmatch(as_pattern(shown), timeless(printed)), f"{commands}\n{printed}"
    assert not list(home.iterdir())


def test_the_readmes_brief_is_from_the_demo(product, tmp_path):
    product.run("demo", "--keep", kept := tmp_path / "demo")
    product.env["CLAUDE_MEMORY_HOME"] = str(kept / "memory")
    brief = product.run("context", "--project", "/demo/shop").splitlines()
    shown = (PAGE.parents[1] / "README.md").read_text().split("```text\n")[1].split("```")[0]
    assert [line for line in brief if line in shown.splitlines()] == shown.splitlines()
