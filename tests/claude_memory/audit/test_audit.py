import json
import os
import subprocess
from pathlib import Path

import pytest

from claude_memory.audit.filter import without_duplicates
from claude_memory.errors import UserError
from claude_memory.instructions.claude_settings import slug_of
from tests.support.in_process import ingest, operate
from tests.support.transcript import Transcript

RULE = "Run the whole test suite before you push to the main branch."
OTHER = "Prices are stored as integer cents, and shown with two decimals."
NOTE = f"The staging deploy fails unless the cache is cleared first. {OTHER}"
INDENT = "# Rules\n\n- Indent YAML files with {} spaces and end them with a newline.\n"
CLEAN = {
    "~/.claude/CLAUDE.md": "# Rules\n\n- Be brief, and search the docs first.\n- Ask @alice.\n",
    "CLAUDE.md": f"{INDENT.format(2)}@docs/a.md\n",
    "docs/a.md": "# Rules\n\nInstall @types/node, and mark slow tests with @pytest.mark.slow.\n",
    ".claude/rules/b.md": INDENT.format(4),
    "auto/MEMORY.md": f"- [Deploys](deploys.md): {OTHER}\n",
    "auto/deploys.md": NOTE,
    "auto/people.md": "The designer reviews each change to the checkout page.",
}


@pytest.fixture
def audit(shop):
    return lambda: operate("audit.report", shop)


@pytest.fixture
def fix(shop):
    return lambda: operate("audit.fix", shop, digest=operate("audit.plan", shop)["digest"])


def found(report):
    return [(f["kind"], os.path.basename(f["path"]), f["line"]) for f in report["findings"]]


def say(home, folder, *turns):
    folder.mkdir(parents=True, exist_ok=True)
    transcript = Transcript(home, folder)
    for turn in turns:
        transcript.say(turn)
    ingest(transcript.path)


def test_a_clean_tree_has_no_findings(home, shop, plant, audit):
    plant(CLEAN)
    for name in ("shop", "docs", "search", "shop-docs"):
        say(home, home / "code" / name, "We use PostgreSQL.")
    plant({f"~/.claude/projects/{slug_of(str(shop))}-docs/memory/MEMORY.md": "Another project's."})
    report = audit()
    assert report["findings"] == []
    assert report["wasted_tokens"] == 0
    assert [f["scope"] for f in report["files"]] == ["user", *["project"] * 3, "auto-memory"]
    assert report["tokens"] == sum(file["tokens"] for file in report["files"])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"CLAUDE.md": RULE, ".claude/rules/a.md": RULE}, ("identical_file", "a.md", 1)),
        (
            {"CLAUDE.md": f"- {RULE}\n- One.", "CLAUDE.local.md": f"# Mine\n\nTwo.\n* {RULE}"},
            ("repeated_passage", "CLAUDE.local.md", 4),
        ),
        (
            {
                "CLAUDE.md": f"{RULE} {OTHER}",
                "CLAUDE.local.md": f"Two.\n\n{RULE}".replace(" to", "\nto"),
            },
            ("repeated_passage", "CLAUDE.local.md", 3),
        ),
        (
            {
                "CLAUDE.md": RULE,
                "CLAUDE.local.md": f"I am often away on Fridays, so write it down. {RULE}",
            },
            ("repeated_passage", "CLAUDE.local.md", 1),
        ),
        (
            {
                "CLAUDE.md": RULE,
                "CLAUDE.local.md": RULE.replace("whole", "full").replace("you push", "pushing"),
            },
            ("similar_passage", "CLAUDE.local.md", 1),
        ),
        (
            {"auto/MEMORY.md": f"# Index\n{NOTE}", "auto/a.md": NOTE},
            ("index_repeats", "MEMORY.md", 2),
        ),
        (
            {"auto/MEMORY.md": f"- One.\n- {RULE}", "CLAUDE.md": RULE},
            ("index_repeats", "MEMORY.md", 2),
        ),
        ({"auto/MEMORY.md": "- note\n" * 210}, ("index_too_long", "MEMORY.md", 201)),
        (
            {"auto/a.md": NOTE, "auto/b.md": NOTE.replace("fails", "breaks")},
            ("similar_notes", "b.md", 1),
        ),
        ({"CLAUDE.md": "One.\nSee @docs/gone.md."}, ("broken_import", "CLAUDE.md", 2)),
        ({"CLAUDE.md": "@a.md", "a.md": "One.\n@CLAUDE.md"}, ("import_cycle", "a.md", 2)),
        (
            {"CLAUDE.md": "@1.md", **{f"{n}.md": f"@{n + 1}.md" for n in range(1, 6)}},
            ("import_too_deep", "4.md", 1),
        ),
        ({".claude/rules/a.md": "->nowhere.md"}, ("unreadable", "a.md", 1)),
        ({"CLAUDE.md/file": ""}, ("unreadable", "CLAUDE.md", 1)),
    ],
)
def test_each_planted_fault_is_found(plant, audit, files, expected):
    plant(files)
    report = audit()
    assert found(report) == [expected]
    assert report["findings"][0]["fix"]
    assert report["wasted_tokens"] <= report["tokens"]


def test_a_file_that_is_reached_twice_is_a_note_and_no_waste(plant, audit):
    plant({"CLAUDE.md": "@.claude/rules/a.md", ".claude/rules/a.md": RULE})
    report = audit()
    assert report["findings"] == []
    assert report["wasted_tokens"] == 0
    assert "older clients" in report["notes"][0]["note"]


def test_scoped_rules_and_nested_files_are_listed_apart(plant, audit):
    plant({".claude/rules/a.md": f"---\npaths: src/**\n---\n{RULE}", "src/CLAUDE.md": RULE})
    plant({"node_modules/x/CLAUDE.md": RULE, "~/policy/CLAUDE.md": OTHER})
    report = audit()
    assert [file["scope"] for file in report["files"]] == ["managed"]
    reasons = [file["reason"] for file in report["on_demand"]]
    assert reasons == ["a rule for src/**", "when a file in its folder is read"]


@pytest.mark.parametrize("ending", ["-src", "--claude-worktrees-fix"])
def test_memory_in_a_second_folder_is_found(shop, plant, audit, ending):
    stranded = f"~/.claude/projects/{slug_of(str(shop))}{ending}/memory/b.md"
    plant({"src/a.py": "", "auto/a.md": NOTE, stranded: NOTE})
    assert found(audit()) == [("split_memory", "b.md", 1), ("similar_notes", "b.md", 1)]


@pytest.mark.parametrize(
    ("name", "text", "is_found"),
    [
        ("ledger-sync", "- Deploy ledger-sync with make ship.", True),
        ("billing", "- In billing, amounts are cents.", True),
        ("billing", "- The billing service uses Stripe.", True),
        ("api", "- Logs are in ~/code/api/logs.", True),
        ("api", "- The api repo pins Node 20.", True),
        ("billing", "- Ask before you touch billing code.", False),
        ("api", "- Document each API you add.", False),
        ("django", "- Prefer Django for new sites.", False),
    ],
)
def test_a_global_line_about_one_project_is_found(home, plant, audit, name, text, is_found):
    say(home, home / "code" / name, "Hello")
    plant({"~/.claude/CLAUDE.md": f"- Be brief.\n{text}"})
    assert found(audit()) == [("one_project_only", "CLAUDE.md", 2)] * is_found


MOVED = ("We use MySQL.", "We switched from MySQL to PostgreSQL.")
REVERSED = (
    "Always squash commits before merging.",
    "From now on, never squash commits before merging.",
)


@pytest.mark.parametrize(
    ("turns", "line", "is_found"),
    [
        (MOVED, "- Database: MySQL 8", True),
        (MOVED[1:], "The database is mysql.", True),
        (["We use PostgreSQL."], "We use MySQL.", True),
        (MOVED, "We moved from MySQL last year.", False),
        (MOVED, "Do not use MySQL.", False),
        (MOVED, "PostgreSQL replaces MySQL.", False),
        (MOVED[:1], "We use MySQL.", False),
        (["We use PostgreSQL 15.", "We upgraded to PostgreSQL 16."], "DB: Postgres 15", True),
        (["We use PostgreSQL 15.", "We upgraded to PostgreSQL 16."], "DB: Postgres", False),
        (REVERSED, "- Squash commits before merging.", True),
        (REVERSED, "- Do not squash commits before merging.", False),
    ],
)
def test_a_superseded_line_is_found(home, shop, plant, audit, turns, line, is_found):
    say(home, shop, *turns)
    plant({"CLAUDE.md": f"# Shop\n{line}", "~/.claude/CLAUDE.md": "I know MySQL well."})
    assert found(audit()) == [("superseded", "CLAUDE.md", 2)] * is_found


@pytest.mark.parametrize(
    ("encoding", "newline", "bullet"),
    [
        ("utf-8", "\n", "-"),
        ("utf-8-sig", "\r\n", "*"),
        ("utf-16", "\r\n", "•"),
        ("cp1252", "\r", "+"),
    ],
)
def test_a_fix_removes_the_repeat_and_keeps_every_other_byte(
    shop, plant, audit, fix, encoding, newline, bullet
):
    def saved(*lines):
        return newline.join(lines).encode(encoding)

    before = saved("# Café", "", "Mine.", "", "## Git", f"{bullet} {RULE}", "", "## End", "Bye.")
    plant({"CLAUDE.md": f"## Git\n\n- {RULE}\n\n{OTHER}", "CLAUDE.local.md": before})
    assert found(audit()) == [("repeated_passage", "CLAUDE.local.md", 5)]
    assert (shop / "CLAUDE.local.md").read_bytes() == before

    backup = Path(fix()["backup"], *shop.parts[1:], "CLAUDE.local.md")

    assert (shop / "CLAUDE.local.md").read_bytes() == saved(
        "# Café", "", "Mine.", "", "## End", "Bye."
    )
    assert backup.read_bytes() == before
    assert audit()["findings"] == []


@pytest.mark.parametrize(
    ("kept", "gone"),
    [
        ("CLAUDE.md", "CLAUDE.local.md"),
        ("CLAUDE.md", ".claude/rules/a.md"),
        ("CLAUDE.md", "auto/MEMORY.md"),
        ("~/.claude/CLAUDE.md", "CLAUDE.local.md"),
        ("~/.claude/CLAUDE.md", "~/.claude/rules/a.md"),
    ],
)
def test_a_fix_keeps_the_copy_with_the_wider_audience(shop, plant, audit, fix, kept, gone):
    subprocess.run(["git", "init", "--quiet"], cwd=shop, check=True)
    plant({kept: RULE, gone: RULE})
    fix()
    assert [os.path.basename(file["path"]) for file in audit()["files"]] == ["CLAUDE.md"]


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": RULE, "~/.claude/CLAUDE.md": RULE},
        {"CLAUDE.md": RULE, "~/code/CLAUDE.md": RULE},
        {"CLAUDE.md": RULE, "~/code/CLAUDE.local.md": RULE},
        {"~/.claude/CLAUDE.md": RULE, "CLAUDE.local.md": "@README.md", "README.md": RULE},
        {"CLAUDE.md": RULE, "CLAUDE.local.md": RULE.upper()},
        {"CLAUDE.md": RULE, "CLAUDE.local.md": f"On release days:\n- {RULE}"},
        {"CLAUDE.md": f"## Do\n- {RULE}", "CLAUDE.local.md": f"## Never\n- {RULE}"},
        {"CLAUDE.md": f"- {RULE}", "CLAUDE.local.md": f"- {RULE}\n  - Except for docs."},
        {
            "CLAUDE.md": f"{RULE} @a.md",
            ".claude/CLAUDE.md": f"{RULE} @a.md",
            "a.md": "A",
            ".claude/a.md": "B",
        },
    ],
)
def test_a_fix_leaves_what_somebody_would_miss(plant, audit, fix, files):
    plant(files)
    assert audit()["findings"]
    assert fix()["fixed"] == []


def test_an_ignored_rule_is_personal_and_a_snapshot_stands_in_for_nothing(shop, plant, audit, fix):
    subprocess.run(["git", "init", "--quiet"], cwd=shop, check=True)
    operate("corrections.remember", shop, text=OTHER)
    operate("publish.publish", shop)
    plant(
        {".gitignore": "a.md", ".claude/rules/a.md": RULE, ".claude/rules/z.md": f"{RULE}\n{OTHER}"}
    )
    assert fix()["fixed"] == [str(shop / ".claude/rules/a.md")]
    assert [name for _, name, _ in found(audit())] == ["claude_memory.generated.md"]


def test_no_shared_file_is_fixed_while_git_cannot_say_which_are(shop, plant, audit, fix):
    subprocess.run(["git", "init", "--quiet"], cwd=shop, check=True)
    plant({".gitignore": "a.md", ".claude/rules/a.md": RULE, ".claude/rules/z.md": RULE})
    (shop / ".git/index").write_text("damaged")
    assert fix()["fixed"] == []
    assert "git check-ignore failed" in audit()["notes"][0]["note"]


def test_a_committed_file_never_goes_in_favour_of_an_untracked_one(shop, plant, fix):
    plant({"CLAUDE.md": RULE, ".claude/rules/team.md": RULE})
    for command in (["init", "--quiet"], ["add", ".claude"]):
        subprocess.run(["git", *command], cwd=shop, check=True)
    assert fix()["fixed"] == [str(shop / "CLAUDE.md")]


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": f"## Frontend\n{RULE}", ".claude/rules/b.md": f"## Backend\n{RULE}\n{OTHER}"},
        {".claude/rules/a.md": RULE, "CLAUDE.local.md": RULE, "AGENTS.md": OTHER},
    ],
    ids=["another part", "AGENTS.md would load"],
)
def test_a_fix_never_changes_what_the_agent_is_told(plant, fix, files):
    plant(files)
    assert fix()["fixed"] == []


def test_a_fix_is_refused_if_a_file_changed_after_the_diff(shop, plant):
    plant({"CLAUDE.md": RULE, "CLAUDE.local.md": RULE})
    digest = operate("audit.plan", shop)["digest"]
    plant({"CLAUDE.local.md": f"{RULE}\nNew."})
    with pytest.raises(UserError, match="changed"):
        operate("audit.fix", shop, digest=digest)


def test_the_command_asks_before_fixing_and_fails_over_the_limit(product, shop, plant):
    plant({"CLAUDE.md": RULE, "CLAUDE.local.md": RULE})
    over = product.attempt("audit", "--max-tokens", 20)
    assert over.returncode == 1
    assert "30 tokens now, 15 after" in over.stdout
    declined = product.attempt("audit", "--fix", stdin="n\n")
    assert f"-{RULE}" in declined.stdout
    assert (shop / "CLAUDE.local.md").exists()
    product.run("audit", "--fix", "--max-tokens", 20, stdin="y\n")
    assert not (shop / "CLAUDE.local.md").exists()


def test_the_filter_drops_the_same_file_and_the_same_text(product, plant):
    plant({"a.md": f"{RULE}\n", "b.md": f"{RULE}\r\n".encode("utf-16"), "c.md": "->a.md"})
    kept = ["a.md", "missing.md", "lost.md", {"path": "d.md", "content": OTHER, "scope": "user"}]
    dropped = ["b.md", "c.md", "./missing.md", {"path": "e.md", "content": RULE}]
    assert json.loads(product.run("audit", "--filter", stdin=json.dumps(kept + dropped))) == kept


@pytest.mark.parametrize(
    ("listing", "cause"),
    [(b"", "not JSON"), (b"{}", "list"), (b'["a", 3]', "entry 2"), (rb'["\ud83d"]', "entry 1")],
)
def test_the_filter_names_what_is_wrong_with_its_input(listing, cause):
    with pytest.raises(UserError, match=cause):
        without_duplicates(listing)
