"""What holds for every source."""

import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import orjson
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claude_memory.watchers.builtin import FORMATS, built_in_sources
from claude_memory.watchers.catalog import recognise
from claude_memory.watchers.source_config import source_from
from claude_memory.watchers.trace import trace
from tests.watchers.support import (
    EXPECTED,
    HOMES,
    SAMPLES,
    Memory,
    append,
    install_samples,
    lines_of,
    open_opencode,
    put_rows,
    sample_rows,
    source_named,
    write,
)

PROJECT = "/home/dev/shop_api"
NEVER_KEPT = ("indent with four spaces", "never deploy on Fridays", "user states", "RATE = 19")
SAME_SHAPE_AS = {
    "kilo": "opencode",
    "roo": "cline_tasks",
    "kilo_tasks": "cline_tasks",
    "openclaw_files": "pi",
}
MAPPED_LOG = (
    {"session": "a", "cwd": PROJECT},
    {"who": "system", "text": "We always indent with four spaces."},
    {"who": "user", "text": "Go on.", "at": 1798183000},
    {"who": "assistant", "text": "Done.", "at": 1798183000},
    {"who": "user", "text": "Go on.", "at": 1798183000},
    {"who": "user", "text": "<system-reminder>We never deploy on Fridays.</system-reminder>"},
)


@pytest.fixture(params=[*FORMATS, "mapped"])
def source(request, home):
    if request.param != "mapped":
        install_samples(home, request.param)
        return source_named(request.param)
    write(home / "logs" / "chat.jsonl", lines_of(*MAPPED_LOG))
    places = {"role": "who", "text": "text", "time": "at", "session": "session", "folder": "cwd"}
    return source_from({"name": "mapped", "glob": "~/logs/*.jsonl", **places})


def tally(texts):
    return Counter(" ".join(text.split()) for text in texts)


def expected(agent, what, *, migrated=False):
    if agent == "mapped":
        return tally(["Go on."] * 2 * (what == "typed"))
    return tally(
        text
        for name, file in EXPECTED.items()
        if name.startswith(f"{agent}/")
        and ("/_" not in name or (migrated and not name.endswith(".zst")))
        for text in file[what]
    )


def paths_of(source):
    return sorted(Path(path) for path, _ in source.scan([]))


def test_typed_turns_are_read_once_each(source):
    memory = Memory(source).read_all()
    assert tally(memory.typed) == expected(source.name, "typed")
    assert tally(memory.rewound) == expected(source.name, "rewound")
    assert {e.folder for e in memory.entries.values() if e.folder or e.via != "automated"} == {
        PROJECT
    }
    assert memory.of("assistant")
    assert not any(cursor.skipped for cursor in memory.cursors.values())


def test_injected_text_thinking_and_file_contents_are_not_kept(source):
    kept = repr(Memory(source).read_all().entries)
    assert [text for text in NEVER_KEPT if text in kept] == []


def test_the_parsers_notes_hold_no_transcript_text(source):
    memory = Memory(source).read_all()
    notes = repr([cursor.state for cursor in memory.cursors.values()])
    assert [text for text in memory.typed if text[:20] in notes] == []


def test_an_unchanged_file_gives_nothing_new(source):
    memory = Memory(source).read_all()
    for path, signature in source.scan([]):
        assert memory.cursors[path].signature == signature == source.signature(path)
        [reading] = source.read(path, memory.cursors[path])
        assert reading.entries == [] or path.endswith(".json") or source.format.assemble
        assert reading.cursor.typed == memory.cursors[path].typed


def test_every_file_is_recognised_by_its_content(source, home):
    sources = [*built_in_sources(), source]
    for path in paths_of(source):
        assert source.owns(str(path))
        assert recognise(str(path), sources) == source
        if source.name != "mapped":
            found = recognise(str(shutil.copy(path, home)), sources)
            assert found.name == SAME_SHAPE_AS.get(source.name, source.name)


def test_a_trace_shows_what_reading_gives(source):
    for path in map(str, paths_of(source)):
        steps = list(trace(source, path))
        read = [entry for reading in source.read(path, None) for entry in reading.entries]
        assert [entry for step in steps for entry in step.entries] == read
        assert all(step.entries or step.rewinds or step.titles or step.skipped for step in steps)


@pytest.mark.parametrize("seed", range(2))
def test_the_result_is_the_same_when_files_arrive_in_pieces(source, seed):
    chance = random.Random(seed)
    whole, pieces = Memory(source).read_all(), Memory(source)
    for path in paths_of(source):
        arrive = rows_arriving if source.name == "opencode" else statements_arriving
        arrive = arrive if source.is_database else bytes_arriving
        for _ in arrive(path, chance):
            pieces.read(path)
    assert comparable(pieces) == comparable(whole)
    assert pieces.rewinds == whole.rewinds
    assert pieces.titles == whole.titles
    assert not any(cursor.skipped for cursor in pieces.cursors.values())


def comparable(memory):
    # Cursor's folder is known only once a path in it has been written.
    late = {"folder": ""} if memory.source.name == "cursor" else {}
    return {key: replace(entry, **late) for key, entry in memory.entries.items()}


def bytes_arriving(path, chance):
    data = path.read_bytes()
    line_ends = [at for at, byte in enumerate(data) if byte == ord("\n")]
    braces = [at + 1 for at, byte in enumerate(data) if byte == ord("}")]
    cuts = {*line_ends, *chance.choices(braces, k=20), *chance.choices(range(len(data)), k=20)}
    path.write_bytes(b"")
    for cut in [*sorted(cuts), len(data)]:
        append(path, data[path.stat().st_size : cut])
        yield


def statements_arriving(path, chance):
    path.unlink()
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        schema, *rows = Path(f"{path}.sql").read_text().split("\nINSERT")
        database.executescript(schema)
        for row in rows:
            database.execute(f"INSERT{row}")
            if chance.random() < 0.2:
                yield
    yield


def rows_arriving(path, chance):
    path.unlink()
    with closing(open_opencode(path)) as database:
        for row in sample_rows(path):
            put_rows(database, [row])
            if chance.random() < 0.1:
                yield
    yield


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_a_clients_migration_doubles_nothing(agent, home):
    install_samples(home, agent)
    memory = Memory(source_named(agent)).read_all()
    before = len(memory.entries)
    shutil.copytree(SAMPLES / agent / "_after_migration", home / HOMES[agent], dirs_exist_ok=True)
    memory.read_all()
    assert tally(memory.typed) == expected(agent, "typed", migrated=True)
    assert len(memory.entries) == before + 2 * (agent == "gemini")


ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.sampled_from(["\ud800", "\0", "<", "a", "1", "/", "\n"]), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "text", "id", "content"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def spoiled(value, junk, chance):
    if chance.random() < 0.08:
        return chance.choice(junk)
    if isinstance(value, dict):
        return {key: spoiled(inner, junk, chance) for key, inner in value.items()}
    return [spoiled(inner, junk, chance) for inner in value] if isinstance(value, list) else value


def test_no_value_of_any_type_in_any_field_raises(source):
    files = [
        [record for _, (records, _) in source.lines(str(path)) for record in records]
        for path in paths_of(source)
    ]

    @settings(max_examples=30, suppress_health_check=list(HealthCheck))
    @given(st.lists(ANY_JSON, min_size=1, max_size=6), st.integers())
    def check(junk, seed):
        chance = random.Random(seed)
        for records in files:
            parser = source.format.parser()
            for record in records:
                record = {key: spoiled(value, junk, chance) for key, value in record.items()}
                parser.recognises(record)
                assert parser.feed(record) != ""
            assert b"\\u0000" not in orjson.dumps([parser.notes(), parser.take(), parser.pending])

    check()
