"""Tool calls that touch an excluded folder are kept out, however they spell it."""

import json
import unicodedata

import pytest

from claude_memory.pipeline.redact.tool_paths import MAX_CHARACTERS, touches_excluded
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.messages import Role, Tool, ToolKind
from claude_memory.watchers.formats.claude_code import ClaudeCode
from tests.support.in_memory_profile import Machine
from tests.support.in_process import ingest, stored_messages
from tests.watchers.support import append, lines_of, write

PATTERNS = ("~/clients/**", "~/Client Work", "~/code/*-private", "~/café")
DECOMPOSED = unicodedata.normalize("NFD", "café")


@pytest.fixture(autouse=True)
def _patterns_follow_the_scratch_home():
    exclusion.cache_clear()


@pytest.fixture
def kept_out(home):
    for folder in ("clients/acme", "Client Work/beta", "code/tax-private", "code/shop/web/src"):
        (home / folder).mkdir(parents=True)
    (home / "code/shop/shortcut").symlink_to(home / "clients/acme")

    def test(name, arguments, failure=None):
        parser = ClaudeCode(folder=f"{home}/code/shop", cwd=f"{home}/code/shop")
        given = json.loads(json.dumps(arguments).replace("<home>", str(home)))
        parser.call("id", "turn", name, given)
        parser.finish("id", failure)
        return all(touches_excluded(entry, exclusion(PATTERNS)) for entry in parser.entries)

    return test


@pytest.mark.parametrize(
    "command",
    [
        r"cd ~/Client\ Work/beta && make",
        'cat ~/"Client Work"/beta/notes',
        'cat "../../Client Work/beta/notes"',
        'cat "$HOME"/clients/acme/notes',
        "cat ${HOME:-/tmp}/clients/acme/notes",
        r"cat ~/$'Client\x20Work'/notes",
        r"cat ~/$'caf\303\251'/notes",
        f"cat ~/{DECOMPOSED}/notes",
        "cat ~/cli\\\nents/acme/notes",
        "cd .. && cd tax-private && make",
        "cd ~ && cat clients/acme/notes",
        "cd; cat clients/acme/notes",
        "cd -P -- ../.. && ls clients",
        "(cd /tmp && ls); cat ../tax-private/notes",
        "cd /tmp && cd - && cat ../tax-private/notes",
        "pushd ..\ncd gone-private",
        "git -C .. -C tax-private log",
        "cat shortcut/notes",
        "ls shortcut",
        "cat $PWD/../tax-private/notes",
        "cat $(git rev-parse --show-toplevel)/../tax-private/notes",
        'cat "$(dirname "$PWD")/tax-private/notes"',
        "cat $SOMEWHERE/clients/acme/notes",
        "top=~/code; cat $top/old-private/notes",
        "for name in shop old-private; do cat ../$name/notes; done",
        "cat ~/{code,clients}/acme/notes",
        "cat ~/cli*/acme/notes",
        "wc ../*/notes",
        "docker run -v <home>/code/tax-private:/app image",
        'docker run --mount "type=bind,src=$HOME/Client Work,dst=/app" image',
        "PYTHONPATH=src:../tax-private python -m app",
        "cc -I../tax-private main.c",
        "curl -d @../tax-private/notes localhost",
        "open file://<home>/Client%20Work/notes",
        "bash -c 'cd .. && cat \"tax-private/notes\"'",
        'echo "$(cat ~/clients/acme/notes)"',
        "python3 - <<'EOF'\nopen('<home>/clients/acme/notes')\nEOF",
        "python3 - <<'EOF'\nfiles = ['a', '<home>/Client Work']\nEOF",
        "cat > a <<EOF\nit's here\nEOF\ncat ~/'Client Work'/notes",
        "cat '<home>/clients/acme/notes",
        pytest.param("echo " + "word " * 1000 + "&& cat ~/clients/acme/notes", id="past the cut"),
        pytest.param("echo " + "x" * MAX_CHARACTERS, id="too long to read"),
        pytest.param("echo " + "{a,b}/" * 40, id="too many readings"),
    ],
)
def test_a_command_on_an_excluded_path_is_kept_out(kept_out, command):
    assert kept_out("Bash", {"command": command})


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "cat ~/clients-old/notes src/clients/http.py",
        'git commit -m "Don\'t retry for clients"',
        "cd web/src && cd ../.. && cat clients/http.py",
        "cat $PWD/clients/http.py",
        "ls ~ .. src/*.py",
        'for f in a b; do cp "$from/$f" "$to/$name"; done',
        "curl https://example.com/clients/acme",
        "cat > a.c <<EOF\n/* it's C\nEOF",
        r"printf $'\0/\ud800' file:///%00",
        pytest.param("cd web; ls; cd ..\n" * 30, id="many cds"),
    ],
)
def test_a_command_that_touches_no_excluded_path_is_kept(kept_out, command):
    assert not kept_out("Bash", {"command": command})


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("exec_command", {"cmd": "make", "workdir": "<home>/clients/acme"}),
        ("exec_command", {"command": ["make"], "cwd": "file://<home>/Client%20Work"}),
        ("shell", {"command": ["bash", "-lc", "cat clients/acme/notes"], "workdir": "<home>"}),
        ("shell", {"command": ["cat", "../../Client Work/notes"]}),
        ("local_shell", {"command": ["make"], "working_directory": "../tax-private"}),
        ("run_shell_command", {"command": "make", "dir_path": "../tax-private"}),
        ("run_shell_command", {"command": "make", "directory": "~/clients"}),
        ("Glob", {"glob_pattern": "*.py", "target_directory": "../tax-private"}),
        ("Glob", {"pattern": "clients/**/*.py", "path": "<home>"}),
        ("Glob", {"pattern": "<home>/Client Work/**"}),
        ("read_many_files", {"include": ["README.md", "../tax-private/notes"]}),
        ("mcp__files__move", {"moves": [{"source": "a", "destination": "~/Client Work/a"}]}),
        ("Task", {"description": "Sum up", "prompt": "Read what's in ~/clients/acme."}),
        ("apply_patch", "*** Update File: a\n*** Move to: ../../Client Work/a\n"),
        ("apply_patch", "*** Update File: a\n*** Update File: ../tax-private/a\n"),
    ],
)
def test_a_working_folder_or_any_argument_keeps_a_call_out(kept_out, name, arguments):
    assert kept_out(name, arguments)


def test_an_error_that_names_an_excluded_path_keeps_its_call_out(kept_out, home):
    assert kept_out("Bash", {"command": "make"}, f"{home}/clients/acme/a.c:3: error: no price")


def test_writing_about_an_excluded_path_is_kept(kept_out):
    assert not kept_out("Write", {"file_path": "notes.md", "content": "See ~/clients/acme"})


@pytest.mark.parametrize(("pattern", "name"), [("café", DECOMPOSED), (DECOMPOSED, "café")])
def test_either_unicode_form_of_a_name_is_excluded(pattern, name):
    assert exclusion((f"/work/{pattern}",))(f"/work/{name}/notes")


def codex(kind, **payload):
    return {"timestamp": "2025-01-01T00:00:00Z", "type": kind, "payload": payload}


def codex_call(call_id, name, **arguments):
    call = {"call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
    return codex("response_item", type="function_call", **call)


def codex_output(call_id, output):
    return codex("response_item", type="function_call_output", call_id=call_id, output=output)


def test_a_call_stays_out_when_its_result_is_read_later(product, home):
    product.configure('[capture]\nexclude = ["~/clients"]')
    calls = lines_of(
        codex("session_meta", id="s", cwd=str(product.project("shop"))),
        codex_call("a", "exec_command", cmd="make zeppelin", workdir=f"{home}/clients"),
        codex_call("b", "exec_command", cmd="cat > a <<EOF\nzeppelin\nEOF"),
        codex_call("c", "exec_command", cmd="bash"),
        codex_output("c", "Process running with session ID 7"),
        codex_call("d", "write_stdin", session_id=7, chars="cat ~/clients/notes\n"),
    )
    log = write(home / ".codex/sessions/rollout.jsonl", calls)
    ingest()
    failure = "Exit code: 1\nOutput:\nzeppelin"
    results = {"a": failure, "b": "Exit code: 0", "d": failure}
    append(log, lines_of(*(codex_output(*result) for result in results.items())))
    ingest()
    assert [m.text for m in stored_messages()] == ["exec_command: cat > a <<EOF EOF -> ok"]
    assert b"zeppelin" not in product.stored_bytes()


def test_a_containers_path_is_excluded_by_its_name_on_this_machine(product, home):
    product.configure(
        '[capture]\nexclude = ["~/clients"]\n[[sources]]\nname = "box"\nformat = "codex"\n'
        'root = "~/box"\npaths = { "/mnt" = "~/clients", "/work" = "~/code" }'
    )
    records = lines_of(
        codex("session_meta", id="s", cwd="/work/shop"),
        codex_call("a", "exec_command", cmd="cat /mnt/zeppelin"),
        codex_output("a", "Exit code: 0"),
        codex_call("b", "exec_command", cmd="make"),
        codex_output("b", "Exit code: 0"),
        codex_call("c", "exec_command", cmd="make zeppelin", workdir="/mnt"),
    )
    write(home / "box/sessions/rollout.jsonl", records)
    ingest()
    assert [m.text for m in stored_messages()] == ["exec_command: make -> ok"]
    assert b"zeppelin" not in product.stored_bytes()


def test_an_imported_call_is_judged_from_its_projects_root(home):
    other = Machine(home)
    tool = Tool("Bash", ToolKind.RUN, "cd .. && cat acme/notes")
    other.hear("Bash: cd .. && cat acme/notes -> ok", role=Role.TOOL, tool=tool)
    machine = Machine(home, exclude=["/elsewhere/acme"])
    report = machine.take(write(home / "export.jsonl", other.export()))
    assert report["skipped"] == {"excluded": 1}
