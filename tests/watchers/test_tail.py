"""Damage, limits, and files that change under the reader."""

import json
import os
import subprocess
import sys

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claude_memory.errors import UserError
from claude_memory.watchers import tail, transcript_files
from claude_memory.watchers.salvage import salvage
from tests.support.transcript import Transcript
from tests.watchers.support import Memory, lines_of, source_named, write


@pytest.fixture
def session(home):
    return Transcript(home, home / "shop")


@pytest.fixture
def memory():
    return Memory(source_named("claude_code"))


def test_a_half_written_line_waits_for_its_end(session, memory):
    line = session.record("user", "one")
    session.append(line[:-30])
    assert memory.read(session.path).typed == []
    assert memory.skipped == 0
    session.append(line[-30:])
    assert memory.read(session.path).typed == ["one"]
    assert memory.skipped == 0


def test_a_last_record_with_no_newline_is_read_once(session, memory):
    session.append(session.record("user", "one")[:-1])
    assert memory.read(session.path).typed == ["one"]
    session.append(b"\n" + session.record("user", "two"))
    assert memory.read(session.path).typed == ["one", "two"]
    assert memory.cursors[str(session.path)].typed == 2
    assert memory.skipped == 0


DAMAGE = {
    "glued": (lambda a, b: a[:-1] + b, 1),
    "glued at the end": (lambda a, b: a[:-1] + b[:-1], 1),
    "cut and glued": (lambda a, b: a + a[:120] + b, 1),
    "cut and glued at the end": (lambda a, b: a + a[:120] + b[:-1], 1),
    "whole and cut": (lambda a, b: a[:-1] + a[:50] + b"\n" + b, 1),
    "NULs before a record": (lambda a, b: a + b"\0" * 5000 + b, 1),
    "NULs after a record": (lambda a, b: a[:-1] + b"\0" * 9 + b"\n" + b, 1),
    "byte order mark": (lambda a, b: b"\xef\xbb\xbf" + a + b, 0),
    "CRLF": (lambda a, b: (a + b).replace(b"\n", b"\r\n"), 0),
    "CR": (lambda a, b: (a + b).replace(b"\n", b"\r"), 0),
    "blank lines": (lambda a, b: b"\n \n" + a + b"\t\r\n" + b, 0),
    "UTF-16": (lambda a, b: (a + b).decode().encode("utf-16"), 0),
    "UTF-16 with no mark": (lambda a, b: (a + b).decode().encode("utf-16-be"), 0),
    "UTF-32": (lambda a, b: (a + b).decode().encode("utf-32"), 0),
    "no objects": (lambda a, b: a + b'[1]\nnull\n"x"\nhello\n' + b, 4),
    "unknown type": (lambda a, b: a + b'{"type":"novel","n":1e999}\n' + b, 0),
    "deep nesting": (lambda a, b: a + b'{"a":' * 50_000 + b"\n" + b, 1),
    "a huge number": (lambda a, b: a + b'{"n":' + b"9" * 9000 + b"}\n" + b, 1),
}


@pytest.mark.parametrize(("spoil", "count"), DAMAGE.values(), ids=DAMAGE)
def test_every_whole_record_is_kept_and_damage_is_counted(session, memory, spoil, count):
    session.append(spoil(session.record("user", "one"), session.record("user", "twö\u2028!")))
    assert memory.read(session.path).typed == ["one", "twö\u2028!"]
    assert memory.skipped == count


@pytest.mark.parametrize("bad", [b"\xff", b"\\ud83d", b"\\u0000", b"\0"])
def test_a_bad_character_is_replaced(session, memory, bad):
    session.append(session.record("user", "a # b").replace(b"#", bad))
    assert memory.read(session.path).typed == ["a \ufffd b"]


def test_a_record_is_found_wherever_the_one_before_it_was_cut(session):
    nested = {"type": "user", "uuid": "n", "message": {"role": "user", "content": "an agent's"}}
    cut = lines_of({"parentUuid": None, "type": "progress", "data": {"message": nested}})
    whole = session.record("user", "mine")
    recognises = source_named("claude_code").format.parser().recognises
    for length in range(len(cut) - 1):
        assert salvage(cut[:length] + whole, recognises).records == [json.loads(whole)]


def progress_line(session):
    nested = {"type": "user", "message": {"role": "user", "content": "an agent's " * 300}}
    start = {"parentUuid": None, "cwd": str(session.project), "type": "progress"}
    record = start | {"data": {"message": nested}, "parentToolUseID": "toolu_1", "uuid": "p"}
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def test_only_the_first_progress_record_is_decoded_since_it_may_name_the_folder(
    session, memory, monkeypatch
):
    decoded = []
    monkeypatch.setattr(tail, "decode_json", lambda data: decoded.append(data) or json.loads(data))
    lines = [progress_line(session), turn := session.record("user", "mine", cwd="/elsewhere")]
    session.append(lines[0] * 3 + turn + lines[0])
    assert [entry.folder for entry in memory.read(session.path).of("user")] == [
        str(session.project)
    ]
    assert decoded == lines
    assert memory.read(session.say("more").path).typed == ["mine", "more"]


def test_a_turn_that_mentions_or_holds_a_progress_record_is_read(session, memory):
    line = progress_line(session)
    session.say("first").say(line.decode().strip())
    inside = {"before": json.loads(line) | {"data": None}}
    record = inside | json.loads(session.record("user", "last " * 500)) | {"parentToolUseID": "t"}
    session.append(json.dumps(record, separators=(",", ":")).encode() + b"\n")
    assert memory.read(session.path).typed == [
        "first",
        line.decode().strip(),
        "last " * 499 + "last",
    ]


def test_a_turn_after_a_cut_progress_record_is_read(session, memory):
    line = progress_line(session)
    session.say("first")
    for lost in range(1, 80):
        session.append(line[:-lost] + session.record("user", "mine"))
    assert memory.read(session.path).typed == ["first"] + ["mine"] * 79


@settings(suppress_health_check=list(HealthCheck))
@given(st.lists(st.binary(max_size=4) | st.sampled_from([b'{"a":', b"{", b"}", b'"', b"[", b"\n"])))
def test_no_bytes_hide_the_next_line(session, memory, junk):
    session.path.write_bytes(b"\n" + b"".join(junk) + b"\n" + session.record("user", "one"))
    assert Memory(memory.source).read(session.path).typed == ["one"]


def test_an_over_long_line_is_skipped_and_counted(session, memory, monkeypatch):
    monkeypatch.setattr(tail, "MAX_LINE", 1000)
    session.say("one").say("x" * 5000).say("two")
    assert memory.read(session.path).typed == ["one", "two"]
    assert memory.skipped == 1


def test_truncation_loses_and_doubles_nothing(session, memory):
    size = session.say("one").path.stat().st_size
    memory.read(session.say("two").path)
    os.truncate(session.path, size)
    memory.read(session.say("three, which is longer").say("four").path)
    assert memory.typed == ["one", "two", "three, which is longer", "four"]


@pytest.mark.parametrize("place", [0.01, 0.3, 0.51, 0.99])
def test_a_same_size_rewrite_anywhere_starts_over(session, memory, place):
    lines = [session.record("user", "old " + "x" * 300) for _ in range(1000)]
    session.append(b"".join(lines))
    before = session.path.stat()
    os.utime(session.path, ns=(0, before.st_mtime_ns - 10**9))
    memory.read(session.path)
    lines[int(place * 1000)] = session.record("user", "new " + "x" * 300)
    session.path.write_bytes(b"".join(lines))
    assert session.path.stat().st_size == before.st_size
    assert [text[:3] for text in memory.read(session.path).typed] == ["old"] * 1000 + ["new"]


def test_a_rename_and_a_reused_inode_lose_and_double_nothing(session, memory, home):
    memory.read(session.say("one").path)
    moved = session.path.rename(session.path.with_name("moved.jsonl"))
    memory.read(moved)
    moved.write_bytes(Transcript(home, home).record("user", "another, longer session"))
    assert memory.read(moved).typed == ["one", "another, longer session"]


def test_reading_resumes_from_the_cursor_of_any_stretch(session, memory, monkeypatch):
    monkeypatch.setattr(tail, "STRETCH", 1)
    session.say("one").run("make").say("two").run("make test", "boom", failed=True)
    readings = list(memory.source.read(str(session.path), None))
    assert [r.cursor.signature is None for r in readings] == [True] * 6 + [False]
    assert sum(reading.size for reading in readings) == session.path.stat().st_size
    for n, reading in enumerate(readings):
        for _ in range(2):
            rest = list(memory.source.read(str(session.path), reading.cursor))
            assert [e for r in rest for e in r.entries] == [
                e for r in readings[n + 1 :] for e in r.entries
            ]


def test_a_rewrite_between_two_stretches_is_noticed(session, memory, monkeypatch, home):
    monkeypatch.setattr(tail, "STRETCH", 1)
    readings = memory.source.read(str(session.say("old 1").say("old 2").path), None)
    memory.keep(next(readings))
    other = Transcript(home, home / "shop")
    session.path.write_bytes(b"".join(other.record("user", f"new {n}") for n in range(3)))
    for reading in readings:
        memory.keep(reading)
    assert {"new 0", "new 1", "new 2"} <= set(memory.read(session.path).typed)


def test_a_fifo_is_refused_at_once(memory, home):
    os.mkfifo(fifo := str(home / "pipe.jsonl"))
    assert memory.source.signature(fifo) is None
    with pytest.raises(OSError, match="Not a regular file"):
        memory.read(fifo)


@pytest.mark.parametrize("filler", [b"\0", b"\n"])
def test_a_zst_that_expands_without_end_is_cut_off(session, memory, home, monkeypatch, filler):
    monkeypatch.setattr(transcript_files, "EXPANDED_FLOOR", 1 << 20)
    start = zstandard.compress(session.record("user", "one"))
    path = write(home / "bomb.jsonl.zst", start + zstandard.compress(filler * 10**7) * 20)
    with pytest.raises(UserError, match="expands past its limit"):
        memory.read(path)
    assert memory.typed == ["one"]


def test_a_damaged_zst_is_named(memory, home):
    with pytest.raises(UserError, match=r"bad\.jsonl\.zst: damaged"):
        memory.read(write(home / "bad.jsonl.zst", b"not compressed"))


PEAK = """
import sys, tracemalloc
from claude_memory.watchers.builtin import built_in_sources
tracemalloc.start()
print(sum(len(r.entries) for r in built_in_sources()[0].read(sys.argv[1], None)))
print(tracemalloc.get_traced_memory()[1])
"""


def test_memory_does_not_grow_with_the_file(session):
    for _ in range(300):
        session.say("word " * 20_000)
    result = subprocess.check_output([sys.executable, "-c", PEAK, session.path])
    entries, peak = map(int, result.split())
    assert entries == 300
    assert peak < session.path.stat().st_size / 3
