import shutil
import subprocess

import pytest

from claude_memory.records.remotes import normalise_origin
from tests.support.in_process import ingest, operate, stored_messages, texts


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )


def repository(folder, origin=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def talk_in(product, *folders):
    for folder in folders:
        product.transcript(folder).say("Hello.")
        ingest()
    return sorted(project["root"] for project in operate("projects.listing")["projects"])


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Shop/api.git",
        "https://example.com/shop/api",
        "https://me:hunter2@example.com/shop/api.git/",
        "https://me:hun/ter2@example.com/shop/api",
        "https://example.com/shop/api.git?token=hunter2",
        "ssh://git@example.com:2222/shop/api.git",
    ],
)
def test_one_remote_has_one_name(url):
    assert normalise_origin(url) == "example.com/shop/api"


def test_subfolders_worktrees_and_clones_are_one_project(product, home):
    main = repository(home / "api", "git@example.com:shop/api.git")
    (main / "src").mkdir()
    git(main, "worktree", "add", home / "api-feature")
    clone = repository(home / "elsewhere", "https://example.com/shop/api")
    assert talk_in(product, home / "api-feature", main / "src", clone) == [str(main)]


def test_two_folders_of_one_name_or_one_template_are_two_projects(product, home):
    first = repository(home / "a" / "api")
    second = shutil.copytree(first, home / "b" / "api")
    assert talk_in(product, first, second) == [str(first), str(second)]


def test_a_repository_that_moves_keeps_its_memory(product, home):
    old = repository(home / "old")
    product.transcript(old).say("We use SQLite.")
    ingest()
    new = old.rename(home / "new")
    assert texts(where=new) == ["We use SQLite."]
    assert talk_in(product, new) == [str(new)]


def test_a_folder_that_now_holds_another_repository_starts_afresh(product, home):
    folder = repository(home / "api", "git@example.com:one/api.git")
    product.transcript(folder).say("We use SQLite.")
    ingest()
    shutil.rmtree(folder)
    repository(home / "other", "git@example.com:two/api.git").rename(folder)
    assert texts(where=folder) == []


def test_a_deleted_worktree_belongs_to_its_repository(product, home):
    main = repository(home / "api")
    assert talk_in(product, main / ".claude" / "worktrees" / "gone") == [str(main)]


def test_outside_git_a_marker_file_decides_but_not_one_in_home(product, home):
    (home / "CLAUDE.md").touch()
    repository(home)
    notes, loose = product.project("notes/2026"), product.project("loose")
    (notes.parent / "AGENTS.md").touch()
    assert talk_in(product, notes, loose) == [str(loose), str(notes.parent)]


def test_merging_keeps_ids_and_lasts(product):
    old, new = product.project("old"), product.project("new")
    product.transcript(old, days_ago=3).say("We use MySQL.")
    product.transcript(new, days_ago=2).say("We switched to SQLite.")
    ingest()
    ids = [message.id for message in stored_messages()]
    product.run("projects", "merge", old, new)
    assert [message.id for message in stored_messages()] == ids
    assert texts("superseded", new) == ["We use MySQL."]
    assert len(operate("search.search", new, query="mysql", role="user")["results"]) >= 1
    assert talk_in(product, old) == [str(new)]


def test_a_git_file_that_a_crash_filled_with_zeros_stops_nothing(product, home):
    folder = repository(home / "api")
    (folder / ".git" / "commondir").write_bytes(bytes(8))
    assert talk_in(product, folder) == [str(folder)]
