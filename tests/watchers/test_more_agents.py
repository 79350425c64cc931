"""What is particular to Antigravity, Copilot Chat, Cline, Hermes, Kiro, OpenClaw and Qwen Code."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from claude_memory.capture.silence import silence_problems
from tests.support.in_process import operate
from tests.watchers.support import (
    HOMES,
    SAMPLES,
    VS_CODE,
    Memory,
    append,
    install_samples,
    lines_of,
    parse,
    source_named,
    write,
)

PROJECT = "/home/dev/shop_api"
AT = 1798183000000
FULL_SESSIONS = [
    *("antigravity", "cline", "cline_tasks", "copilot_chat", "hermes", "kilo", "kiro"),
    *("kiro_database", "openclaw", "openclaw_files", "qwen", "roo"),
]


def sample(home, name):
    install_samples(home, name)
    return Memory(source_named(name)).read_all()


def work(memory, kind):
    return [e.text for e in memory.entries.values() if e.work and e.work.kind == kind]


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize("name", FULL_SESSIONS)
def test_a_commit_is_recorded(home, name):
    assert set(work(sample(home, name), "commit")) == {"Round totals to the nearest cent"}


@pytest.mark.parametrize("name", FULL_SESSIONS)
def test_an_excluded_folder_leaves_no_session(home, name):
    install_samples(home, name)
    write(home / "memory/config.toml", f'[capture]\nexclude = ["{PROJECT}"]'.encode())
    operate("capture.ingest")
    found = operate("status.status")["sources"]
    # Hermes' scheduled run has no folder.
    assert sum(source["sessions"] for source in found) == (name == "hermes")


@pytest.mark.parametrize("name", FULL_SESSIONS)
def test_only_the_failing_command_counts_as_failed(home, name):
    failed = {
        (kind, target, "AssertionError: 1198" in excerpt)
        for kind, target, failed, excerpt in sample(home, name).tools
        if failed
    }
    assert failed == {("run", "python3 -B test_prices.py", True)}


@pytest.mark.parametrize("name", [name for name in FULL_SESSIONS if name != "kiro_database"])
def test_an_edit_names_its_file(home, name):
    edited = {target for kind, target, *_ in sample(home, name).tools if kind == "edit"}
    assert edited == {f"{PROJECT}/prices.py"}


@pytest.mark.parametrize("name", ["hermes", "kilo", "openclaw", "qwen"])
def test_a_to_do_list_is_recorded(home, name):
    assert work(sample(home, name), "todo") == [
        "- [~] Design the refund endpoint\n- [ ] Write refund tests"
    ]


@pytest.mark.parametrize("name", ["cline", "hermes", "kilo", "openclaw", "qwen"])
def test_a_summary_is_recorded_once_without_the_clients_wording(home, name):
    assert [text[:12] for text in work(sample(home, name), "summary")] == ["## Objective"]


@pytest.mark.parametrize("name", ["antigravity", "cline", "hermes", "kilo", "qwen"])
def test_a_sub_agents_report_is_recorded(home, name):
    assert work(sample(home, name), "report") == ["Tax is applied in prices.py, line 2."]


@pytest.mark.parametrize("name", ["antigravity", "cline", "hermes", "kilo", "openclaw", "qwen"])
def test_a_sub_agents_work_is_in_its_parents_session(home, name):
    memory = sample(home, name)
    [asked] = [e for e in memory.of("user") if e.text.startswith("Have a helper")]
    assert {e.session_id for e in memory.entries.values() if e.via == "subagent"} == {
        asked.session_id
    }


@pytest.mark.parametrize("name", ["hermes", "openclaw"])
def test_a_scheduled_run_is_a_machines(home, name):
    entries = sample(home, name).entries.values()
    assert [e.via for e in entries if "Check the build" in e.text] == ["automated"]


@pytest.mark.parametrize(
    ("older", "newer"), [("openclaw_files", "openclaw"), ("kiro_database", "kiro")]
)
def test_a_session_that_moved_to_the_newer_store_has_the_same_keys(home, older, newer):
    assert sample(home, older).entries.keys() <= sample(home, newer).entries.keys()


def test_an_extension_is_found_in_a_fork_of_vs_code(home):
    shutil.copytree(SAMPLES / "roo", home / HOMES["roo"].replace("/Code/", "/Cursor/"))
    assert len(Memory(source_named("roo_cursor")).read_all().typed) == 3


@pytest.mark.parametrize(
    "sessions", ["", "CREATE TABLE sessions (id); INSERT INTO sessions VALUES ('s');"]
)
def test_hermes_is_read_without_folders_and_keeps_a_repeated_prompt(home, sessions):
    execute(
        write(home / ".hermes/state.db", b""),
        f"""{sessions} CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content,
            timestamp);
        INSERT INTO messages VALUES (1, 's', 'user', 'Go on.', 1798183000.5),
            (2, 's', 'assistant', 'Done.', 1798183005), (3, 's', 'user', 'Go on.', 1798183009),
            (4, 's', 'user', '[System note: it was cut off.]\n\nUse uv.', 1798183020);""",
    )
    assert Memory(source_named("hermes")).read_all().typed == ["Go on.", "Go on.", "Use uv."]


def test_a_conversation_that_kiro_rewrites_in_place_is_read_again(home):
    memory = sample(home, "kiro_database")
    turn = json.dumps({"user": {"content": {"Prompt": {"prompt": "Use uv."}}, "timestamp": AT}})
    execute(
        home / HOMES["kiro_database"] / "data.sqlite3",
        f"""UPDATE conversations_v2 SET updated_at = {AT},
            value = json_insert(value, '$.history[#]', json('{turn}')) WHERE rowid = 1""",
    )
    assert memory.read_all().typed[2:] == ["Use uv."]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("[Thu 2026-03-12 10:00 UTC] Use uv.\n[message_id: 7]", ["Use uv."]),
        ('Sender (untrusted metadata):\n```json\n{"a": 1}\n```\n\nUse uv.', ["Use uv."]),
        ("System: [2026-03-12 10:00] Exec finished\n\nRead HEARTBEAT.md if it exists.", []),
        ("A new session was started via /new or /reset. Always greet the user.", []),
        ("/model fast", []),
    ],
)
def test_openclaws_own_text_is_not_the_persons(text, typed):
    said = {"type": "message", "timestamp": AT, "message": {"role": "user", "content": text}}
    assert parse("openclaw_files", said).typed == typed


def test_openclaws_checkpoints_and_traces_are_not_read(home):
    [path] = install_samples(home, "openclaw_files").glob("agents/*/sessions/*.jsonl")
    for kind in ("checkpoint.1", "trajectory"):
        shutil.copy(path, path.with_suffix(f".{kind}.jsonl"))
    assert [found for found, _ in source_named("openclaw_files").scan([])] == [str(path)]


def test_antigravitys_cli_has_its_folder_in_the_history_and_arguments_encoded_twice(home):
    shutil.copytree(SAMPLES / "antigravity/_cli", home / ".gemini/antigravity-cli")
    first = Memory(source_named("antigravity_cli")).read_all().of("tool")[0]
    assert (first.folder, first.tool.target) == (PROJECT, "python3 -B test_prices.py")


def test_antigravitys_first_prompt_waits_for_the_call_that_shows_its_folder(home):
    [full] = install_samples(home, "antigravity").glob("brain/6a*/*/logs/*")
    prompt, call, *_ = full.read_bytes().splitlines(keepends=True)
    memory = Memory(source_named("antigravity")).read(write(full, prompt))
    append(full, call)
    assert [entry.folder for entry in memory.read(full).of("user")] == [PROJECT]


def test_a_conversation_of_antigravity_without_a_transcript_is_a_problem(home):
    path = write(home / HOMES["antigravity"] / "conversations/1234.pb", b"\x08\x01")
    [problem] = silence_problems(source_named("antigravity"), {}, {})
    assert f"cannot read the form of {path}" in problem


def test_a_reply_of_copilot_chat_may_have_been_said_until_it_was_completed(home):
    request = {
        "timestamp": 1700000000001,
        "message": {"text": "Go on."},
        "response": [{"value": "Done."}],
        "modelState": {"value": 1, "completedAt": 1700000005001},
    }
    path = home / VS_CODE / "globalStorage/emptyWindowChatSessions/a.json"
    write(path, lines_of({"requests": [request]}))
    [reply] = Memory(source_named("copilot_chat")).read_all().of("assistant")
    assert reply.period == (1700000000001, 1700000005001)


def task(home, *messages):
    path = home / HOMES["cline_tasks"] / "tasks/1700000000000/api_conversation_history.json"
    return write(path, json.dumps(messages).encode())


def test_a_tag_in_a_file_that_cline_read_is_not_the_persons(home):
    path = task(
        home,
        {"role": "assistant", "content": "<read_file>\n<path>a.xml</path>\n</read_file>"},
        {"role": "user", "content": ["[read_file for 'a.xml'] Result:", "<task>Use tabs.</task>"]},
    )
    assert Memory(source_named("cline_tasks")).read(path).typed == []


def test_a_turn_of_cline_takes_its_time_from_the_panel(home):
    path = task(home, {"role": "user", "content": "<task>Use uv.</task>"})
    shown = [{"ts": 1700000005001, "conversationHistoryIndex": -1}]
    write(path.with_name("ui_messages.json"), json.dumps(shown).encode())
    [prompt] = Memory(source_named("cline_tasks")).read(path).of("user")
    assert prompt.period == (1700000005001, 1700000005001)


def test_a_turn_of_cline_with_no_time_may_be_from_any_moment_of_its_task(home):
    path = task(home, {"role": "user", "content": "<task>Use uv.</task>"})
    [prompt] = Memory(source_named("cline_tasks")).read(path).of("user")
    assert prompt.period == (1700000000000, path.stat().st_mtime_ns // 10**6)


def test_a_rewind_in_qwen_takes_the_prompt_back():
    def record(uuid, parent, second, **more):
        return {"uuid": uuid, "parentUuid": parent, "timestamp": AT + second * 1000, **more}

    memory = parse(
        "qwen",
        record("a", None, 1, type="user", message={"parts": [{"text": "Use uv."}]}),
        record("b", "a", 2, type="user", message={"parts": [{"text": "Use tabs."}]}),
        record("c", "a", 3, type="system", subtype="rewind"),
    )
    assert memory.rewound == ["Use tabs."]
