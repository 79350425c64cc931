import json
import shutil
from itertools import permutations

import pytest

from claude_memory.errors import UserError
from claude_memory.files.git import branch_at
from claude_memory.install.doctor import health
from claude_memory.projects.locate import read_place
from claude_memory.records.clues import ClueKind, ProjectClue, remote_digest
from claude_memory.records.projects import RepoLocation
from claude_memory.records.remotes import normalise_origin
from claude_memory.store import clues, projects
from tests.claude_memory.projects.test_identity import git, repository, talk_in
from tests.support.in_memory_profile import NOW, SHOP, Machine
from tests.support.in_process import ingest, operate, texts, typed

REMOTE = "git@example.com:team/shop.git"


def pushes(transcript, command="git push"):
    return transcript.run(command, "To example.com:team/shop.git\n * [new branch] a -> a")


def links_pull_request(transcript):
    url = "https://example.com/team/shop/pull/7"
    record = {"type": "pr-link", "sessionId": transcript.id, "prUrl": url}
    transcript.append(json.dumps(record).encode() + b"\n")


def roots():
    return sorted(project["root"] for project in operate("projects.listing")["projects"])


def suggested():
    return {s["source"]: s["target"] for s in operate("projects.suggest")["suggestions"]}


def merge(source, target):
    return operate("projects.merge", sources=[str(source)], target=str(target))


def split(root):
    return operate("projects.split", root=str(root))


@pytest.fixture
def shop(product, home):
    folder = repository(home / "shop", REMOTE)
    product.transcript(folder).say("We use Redis.")
    return folder


@pytest.fixture
def worktree(product, home, shop):
    """A folder that is gone, and has joined the shop by a push."""
    pushes(product.transcript(home / "lisbon").say("We use SQLite."))
    ingest()
    return home / "lisbon"


def test_a_gone_folder_gives_its_facts_to_the_repository_that_it_pushed_to(shop, worktree):
    assert texts(where=shop) == ["We use Redis.", "We use SQLite."]


def test_a_new_checkout_finds_its_gone_worktrees_before_anything_is_said_in_it(product, home):
    pushes(product.transcript(home / "lisbon").say("We use SQLite."))
    ingest()
    assert texts(where=repository(home / "shop", REMOTE)) == ["We use SQLite."]


def test_a_result_that_is_read_after_its_call_still_joins(product, home, shop):
    transcript = pushes(product.transcript(home / "lisbon").say("Push it."))
    *before, result = transcript.path.read_bytes().splitlines(keepends=True)
    transcript.path.write_bytes(b"".join(before))
    ingest()
    transcript.append(result)
    ingest()
    assert roots() == [str(shop)]


def test_a_linked_pull_request_joins(product, home, shop):
    links_pull_request(product.transcript(home / "lisbon").say("Open it."))
    ingest()
    assert roots() == [str(shop)]


def test_a_pull_request_that_was_opened_from_another_folder_does_not_join(product, home, shop):
    transcript = product.transcript(home / "lisbon").say("Open it.")
    links_pull_request(transcript.run("cd ../shop && gh pr create"))
    ingest()
    assert roots() == [str(home / "lisbon"), str(shop)]


def test_a_split_gives_back_the_facts_and_outlasts_new_evidence(product, shop, worktree):
    split(worktree)
    links_pull_request(product.transcript(worktree).say("Again."))
    ingest()
    assert (texts(where=shop), texts(where=worktree)) == (["We use Redis."], ["We use SQLite."])


def test_a_split_leaves_a_folder_that_fits_both_sides_where_it_was(product, home, shop, worktree):
    log = "1a2b3c4 Round the totals\n5d6e7f8 Add vouchers"
    for folder in (shop, worktree, home / "porto"):
        product.transcript(folder).run("git log --oneline", log)
    ingest()
    split(worktree)
    assert roots() == [str(worktree), str(shop)]


def test_doctor_shows_a_suggestion_with_its_evidence(product, home, shop):
    talk_in(product, home / "shop-rounding")
    checks = health.state(lambda handle, caller=None: operate(handle))
    [detail] = [check.detail for check in checks if check.name == "projects"]
    assert "its path has the name shop" in detail


def test_what_was_split_is_not_suggested(worktree):
    split(worktree)
    assert suggested() == {}


def test_a_merge_after_a_split_leaves_the_other_parts_joined(product, home, shop, worktree):
    pushes(product.transcript(home / "porto").say("Hello."))
    ingest()
    split(worktree)
    merge(worktree, shop)
    assert roots() == [str(shop)]


def test_undoing_a_merge_restores_the_group_that_was_merged(product, shop, worktree):
    merge(shop, product.project("blog"))
    split(shop)
    assert texts(where=shop) == ["We use Redis.", "We use SQLite."]


def test_splitting_what_is_not_joined_is_refused(shop):
    ingest()
    with pytest.raises(UserError, match="not joined"):
        split(shop)


@pytest.mark.parametrize("named", ["shop", "shop-2", "api", "api-2"])
def test_a_split_of_two_repositories_keeps_the_clones_of_each_together(product, home, named):
    for name in ("shop", "shop-2", "api", "api-2"):
        talk_in(product, repository(home / name, f"git@example.com:team/{name.strip('-2')}.git"))
    merge(home / "api", home / "shop")
    split(home / named)
    assert roots() == [str(home / "api"), str(home / "shop")]
    assert len(operate("history.sessions", home / "api-2")["sessions"]) == 2


def test_purging_a_clone_that_was_split_off_spares_the_other(product, home, shop):
    ingest()
    talk_in(product, clone := repository(home / "clone", REMOTE))
    split(clone)
    operate("purge.purge", id=str(clone))
    assert typed() == ["We use Redis."]


def test_a_gone_worktree_of_an_excluded_project_is_not_stored(product, home, shop, monkeypatch):
    ingest()
    monkeypatch.setenv("CLAUDE_MEMORY_CAPTURE_EXCLUDE", str(shop))
    pushes(product.transcript(home / "lisbon").say("We use SQLite."))
    ingest()
    assert typed() == ["We use Redis."]


def test_a_name_is_only_a_suggestion_until_it_is_accepted(product, home, shop):
    talk_in(product, folder := home / "shop-rounding")
    assert suggested() == {str(folder): str(shop)}
    product.run("projects", "merge", "--suggested", "--yes")
    assert roots() == [str(shop)]


def test_a_name_that_two_repositories_have_is_no_suggestion(product, home):
    talk_in(product, repository(home / "a/api"), repository(home / "b/api"), home / "c/api")
    assert suggested() == {}


def test_a_gone_repository_of_the_same_name_with_another_remote_is_no_suggestion(product, home):
    pushes(product.transcript(home / "a/api").say("Hello."))
    talk_in(product, repository(home / "b/api", "git@example.com:other/api.git"))
    assert suggested() == {}


def test_merge_takes_globs_and_names_and_a_dry_run_changes_nothing(product, home, shop):
    before = talk_in(product, home / "wt/a", home / "wt/b", home / "old")
    result = product.json("projects", "merge", f"{home}/wt/*", "old", "shop", "--dry-run")
    assert sorted(result["sources"]) == [str(home / name) for name in ("old", "wt/a", "wt/b")]
    assert roots() == before


def test_talk_inside_a_repository_belongs_to_it_also_after_a_merge_is_undone(product, home):
    shop, blog = repository(home / "code/shop"), repository(home / "code/blog")
    transcript = product.transcript(home / "code").say("Go in.")
    transcript.say("We use SQLite.", cwd=str(shop)).say("We use Redis.", cwd=str(blog))
    ingest()
    merge(shop, blog)
    split(shop)
    assert (texts(where=shop), texts(where=blog)) == (["We use SQLite."], ["We use Redis."])


def test_a_renamed_remote_keeps_the_project_and_its_clones(product, home, shop):
    ingest()
    talk_in(product, repository(home / "clone", REMOTE))
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "commit", "--allow-empty", "-m", "Later")
    git(shop, "remote", "set-url", "origin", "git@example.com:team/store.git")
    assert talk_in(product, shop) == [str(shop)]


def test_a_clone_names_the_project_once_the_first_checkout_is_gone(product, home, shop):
    ingest()
    talk_in(product, clone := repository(home / "clone", REMOTE))
    shutil.rmtree(shop)
    assert talk_in(product, clone) == [str(clone)]


def test_a_reftable_repository_names_no_branch(shop):
    (shop / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    assert branch_at(str(shop)) is None


def test_a_jujutsu_workspace_belongs_to_its_repository(home, shop):
    (shop / ".jj/repo/store").mkdir(parents=True)
    (shop / ".jj/repo/store/git_target").write_text("../../../.git")
    (home / "second/.jj").mkdir(parents=True)
    (home / "second/.jj/repo").write_text("../../shop/.jj/repo")
    assert read_place(str(home / "second")) == read_place(str(shop))


@pytest.mark.parametrize("url", ["work:team/shop.git", "ex:team/shop"])
def test_ssh_aliases_and_short_names_are_written_out(home, url):
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host work\n  HostName example.com\n")
    (home / ".gitconfig").write_text('[url "https://example.com/"]\n\tinsteadOf = ex:\n')
    assert read_place(str(repository(home / "shop", url))).origin == "example.com/team/shop"


@pytest.mark.parametrize(
    ("url", "usual"),
    [
        ("ssh://git@ssh.github.com:443/team/shop.git", "https://github.com/team/shop"),
        ("git@github.com-work:team/shop.git", "https://github.com/team/shop"),
        ("git@ssh.dev.azure.com:v3/org/web/shop", "https://org@dev.azure.com/org/web/_git/shop"),
        ("https://org.visualstudio.com/web/_git/shop", "https://dev.azure.com/org/web/_git/shop"),
    ],
)
def test_a_host_s_other_spelling_is_the_same_remote(url, usual):
    assert normalise_origin(url) == normalise_origin(usual)


def test_joins_and_splits_give_the_same_projects_in_any_order_of_import(home):
    kept, parted = RepoLocation("/elsewhere/lisbon"), RepoLocation("/elsewhere/porto")
    joins, splits, hears = Machine(home), Machine(home), Machine(home)
    joins.hear("We use Redis.")
    for place, text in ((kept, "We use SQLite."), (parted, "We use pnpm.")):
        joins.hear(text, place=place, session_id=place.root)
        clue = ProjectClue(joins.project(place), ClueKind.PUSH, remote_digest(SHOP.origin))
        with joins.unit() as work:
            clues.add(work.db, [clue])
            work.regroup_projects()
    splits.take(joins)
    hears.take(joins)
    hears.hear("We use Docker.", place=parted, session_id="later")
    with splits.unit(NOW + 1) as work:
        work.split_project(next(i for i, r in projects.roots(work.db).items() if r == parted.root))
    exports = set()
    for order in permutations((joins, splits, hears)):
        machine = Machine(home)
        for other in order:
            machine.take(other)
        exports.add(machine.export())
        assert machine.held() == {
            SHOP.root: {"We use Redis.", "We use SQLite."},
            parted.root: {"We use pnpm.", "We use Docker."},
        }
    assert len(exports) == 1
