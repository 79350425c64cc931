import random

import pytest

from claude_memory.projects.grouping import find_holders
from claude_memory.records.clues import ClueKind, ProjectClue, path_digest, remote_digest
from claude_memory.records.projects import Link, Project, RepoLocation

SHOP, FORK, BLOG = (f"example.com/{name}" for name in ("team/shop", "me/shop", "team/blog"))


def checkout(root, origin=None, **shown):
    return RepoLocation(root, f"{root}/.git", origin), shown


def gone(root, **shown):
    return RepoLocation(root), shown


def digest(kind, value):
    if kind == "checkout":
        return path_digest(value)
    return value if kind.startswith("commit") else remote_digest(value)


def joined(folders, links=()):
    """The holder of each folder that has joined another."""
    projects = {id: Project(id, place) for id, (place, _) in enumerate(folders, 1)}
    ids = {project.root: id for id, project in projects.items()}
    clues = [
        ProjectClue(ids[place.root], ClueKind(kind), digest(kind, value))
        for place, shown in folders
        for kind, values in shown.items()
        for value in values.split()
    ]
    asked = [Link(ids[a], ids[b], is_join, at) for at, (a, b, is_join) in enumerate(links)]
    holders = find_holders(projects, clues, asked)
    return {projects[id].root: projects[to].root for id, to in holders.items() if id != to}


MANAGED = "/home/dev/conductor/workspaces/api"
CASES = {
    "a push": ([checkout("/shop", SHOP), gone("/w", push=SHOP)], {"/w": "/shop"}),
    "no checkout on disk": ([gone("/a", push=SHOP), gone("/b", pull_request=SHOP)], {"/b": "/a"}),
    "two remotes in one folder": ([checkout("/shop", SHOP), gone("/w", push=f"{SHOP} {BLOG}")], {}),
    "a renamed remote": ([checkout("/s", FORK, push=SHOP), gone("/w", push=SHOP)], {"/w": "/s"}),
    "a fork with its own checkout": (
        [checkout("/up", SHOP), checkout("/me", FORK), gone("/w", push=FORK, pull_request=SHOP)],
        {"/w": "/me"},
    ),
    "a fork with only its upstream": (
        [checkout("/up", SHOP), gone("/w", push=FORK, pull_request=SHOP)],
        {"/w": "/up"},
    ),
    "a pull request that fits fork and upstream": (
        [
            checkout("/up", SHOP),
            checkout("/me", FORK, pull_request=SHOP),
            gone("/w", pull_request=SHOP),
        ],
        {},
    ),
    "a mirror beside the origin": (
        [checkout("/s", SHOP), checkout("/b", BLOG), gone("/w", push=SHOP, other_push=BLOG)],
        {"/w": "/s"},
    ),
    "a git directory": ([checkout("/shop"), gone("/w", checkout="/shop")], {"/w": "/shop"}),
    "a chain of commits": (
        [
            checkout("/shop", commit_listed="a"),
            gone("/v", commit_made="a b"),
            gone("/w", commit_listed="b"),
        ],
        {"/v": "/shop", "/w": "/shop"},
    ),
    "a template's commit": ([checkout("/a", commit_listed="t"), gone("/w", commit_listed="t")], {}),
    "shared history under two remotes": (
        [checkout("/s", SHOP, commit_made="a b"), gone("/w", push=BLOG, commit_listed="a b")],
        {},
    ),
    "commits of two repositories": (
        [
            checkout("/s", SHOP, commit_made="a"),
            checkout("/b", BLOG, commit_made="b"),
            gone("/w", commit_listed="a b"),
        ],
        {},
    ),
    "a known sibling": (
        [checkout("/s", SHOP), gone(f"{MANAGED}/a", push=SHOP), gone(f"{MANAGED}/b")],
        {f"{MANAGED}/a": "/s", f"{MANAGED}/b": "/s"},
    ),
    "siblings of two repositories": (
        [gone(f"{MANAGED}/a", push=SHOP), gone(f"{MANAGED}/b", push=BLOG), gone(f"{MANAGED}/c")],
        {},
    ),
    "neighbours in a plain folder": ([gone("/code/a", push=SHOP), gone("/code/b")], {}),
    "a subfolder": ([gone("/s", push=SHOP), gone("/s/web/src")], {"/s/web/src": "/s"}),
    "a repository in a home": ([gone("/home/dev", push=SHOP), gone("/home/dev/notes")], {}),
    "a Windows path": (
        [gone("C:\\Code\\Shop"), gone("c:/code/shop")],
        {"c:/code/shop": "C:\\Code\\Shop"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_evidence_gives_the_same_joins_in_any_order(name):
    folders, expected = CASES[name]
    shuffle = random.Random(name).sample
    assert [joined(shuffle(folders, len(folders))) for _ in range(6)] == [expected] * 6


def test_a_split_holds_against_a_path_through_a_third_folder():
    folders = [checkout("/s", SHOP), gone("/v", push=SHOP), gone("/w", push=SHOP)]
    assert joined(folders, [("/v", "/s", False)]) == {"/w": "/s"}


def test_of_two_opposite_merges_the_later_names_the_project():
    links = [("/a", "/b", True), ("/b", "/a", True)]
    assert joined([checkout("/a"), checkout("/b")], links) == {"/b": "/a"}
