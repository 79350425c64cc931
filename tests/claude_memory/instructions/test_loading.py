"""Which files load. tests/real_agents/test_audit.py holds these rules against the real client."""

import json
import os

import pytest

from claude_memory.files.markdown import parse
from claude_memory.instructions.claude_code import LoadResult, Omission
from claude_memory.instructions.loaded import instruction_texts


def texts(folder):
    return [file.document.text for file in LoadResult(str(folder)).files]


def test_files_load_from_the_outside_in(plant, shop):
    plant(
        {
            "~/.claude/CLAUDE.md": "user",
            "~/.claude/rules/a.md": "user rule",
            "~/code/CLAUDE.md": "above",
            "CLAUDE.md": "project",
            ".claude/rules/deep/b.md": "rule",
            ".claude/rules/scoped.md": "---\npaths: src/**\n---\nscoped",
            "CLAUDE.local.md": "local",
            "AGENTS.md": "shadowed",
            "src/CLAUDE.md": "nested",
            "auto/MEMORY.md": "index",
            "auto/topic.md": "topic",
        }
    )
    assert texts(shop) == ["user", "user rule", "above", "project", "rule", "local", "index"]


def test_a_file_loads_once_however_it_is_reached(plant, shop):
    rules = {".claude/rules/a.md": "rule", ".claude/rules/b.md": "->a.md"}
    plant({"CLAUDE.md": "@.claude/rules/a.md", **rules, ".claude/rules/loop": "->."})
    assert texts(shop) == ["@.claude/rules/a.md", "rule"]


def test_imports_stop_after_four_hops_and_at_cycles(plant, shop):
    plant({"CLAUDE.md": "@1.md", **{f"{n}.md": f"@{n + 1}.md @CLAUDE.md" for n in range(1, 7)}})
    loading = LoadResult(str(shop))
    assert len(loading.files) == 5
    assert {skipped.why for skipped in loading.skipped} == {Omission.CYCLE, Omission.TOO_DEEP}


def test_an_import_from_outside_needs_approval(plant, shop):
    plant({"CLAUDE.md": "@~/far.md", "~/far.md": "far"})
    assert "far" not in texts(shop)
    approved = {str(shop): {"hasClaudeMdExternalIncludesApproved": True}}
    plant({"~/.claude.json": {"projects": approved}})
    assert "far" in texts(shop)


@pytest.mark.parametrize("glob", ["**/old.md", "**/rules/*", "**/{new,old}.md", "/**/[mo]l?.md"])
def test_excluded_files_do_not_load(plant, shop, glob):
    settings = {".claude/settings.local.json": {"claudeMdExcludes": [glob]}}
    plant({"CLAUDE.md": "kept", ".claude/rules/old.md": "excluded", **settings})
    assert texts(shop) == ["kept"]


@pytest.mark.parametrize(("line", "kept"), [("- note", 200), ("x" * 999, 25)])
def test_the_index_is_cut_by_lines_or_bytes(plant, shop, line, kept):
    plant({"auto/MEMORY.md": f"{line}\n" * 300})
    assert texts(shop) == ["\n".join([line] * kept)]


def test_a_nested_worktree_has_its_own_shared_files(plant, shop):
    tree = ".claude/worktrees/w"
    plant({"CLAUDE.md": "main", "CLAUDE.local.md": "local", "auto/MEMORY.md": "index"})
    plant({f"{tree}/.git": f"gitdir: {shop}/.git/worktrees/w\n", f"{tree}/CLAUDE.md": "own"})
    plant({".git/worktrees/w/HEAD": "ref: refs/heads/w\n", ".git/worktrees/w/commondir": "../..\n"})
    assert texts(shop / tree) == ["local", "own", "index"]


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("claude_code", ["claude"]),
        ("claude_code_plugin", ["claude"]),
        ("codex", ["agents"]),
        ("gemini", ["gemini"]),
        ("cursor", ["agents", "cursor"]),
        (None, ["claude", "agents", "gemini", "cursor"]),
    ],
)
def test_each_agent_loads_its_own_files(plant, shop, agent, expected):
    plant({"CLAUDE.md": "claude", "AGENTS.md": "agents", "GEMINI.md": "gemini", "src/a.py": ""})
    plant({".cursor/rules/claude_memory.generated.mdc": "cursor"})
    assert instruction_texts(str(shop / "src"), agent) == expected


def test_an_unreadable_instruction_file_is_skipped(plant, shop):
    plant({".claude/settings.json": "{broken", "CLAUDE.local.md": "->CLAUDE.local.md"})
    plant({".claude/CLAUDE.md": "kept @~a\0b.md", "GEMINI.md/file": ""})
    os.mkfifo(shop / "CLAUDE.md")
    os.mkfifo(shop / "AGENTS.md")
    assert instruction_texts(str(shop)) == ["kept @~a\ufffdb.md"]


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("See @a.md#part and **@b.md** or @two\\ words.md", ["a.md", "b.md", "two words.md"]),
        ("`@a.md` me@b.md \\@c.md <!-- @d.md --> (@e.md)", []),
        ("```\n@a.md\n```\n\n    @b.md\n\n<!--\n@c.md\n-->\n@d.md", ["d.md"]),
        ("- item\n\n    @a.md", ["a.md"]),
    ],
)
def test_imports_are_read_from_prose_alone(text, targets):
    assert [found.target for found in parse(text).imports()] == targets


@pytest.mark.parametrize(
    "value",
    [' "src/**", *.{ts,tsx}', " [src/**, '*.{ts,tsx}']", '\n  - src/** # x\n  - "*.{ts,tsx}"'],
)
def test_a_rules_paths_are_read_in_each_spelling(value):
    document = parse(f"---\npaths:{value}\nname: x\n---\n<!-- hidden -->\nBody <!-- stays -->\n")
    assert document.paths == ("src/**", "*.{ts,tsx}")
    assert document.text == "Body <!-- stays -->"


@pytest.mark.parametrize(
    ("choice", "files", "loaded"),
    [
        ("claude-md-and-agents-md", ["CLAUDE.md", "AGENTS.md"], ["CLAUDE.md", "AGENTS.md"]),
        ("claude-md", ["AGENTS.md"], []),
        ("managed-only", ["~/.claude/CLAUDE.md", "CLAUDE.md"], []),
        (["unknown"], ["CLAUDE.md", "AGENTS.md"], ["CLAUDE.md"]),
    ],
)
def test_a_setting_chooses_the_instruction_files(plant, shop, choice, files, loaded):
    settings = {"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": choice}}}}
    plant({"~/.claude/settings.json": json.dumps(settings), **{name: name for name in files}})
    assert texts(shop) == loaded
