"""Facts are checked against a real repository whose files change."""

import json
import subprocess

import pytest

from claude_memory.delivery.resume import changes_since_brief
from claude_memory.store.database import read_only_store
from tests.support.in_process import facts, operate

FILES = {
    "scripts/deploy.sh": "",
    "api/util.py": "",
    "web/util.py": "",
    "local.env": "",
    "Makefile": "FLAGS := -q\ncheck lint: deps\n\ttrue\ntest:\n\ttrue\n",
    "package.json": json.dumps(
        {"scripts": {"e2e": "x"}, "dependencies": {"date-fns": "3", "request": "2"}}
    ),
}
CLEARED = {"Makefile": "test:\n\ttrue\n", "package.json": "{}", ".gitignore": "local.env"}


class Repository:
    def __init__(self, root):
        self.root = root
        self.git("init", "--initial-branch=main")
        self.commit(FILES)

    def git(self, *arguments):
        who = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        subprocess.run(["git", "-C", self.root, *who, *arguments], check=True, capture_output=True)

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message", "Change")

    def clear_out(self):
        self.git("rm", "scripts/deploy.sh", "api/util.py", "local.env")
        self.commit(CLEARED)

    def remember(self, text):
        return operate("corrections.remember", self.root, text=text)["fact"]["id"]


@pytest.fixture
def repository(product):
    return Repository(product.project())


@pytest.fixture
def outdated_fact(repository):
    id = repository.remember("Deploy with scripts/deploy.sh.")
    repository.clear_out()
    assert reasons_after_sweep()
    return id


def reasons_after_sweep():
    operate("maintenance.sweep")
    return [fact["outdated"] for fact in facts("active") if "outdated" in fact]


@pytest.mark.parametrize(
    ("text", "thing"),
    [
        ("Deploy with `./scripts/deploy.sh`.", "scripts/deploy.sh"),
        ("Always release through deploy.sh.", "scripts/deploy.sh"),
        ("Shared helpers belong in api/util.py.", "api/util.py"),
        ("Never commit without running `make lint`.", "the make target lint"),
        ("Always run npm run e2e after a change to checkout.", "the script e2e"),
        ("Format dates with date-fns.", "the dependency date-fns"),
    ],
)
def test_a_fact_that_names_what_is_gone_is_marked_with_the_reason(repository, text, thing):
    repository.remember(text)
    assert reasons_after_sweep() == []
    repository.clear_out()
    (reason,) = reasons_after_sweep()
    assert reason.startswith(f"{thing} was removed from main on ")


@pytest.mark.parametrize(
    "text",
    [
        "Never use date-fns.",
        "Don't run scripts/deploy.sh by hand.",
        "Use the pipeline instead of scripts/deploy.sh.",
        "scripts/deploy.sh was removed on purpose.",
        "Keep util.py small.",
        "Secrets belong in local.env.",
        "Log each request once.",
        "Always run `make test` first.",
        "Notes belong in docs/never-there.md.",
    ],
)
def test_a_ban_or_a_thing_that_has_not_gone_marks_nothing(repository, text):
    repository.remember(text)
    repository.clear_out()
    assert reasons_after_sweep() == []


def test_a_removal_on_another_branch_marks_nothing(repository):
    repository.remember("Deploy with scripts/deploy.sh.")
    repository.git("switch", "--create", "tidy")
    repository.clear_out()
    assert reasons_after_sweep() == []


def test_a_broken_manifest_marks_nothing(repository):
    repository.remember("Format dates with date-fns.")
    repository.commit({"package.json": "{"})
    assert reasons_after_sweep() == []


@pytest.mark.parametrize("command", ["facts", "context", "recall deploy"])
def test_the_mark_is_shown_with_the_fact(product, outdated_fact, command):
    assert "may be outdated: scripts/deploy.sh" in product.run(*command.split())


def test_an_outdated_fact_waits_in_the_inbox_until_it_is_approved(repository, outdated_fact):
    assert [fact["id"] for fact in operate("corrections.inbox")["facts"]] == [outdated_fact]
    approval = operate("corrections.approve", id=outdated_fact)
    assert reasons_after_sweep() == []
    operate("corrections.undo", action=approval["action"])
    assert reasons_after_sweep()


def test_the_mark_goes_when_the_thing_returns(repository, outdated_fact):
    repository.commit({"scripts/deploy.sh": ""})
    assert reasons_after_sweep() == []


def test_a_resumed_conversation_is_told_the_mark(product, outdated_fact):
    with read_only_store(product.data / "memory.db") as db:
        told = changes_since_brief(db, [outdated_fact], b"")
    assert "Deploy with scripts/deploy.sh. (may be outdated: " in told


def test_an_outline_gives_the_mark(repository):
    repository.remember("Only scripts/deploy.sh calls push_release.")
    repository.clear_out()
    repository.commit({"release.py": "def push_release(): ..."})
    assert reasons_after_sweep()
    (symbol,) = operate("outline.outline", repository.root, path="release.py")["symbols"]
    assert "(may be outdated: " in symbol["facts"][0]["text"]
