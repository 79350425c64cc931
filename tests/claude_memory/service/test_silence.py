"""Capture that stops without an error shows in `status`."""

import os
from contextlib import closing

import pytest

from claude_memory.records.times import now
from claude_memory.watchers.builtin import FORMATS
from tests.support.in_process import ingest, operate
from tests.watchers.support import (
    append,
    install_samples,
    lines_of,
    open_opencode,
    source_named,
    write,
)

ID = "0a1b2c3d-0000-4000-8000-000000000000"


def problems():
    operate("capture.ingest")
    return operate("status.status")["problems"]


def newest_log(agent):
    paths = [path for path, _ in source_named(agent).scan([]) if path.endswith(".jsonl")]
    return source_named(agent).root / min(paths, key=lambda path: (len(path), path))


@pytest.mark.parametrize("agent", FORMATS)
def test_real_transcripts_show_no_problem(home, agent):
    install_samples(home, agent)
    assert problems() == []


@pytest.mark.parametrize("agent", ["claude_code", "codex", "gemini", "copilot", "pi", "cursor"])
@pytest.mark.parametrize(
    "records", [[{"type": "turn", "turn": {"speaker": "human"}}], [{"type": "novel"}] * 50]
)
def test_a_transcript_that_goes_on_in_a_new_format_is_reported(home, agent, records):
    install_samples(home, agent)
    ingest()
    append(log := newest_log(agent), lines_of(*records))
    (problem,) = problems()
    assert f"{log} has grown by records that are not understood" in problem


@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ("claude_code", f"shop/{ID}.jsonl.gz"),
        ("codex", f"sessions/2026/01/01/rollout-{ID}.pb"),
        ("gemini", "shop/chats/session-1.db"),
        ("copilot", f"{ID}/events.bin"),
        ("pi", f"shop/2026_{ID}.json"),
        ("cursor", f"shop/agent-transcripts/{ID}.md"),
        ("opencode", "opencode.sqlite"),
    ],
)
def test_a_file_of_another_form_is_reported_while_it_is_recent(agent, name):
    path = write(source_named(agent).root / name, b"talk")
    (problem,) = problems()
    assert f"cannot read the form of {path}" in problem
    os.utime(path, (1, 1))
    assert problems() == []


@pytest.mark.parametrize("name", ["sessions-index.json", f"{ID}.jsonl.tmp", f"{ID}/tool/{ID}.txt"])
def test_a_clients_other_files_are_not_reported(name):
    write(source_named("claude_code").root / "shop" / name, b"{}")
    assert problems() == []


@pytest.mark.parametrize("read_before", [True, False])
def test_talk_that_moves_to_another_table_is_reported(home, read_before):
    folder = install_samples(home, "opencode")
    if read_before:
        ingest()
    with closing(open_opencode(folder / "opencode-v2.db")) as database:
        database.execute("CREATE TABLE message_v3 (time_created, data)")
        database.execute("INSERT INTO message_v3 VALUES (?, 'Hello.')", [2 * now()])
    (problem,) = problems()
    assert "opencode-v2.db has grown" in problem


def test_a_database_without_known_tables_is_reported(home):
    with closing(open_opencode(source_named("opencode").root / "opencode-v2.db")) as database:
        database.execute("ALTER TABLE session_message RENAME TO talk")
    (problem,) = problems()
    assert "not understood" in problem
