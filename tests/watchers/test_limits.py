"""Input that is cheap to write and dear to read is refused."""

import json
import tracemalloc

import pytest

from claude_memory.errors import UserError
from claude_memory.watchers.bounded_json import MAX_VALUES, decode_json
from claude_memory.watchers.json_values import embedded
from claude_memory.watchers.source_config import source_from
from tests.watchers.support import Memory, lines_of, write

TABLE = {"name": "log", "glob": "/logs/*.jsonl", "role": "role", "text": "text"}
FLOOD = b'{"a":[' + b"{}," * MAX_VALUES + b"{}]}"


@pytest.mark.parametrize(
    "line",
    [FLOOD, b'{"cut":"' + FLOOD, b'{"a":1}' * MAX_VALUES],
    ids=["in a list", "after damage", "side by side"],
)
def test_a_line_of_countless_values_is_skipped_in_little_memory(home, line):
    turn = lines_of({"role": "user", "text": "after"})
    log = write(home / "log.jsonl", line + b"\n" + turn)
    memory = Memory(source_from(TABLE | {"glob": str(log)}))
    tracemalloc.start()
    try:
        memory.read(log)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert memory.typed == ["after"]
    assert memory.skipped == 1
    assert peak < 40 << 20


def test_countless_values_in_a_string_of_json_are_not_decoded():
    assert embedded(FLOOD.decode()) == {}


def test_punctuation_in_strings_counts_as_no_value():
    record = {"path": "C:\\", "text": '{"a":[1,2]}' * MAX_VALUES}
    assert decode_json(json.dumps(record).encode()) == record


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"glob": "/logs/\0*"}, "glob must not hold a NUL"),
        ({"paths": {"/work": "~\0"}}, "paths.'/work' must not hold a NUL"),
        ({"glob": "/*" * 5000}, "glob must not be longer"),
        ({"skip": {"9" * 5000: 1}}, "skip must not be longer"),
    ],
)
def test_an_absurd_source_is_refused_by_its_cause(keys, cause):
    with pytest.raises(UserError, match=cause):
        source_from(TABLE | keys)
