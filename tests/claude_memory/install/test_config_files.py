import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_memory.errors import UserError
from claude_memory.install.config_files import jsonc, toml, yaml
from claude_memory.install.config_files.document import ConfigFile

SERVER = {"command": "/opt/my tools/run", "args": ["serve-mcp"], "env": {"A": "é"}}

texts = st.text('ab"\\/*,{}[]: \né', max_size=5)
values = st.recursive(
    st.none() | st.integers(0, 9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(texts, values, max_size=4)
indents = st.sampled_from([None, 2, 4, "\t"])


@settings(max_examples=60)
@given(objects, values, indents)
def test_adding_a_key_and_removing_it_gives_the_same_text(data, value, indent):
    text = json.dumps(data, indent=indent)
    added = jsonc.put(text, ("new", 0, "key"), value)
    assert json.loads(added) == data | {"new": [{"key": value}]}
    assert jsonc.remove(added, ("new",)) == text


@settings(max_examples=60)
@given(objects, indents)
def test_removing_any_key_keeps_the_others(data, indent):
    text = json.dumps(data, indent=indent)
    for key in data:
        assert json.loads(jsonc.remove(text, (key,))) == {k: v for k, v in data.items() if k != key}


@pytest.mark.parametrize(
    "text",
    [
        '// top\n{\n  "a": 1 // why\n}\n',
        '{\n  "a": "http://x/*y*/", /* why, */\n  "b": [1,],\n}\n',
        "{\n  // only a comment\n}\n",
        '{"a": 1 // why\n}',
    ],
)
def test_comments_and_trailing_commas_survive(text):
    added = jsonc.put(text, ("servers", "ours"), SERVER)
    assert jsonc.parse(added) == jsonc.parse(text) | {"servers": {"ours": SERVER}}
    assert jsonc.remove(added, ("servers",)) == text


def test_a_removal_does_not_pull_the_next_key_into_a_comment():
    assert jsonc.parse(jsonc.remove('{ // why\n "a": 1, "b": 2}', ("a",))) == {"b": 2}


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x" # why',
        '[mcp_servers.other]\ncommand = "x"\n\n# about tui\n[tui]\nmouse = true\n',
        'mcp_servers = { other = { command = "x" } }\n[tui]\nmouse = true\n',
        'mcp_servers.other.command = "x"\nmodel = "y"\n',
        '[mcp_servers]\n[tui]\nmouse = true\n[mcp_servers.other]\ncommand = "x"\n',
        '[mcp_servers.ours]\nurl = "x"\n[tui]\nmouse = true\n[mcp_servers.ours.env]\nB = "b"\n',
    ],
)
def test_a_table_goes_into_every_style_of_toml_and_out_again(text):
    before = tomllib.loads(text)
    others = {k: v for k, v in before.pop("mcp_servers", {}).items() if k != "ours"}
    added = toml.put(text, ("mcp_servers", "ours"), SERVER)
    assert tomllib.loads(added) == before | {"mcp_servers": others | {"ours": SERVER}}
    after = tomllib.loads(toml.remove(added, ("mcp_servers", "ours")))
    assert after.pop("mcp_servers", {}) == others
    assert after == before


def test_a_comment_above_the_next_table_outlives_ours():
    text = toml.put("a = 1\n", ("servers", "ours"), SERVER) + "\n# about tui\n[tui]\nmouse = true\n"
    assert toml.remove(text, ("servers", "ours")) == "a = 1\n\n# about tui\n[tui]\nmouse = true\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [
        ("utf-8", ""),
        ("utf-8", "\ufeff"),
        ("utf-16-le", "\ufeff"),
        ("utf-16-be", ""),
        ("cp1252", ""),
    ],
)
def test_a_file_keeps_its_encoding_and_line_ends(encoding, mark, line_end):
    def saved(text):
        return (mark + text.replace("\n", line_end)).encode(encoding)

    edited = ConfigFile.of("a.json", saved('{\n  "name": "Zoë"\n}\n')).put(("b",), 1)
    assert edited.encode() == saved('{\n  "name": "Zoë",\n  "b": 1\n}\n')


def test_new_text_in_an_8_bit_file_is_written_as_agents_read_it():
    edited = ConfigFile.of("a.json", '{"name": "Zoë"}'.encode("cp1252")).put(("path",), "/é/日本")
    assert edited.encode() == b'{"name": "Zo\xeb", "path": ' + '"/é/日本"}'.encode()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{\n"a": }', "a.json is not valid JSON: .* line 2"),
        ("a.json", "[]", "does not hold a JSON object"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", '{"servers": []}', "servers is not a table"),
        ("a.toml", "a = ", "a.toml is not valid TOML"),
    ],
    ids=["syntax", "array", "depth", "container", "toml"],
)
def test_a_file_that_cannot_be_understood_is_refused(name, text, cause):
    with pytest.raises(UserError, match=cause):
        ConfigFile.of(name, text.encode()).put(("servers", "ours"), SERVER)


YAML_KEYS = ("servers", "ours")


@pytest.mark.parametrize(
    "text",
    [
        "servers:\n",
        "servers:  # none yet\n# next\nmodel: x\n",
        "---\nservers:\n    # theirs\n    a:\n        args:\n        - é😀  # why\n\n# end\n",
        "servers: {}\n",
        "servers: {a: {command: x}}  # inline\n",
        "base: &base\n  text: |\n    servers:\nservers:\n  a: *base\n",
        '{"servers": {"a": 1}}',
    ],
)
def test_adding_to_yaml_and_removing_gives_the_same_text(text):
    added = yaml.put(text, YAML_KEYS, SERVER)
    assert yaml.parse(added)["servers"]["ours"] == SERVER
    assert yaml.remove(added, YAML_KEYS) == text


@pytest.mark.parametrize(
    "text",
    ["", "# only this", "model: x", "servers: null\n", "servers:\n  ours:\n    a: |\n      b\n"],
)
@pytest.mark.parametrize("value", [SERVER, {"command": "/a: b #c 'd'\n", "env": {"A": "no"}}])
def test_a_yaml_value_is_set_whatever_stood_there(text, value):
    assert yaml.parse(yaml.put(text, YAML_KEYS, value))["servers"] == {"ours": value}


@pytest.mark.parametrize("text", ["a: [", "a: 1\n---\nb: 2\n", "a: &a {b: 1}\nservers: *a\n"])
def test_yaml_that_cannot_be_edited_safely_is_refused_by_name(text):
    with pytest.raises(UserError, match=r"config\.yaml"):
        ConfigFile.of("config.yaml", text.encode()).put(YAML_KEYS, SERVER)
