"""Finding sources and their files, and the `[[sources]]` tables."""

import os
import re
import shutil
from pathlib import Path

import pytest

from claude_memory.settings import load_settings
from claude_memory.watchers.builtin import FORMATS, built_in_sources
from claude_memory.watchers.catalog import configured_sources, recognise
from claude_memory.watchers.trace import trace
from tests.support.transcript import Transcript
from tests.watchers.support import SAMPLES, Memory, lines_of, source_named, write

MAPPED = 'name = "bot"\nglob = "~/logs/**/*.jsonl"\nrole = "who"\ntext = "body.text"\n'


def configure(home, *tables):
    write(home / "memory/config.toml", "".join(f"[[sources]]\n{t}\n" for t in tables).encode())
    return configured_sources(load_settings())


def said(text, who="user", **fields):
    return {"who": who, "body": {"text": text}, **fields}


def test_the_clients_variables_are_honoured(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/a")
    monkeypatch.setenv("CODEX_HOME", "/b")
    assert [str(source.root) for source in built_in_sources()[:2]] == ["/a/projects", "/b"]


def test_a_scan_passes_over_what_is_no_transcript(home):
    source = source_named("codex")
    folder = source.root / "sessions"
    wanted = [write(folder / name, b"") for name in ("a/b.jsonl", os.fsdecode(b"\xff.jsonl"))]
    write(home / "elsewhere/c.jsonl", b"")
    write(source.root / "history.jsonl", b"")
    write(source.root / "worktrees/d.jsonl", b"")
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "folder.jsonl").mkdir()
    links = {
        "a/up": folder,
        "self.jsonl": "self.jsonl",
        "gone.jsonl": "x",
        "out": home / "elsewhere",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (home / "elsewhere/loop").symlink_to(home / "elsewhere")
    problems = []
    found = sorted(path for path, _ in source.scan(problems))
    assert found == sorted(map(str, [*wanted, folder / "out/c.jsonl"]))
    assert problems == []


@pytest.mark.skipif(os.getuid() == 0, reason="root reads every folder")
def test_an_unreadable_folder_is_reported_and_the_rest_is_found():
    source, problems = source_named("claude_code"), []
    readable = write(source.root / "a/s.jsonl", b"")
    (source.root / "b").mkdir(mode=0)
    assert [path for path, _ in source.scan(problems)] == [str(readable)]
    assert problems == [f"{source.root}/b: Permission denied"]


@pytest.mark.parametrize(
    "data",
    [
        (SAMPLES / "claude_code/history.jsonl").read_bytes(),
        (SAMPLES / "codex/history.jsonl").read_bytes(),
        (SAMPLES / "codex/session_index.jsonl").read_bytes(),
        (logs := (SAMPLES / "gemini/tmp/shop-api/logs.json").read_bytes()),
        logs.replace(b"\n", b""),
        lines_of({"type": "message", "id": "a", "session_id": "s", "role": "user", "text": "hi"}),
        bytes(range(256)),
        b"",
    ],
    ids=range(8),
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.jsonl.zst"])
def test_other_files_are_not_recognised(home, name, data):
    assert recognise(str(write(home / name, data)), built_in_sources()) is None


def test_a_transcript_with_a_damaged_start_is_recognised(home):
    data = b'\0\0{"cut\n{"type":"novel"}\n' + Transcript(home, home).record("user", "hi")
    assert recognise(str(write(home / "a.txt", data)), built_in_sources()).name == "claude_code"


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        (MAPPED.replace("role", "rol"), "'rol' is not a key: did you mean role?"),
        (MAPPED.replace('text = "body.text"', ""), "text is missing"),
        (MAPPED.replace("body.text", "body..text"), "text must be keys joined by dots"),
        (MAPPED.replace("~/", ""), "glob must start with / or ~"),
        (MAPPED.replace("**", "[z-a]"), "glob is not a valid pattern"),
        (MAPPED.replace("/logs/**/*.jsonl", ""), "glob names a folder"),
        (MAPPED.replace("bot", "codex"), "name is taken"),
        (MAPPED.replace("bot", "a b"), "name must be"),
        (MAPPED + "time = 3", "time must be a string"),
        (MAPPED + 'skip = "debug"', "skip must be a table"),
        (MAPPED + 'user = ["assistant"]', "user and assistant both hold"),
        (MAPPED + 'paths = { "/a" = "b" }', "paths.'/a' must start with"),
        (MAPPED + 'format = "codex"', "role cannot go with format"),
        ('name = "x"\nformat = "claude"\nroot = "/x"', "format must be one of claude_code, "),
        ('name = "x"\nformat = "codex"', "root is missing"),
    ],
)
def test_a_wrong_table_is_named_and_stops_no_other(home, table, complaint):
    sources, [problem] = configure(home, table, MAPPED.replace("bot", "good"))
    assert problem.startswith(f"{home}/memory/config.toml: [[sources]] 1 (")
    assert f"): {complaint}" in problem
    assert [source.name for source in sources] == [*FORMATS, "good"]


def test_a_mapped_log_is_read_as_its_table_says(home):
    extra = 'session = "s"\nfolder = "dirs.0"\nassistant = "Bot"\nproject = "/else"\n'
    [*_, source], _ = configure(home, MAPPED + extra + "skip = { meta.hidden = true }")
    records = [
        said("one", s=1, dirs=["/a"]),
        said("two", s=2),
        said([{"type": "text", "text": "three"}], "BOT", s=1),
        said("four", meta={"hidden": True}),
        said("five", "system"),
        said(None),
    ]
    path = write(home / "logs/x/a.jsonl", lines_of(*records) + b"junk\n")
    entries = Memory(source).read_all().entries.values()
    assert [(e.role, e.text, e.session_id, e.folder) for e in entries] == [
        ("user", "one", "1", "/a"),
        ("user", "two", "2", "/else"),
        ("assistant", "three", "1", "/a"),
    ]
    assert {(e.at, e.time_guessed) for e in entries} == {(path.stat().st_mtime_ns // 10**6, True)}
    assert [(step.line, step.skipped) for step in trace(source, str(path))][3:] == [
        (4, "skip.meta.hidden matches"),
        (5, "the role 'system' is in neither user nor assistant"),
        (6, "no text at body.text"),
        (7, "damaged"),
    ]


def test_a_rotated_log_with_no_ids_or_times_doubles_nothing(home):
    [*_, source], _ = configure(home, MAPPED)
    path = write(home / "logs/a.jsonl", lines_of(said("go"), said("go")))
    memory = Memory(source).read_all()
    path.rename(path.with_name("a.1.jsonl"))
    write(path, lines_of(said("new"), said("go")))
    assert memory.read_all().typed == ["go", "go", "new", "go"]


@pytest.mark.parametrize("root", ["~/box/.claude", "~/box/.claude/projects"])
def test_a_built_in_format_is_read_at_another_folder_with_local_paths(home, root):
    Transcript(home / "box", Path("/workspace/shop")).edit("a.py")
    Transcript(home / "box", Path("/workspace2")).edit("b.py")
    table = f'name = "box"\nformat = "claude_code"\nroot = "{root}"\n'
    [*_, source], _ = configure(home, table + 'paths = { "/workspace/" = "~/code" }')
    assert {(e.folder, e.tool.target) for e in Memory(source).read_all().of("tool")} == {
        (f"{home}/code/shop", f"{home}/code/shop/a.py"),
        ("/workspace2", "/workspace2/b.py"),
    }


def test_a_table_for_a_built_in_sources_folder_takes_its_place(home):
    table = 'name = "codex"\nformat = "codex"\nroot = "~/.codex"\npaths = { "/w" = "/x" }'
    sources, problems = configure(home, table)
    assert problems == []
    assert [source.paths for source in sources if source.name == "codex"] == [(("/w", "/x"),)]


def test_the_tables_in_the_manual_are_valid(home):
    manual = (SAMPLES.parents[2] / "docs/sources.md").read_text()
    tables = re.findall(r"```toml\n\[\[sources\]\]\n(.*?)```", manual, re.S)
    sources, problems = configure(home, *tables)
    assert len(sources) == len(FORMATS) + 2
    assert problems == []


def test_a_gemini_file_outside_home_finds_its_project(home):
    shutil.copytree(SAMPLES / "gemini", home / "backup")
    memory = Memory(source_named("gemini")).read(*(home / "backup/tmp").glob("*/chats/*.json*"))
    assert {entry.folder for entry in memory.of("user")} == {"/home/dev/shop_api"}


def test_a_table_from_before_its_agent_was_built_in_keeps_its_name_and_files(home):
    table = 'name = "openclaw"\nformat = "pi"\nglob = "~/.openclaw/agents/*/sessions/*.jsonl"'
    sources, problems = configure(home, table)
    assert problems == []
    assert [s.format.agent for s in sources if s.name.startswith("openclaw")] == ["pi"]
