import pytest

from claude_memory.records.clues import Clue, ClueKind, commit_digest, path_digest, remote_digest
from claude_memory.records.transcripts import Arguments
from claude_memory.watchers.repository_clues import clues_in, expected_output

HERE = "/home/dev/wt/lisbon"
SHOP = remote_digest("git@example.com:team/shop.git")
PUSHED = "To example.com:team/shop.git\n   1a2b3c4..5d6e7f8  fix -> fix"
OPENED = "https://example.com/team/shop/pull/7"
COMMIT = commit_digest("1a2b3c4", "Round the totals")
MAIN = path_digest("/home/dev/code/shop")


def clues(command, output, cwd=HERE, workdirs=()):
    return clues_in(output, expected_output(Arguments(workdirs, texts=(command,)), cwd, HERE))


@pytest.mark.parametrize(
    ("command", "output", "kind", "digest"),
    [
        ("git push", PUSHED, ClueKind.PUSH, SHOP),
        ("git push -u origin fix 2>&1 | tail -3", PUSHED, ClueKind.PUSH, SHOP),
        (f"cd {HERE} && timeout 60 git push", PUSHED, ClueKind.PUSH, SHOP),
        ("git -C ~/wt/lisbon -c a=b push", PUSHED, ClueKind.PUSH, SHOP),
        ('cd "$(git rev-parse --show-toplevel)" && git push', PUSHED, ClueKind.PUSH, SHOP),
        ("git push", "To https://me:hunter2@example.com/team/shop.git", ClueKind.PUSH, SHOP),
        ("git push mirror main", PUSHED, ClueKind.OTHER_PUSH, SHOP),
        ("git remote -v", "origin\tgit@example.com:team/shop.git (push)", ClueKind.ORIGIN, SHOP),
        ("git remote get-url origin", "git@example.com:team/shop.git", ClueKind.ORIGIN, SHOP),
        ("gh pr create --fill", OPENED, ClueKind.PULL_REQUEST, SHOP),
        (
            "gh pr create --body \"$(cat <<'EOF'\ncd /tmp && git push\nEOF\n)\"",
            OPENED,
            ClueKind.PULL_REQUEST,
            SHOP,
        ),
        ("gh pr create -b 'https://example.com/a/b/issues/1'", OPENED, ClueKind.PULL_REQUEST, SHOP),
        (
            "glab mr create",
            "!3 Round\n https://example.com/team/shop/-/merge_requests/3",
            ClueKind.PULL_REQUEST,
            SHOP,
        ),
        ("git commit -m x", "[fix 1a2b3c4d] Round the totals", ClueKind.COMMIT_MADE, COMMIT),
        ("git log --oneline", "1a2b3c4 (HEAD) Round the totals", ClueKind.COMMIT_LISTED, COMMIT),
        (
            "git log -1",
            f"commit 1a2b3c4{'0' * 33}\nAuthor: Dev\n\n    Round the totals",
            ClueKind.COMMIT_LISTED,
            COMMIT,
        ),
        (
            "git add .",
            "fatal: Unable to create '/home/dev/code/shop/.git/worktrees/x/index.lock': exists",
            ClueKind.CHECKOUT,
            MAIN,
        ),
        (
            "git checkout main",
            "fatal: 'main' is already used by worktree at '/home/dev/code/shop'",
            ClueKind.CHECKOUT,
            MAIN,
        ),
        ("git worktree list", "/home/dev/code/shop  1a2b3c4 [main]", ClueKind.CHECKOUT, MAIN),
    ],
)
def test_a_command_in_the_folder_shows_its_repository(command, output, kind, digest):
    assert clues(command, output) == (Clue(kind, digest),)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git fetch git@example.com:team/shop.git", "From example.com:team/shop"),
        ("cat push.log", PUSHED),
        ("grep -A2 'git push' notes.md", PUSHED),
        ("git -C ../shop push", PUSHED),
        ("cd ../shop && git push", PUSHED),
        ("(cd vendor/shop; git push)", PUSHED),
        ("cd $OTHER && git push", PUSHED),
        ("git push && git -C ../shop push", PUSHED),
        ("GIT_DIR=/srv/shop.git git push", PUSHED),
        ("ssh build 'git push'", PUSHED),
        ("git subtree push --prefix shop origin main", PUSHED),
        ("gh pr view 7", OPENED),
        ("gh pr create --repo team/shop", OPENED),
        ("git remote -v", "upstream\tgit@example.com:team/shop.git (push)"),
        ("git log --oneline upstream/main", "1a2b3c4 Round the totals"),
        ("git log --oneline FETCH_HEAD", "1a2b3c4 Round the totals"),
        ("git commit -m x", "[main (root-commit) 1a2b3c4] Initial commit"),
    ],
)
def test_output_that_may_be_about_another_repository_gives_no_clue(command, output):
    assert clues(command, output) == ()


def test_a_push_after_the_session_has_moved_gives_no_clue():
    assert clues("git push", PUSHED, cwd=f"{HERE}/vendor/shop") == ()


def test_a_push_with_another_working_folder_gives_no_clue():
    assert clues("git push", PUSHED, workdirs=("/home/dev/code/shop",)) == ()
