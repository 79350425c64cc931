"""The audit's list of files against what the real Claude Code sends to the model."""

import json
import re

import pytest

from claude_memory.instructions.claude_code import TEXT_SUFFIXES
from claude_memory.instructions.claude_settings import slug_of
from tests.support.tricky_text import HOSTILE_TEXTS

pytestmark = pytest.mark.clients

SHOP = "code/shop"
RULES = f"{SHOP}/.claude/rules"
SUFFIXES = [*sorted(TEXT_SUFFIXES), ".MD", ".pdf", ".svg", ".mdc"]
COMMIT = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start"
BOTH_FILES = dict.fromkeys((f"{SHOP}/CLAUDE.md", f"{SHOP}/AGENTS.md", "code/AGENTS.md"), "")


def choosing(files, plugin="agents-md@builtin"):
    return {"pluginConfigs": {plugin: {"options": {"instructionFiles": files}}}}


# Each file is given a mark of its own. Text after "->" makes a link.
TREES = {
    "levels": {
        ".claude/CLAUDE.md": "@~/notes/mine.md",
        ".claude/rules/style.md": "",
        ".claude/rules/scoped.md": "---\npaths: src/**\n---\n",
        "notes/mine.md": "",
        "CLAUDE.md": "@notes/above.md",
        "notes/above.md": "",
        "code/.claude/rules/all.md": "",
        f"{SHOP}/CLAUDE.md": "",
        f"{SHOP}/CLAUDE.local.md": "",
        f"{SHOP}/AGENTS.md": "",
        f"{SHOP}/.claude/CLAUDE.md": "",
        f"{SHOP}/src/CLAUDE.md": "",
        f"{SHOP}/.claude/settings.local.json": {"claudeMdExcludes": ["**/{old,older}/*.md"]},
        f"{RULES}/deep/er.md": "",
        f"{RULES}/old/gone.md": "",
        f"{RULES}/notes.txt": "",
        f"{RULES}/python.md": '---\npaths:\n  - "**/*.py"\n---\n@../../scoped_import.md',
        f"{RULES}/everything.md": '---\npaths: ["**"]\n---\n',
        f"{RULES}/again.md": "->../../CLAUDE.md",
        f"{RULES}/away.md": "->../../../../notes/away.md",
        f"{SHOP}/scoped_import.md": "",
        "notes/away.md": "",
        ".claude/projects/SLUG/memory/MEMORY.md": "@topic.md",
        ".claude/projects/SLUG/memory/topic.md": "",
    },
    "imports": {
        f"{SHOP}/CLAUDE.md": (
            "@1.md and @./plain.txt, `@span.md` mail@word.md @part.md#top @two\\ words.md\n"
            "**@bold.md** (@round.md) [@link.md](x) @picture.png @bare @missing.md @../out.md\n\n"
            "```\n@fenced.md\n```\n\n<!-- @comment.md -->\n\n    @indented.md\n\n"
            "- item\n\n    @listed.md\n\n> @quoted.md\n\nSee @stop.md.\n\n@scoped.md"
        ),
        **{f"{SHOP}/{n}.md": f"@{n + 1}.md @CLAUDE.md" for n in range(1, 7)},
        **{f"{SHOP}/{name}.md": "" for name in ("span", "word", "part", "bold", "round", "link")},
        **{f"{SHOP}/{name}.md": "" for name in ("fenced", "comment", "indented", "listed")},
        **{f"{SHOP}/{name}": "" for name in ("plain.txt", "two words.md", "picture.png", "bare")},
        **{f"{SHOP}/{name}": "" for name in ("quoted.md", "stop.md")},
        f"{SHOP}/scoped.md": "---\npaths: src/**\n---\n",
        "code/out.md": "",
    },
    "kinds of file": {
        f"{SHOP}/CLAUDE.md": " ".join(f"@file{suffix}" for suffix in SUFFIXES),
        **{f"{SHOP}/file{suffix}": "" for suffix in SUFFIXES},
    },
    "agents alone": {
        ".claude/CLAUDE.md": "",
        ".claude/AGENTS.md": "",
        "code/AGENTS.md": "",
        f"{SHOP}/AGENTS.md": "@more.md",
        f"{SHOP}/.claude/AGENTS.md": "",
        f"{SHOP}/more.md": "",
        f"{RULES}/rule.md": "",
    },
    "agents beside a local file": {f"{SHOP}/AGENTS.md": "", f"{SHOP}/CLAUDE.local.md": ""},
    "agents below a CLAUDE.md": {f"{SHOP}/AGENTS.md": "", "code/CLAUDE.md": ""},
    "setting for both": {
        **BOTH_FILES,
        ".claude/settings.json": choosing("claude-md-and-agents-md"),
    },
    "setting in a repository": {
        **BOTH_FILES,
        f"{SHOP}/.claude/settings.json": choosing("claude-md-and-agents-md"),
    },
    "setting against agents": {
        f"{SHOP}/AGENTS.md": "",
        f"{RULES}/rule.md": "",
        ".claude/settings.json": choosing("claude-md", "cc-plugin-agents-md@builtin"),
    },
    "setting for managed files": {
        **BOTH_FILES,
        ".claude/CLAUDE.md": "",
        f"{RULES}/rule.md": "",
        ".claude/projects/SLUG/memory/MEMORY.md": "",
        ".claude/settings.json": choosing("managed-only"),
    },
    "subfolder": {
        f"{SHOP}/CLAUDE.md": "@docs/a.md @src/b.md",
        f"{SHOP}/docs/a.md": "",
        f"{SHOP}/src/b.md": "",
        f"{SHOP}/src/CLAUDE.md": "",
        f"{RULES}/rule.md": "",
        f"{RULES}/linked.md": "->../../docs/linked.md",
        f"{SHOP}/docs/linked.md": "",
        f"{SHOP}/.claude/settings.local.json": {"claudeMdExcludes": ["**/excluded.md"]},
        f"{RULES}/excluded.md": "",
        ".claude/projects/SLUG/memory/MEMORY.md": "",
    },
    "worktree": {
        f"{SHOP}/CLAUDE.md": "",
        f"{SHOP}/CLAUDE.local.md": "",
        f"{SHOP}/.gitignore": "CLAUDE.local.md\nuntracked.md\n",
        f"{RULES}/rule.md": "",
        f"{RULES}/untracked.md": "",
        ".claude/projects/SLUG/memory/MEMORY.md": "",
    },
}
STARTS = {"subfolder": "src", "worktree": ".claude/worktrees/w"}


def plant(rig, tree):
    for name, content in tree.items():
        path = rig.home / name.replace("SLUG", slug_of(str(rig.project)))
        if isinstance(content, dict):
            rig.write(path, content)
        elif content.startswith("->"):
            path.symlink_to(content[2:])
        else:
            rig.write(path, f"{content}\n\nMARK<{name}>\n")


def marks_in(text):
    return sorted(re.findall(r"MARK<(.*?)>", text))


@pytest.mark.parametrize("name", TREES)
def test_the_audit_lists_what_the_model_is_sent(rig, name):
    plant(rig, TREES[name])
    if name == "worktree":
        rig.run("sh", "-c", f"{COMMIT} && git worktree add {STARTS[name]}")
    folder = rig.project / STARTS.get(name, "")

    rig.run("claude", "-p", "Ping", cwd=folder)
    listed = json.loads(rig.run("claude-memory", "audit", "--json", cwd=folder))["files"]

    sent = marks_in(rig.model.turns("Ping")[-1].text)
    assert sent
    assert marks_in("".join((rig.home / file["path"]).read_text() for file in listed)) == sent


def test_a_published_fact_imports_nothing_and_leaves_agents_md_on(rig):
    plant(rig, {f"{SHOP}/AGENTS.md": "", f"{SHOP}/secret.md": ""})
    for text in HOSTILE_TEXTS:
        rig.run("claude-memory", "remember", "--", text)
    rig.run("claude-memory", "publish", "--mode", "local")

    rig.run("claude", "-p", "Ping")

    sent = rig.model.turns("Ping")[-1].text
    assert sent.count("secret.md") >= len(HOSTILE_TEXTS)
    assert marks_in(sent) == [f"{SHOP}/AGENTS.md"]
