"""Fixtures for tests of instruction files: a repository, and a way to plant files in it."""

import json

import pytest

from claude_memory.instructions.claude_settings import POLICY_VARIABLE, slug_of


@pytest.fixture(autouse=True)
def scratch_policy(home, monkeypatch):
    monkeypatch.setenv(POLICY_VARIABLE, str(home / "policy"))


@pytest.fixture
def shop(home):
    folder = home / "code" / "shop"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    return folder


@pytest.fixture
def plant(home, shop):
    """Writes files in the project, `~/` in the home, and `auto/` in the project's auto-memory."""
    notes = home / ".claude" / "projects" / slug_of(str(shop)) / "memory"

    def write(files):
        for name, content in files.items():
            path = shop / name.replace("~/", f"{home}/").replace("auto/", f"{notes}/")
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            elif isinstance(content, dict):
                path.write_text(json.dumps(content))
            elif content.startswith("->"):
                path.symlink_to(content[2:])
            else:
                path.write_text(content)

    return write
