from pathlib import Path

import pytest

from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import decode_saved
from claude_memory.records.times import DAY, from_iso, parse_time
from claude_memory.settings import LiveSettings, load_settings
from tests.support.product import wait_for

CONFIG = '[capture]\nexclude = ["~/größe/**"]\n[brief]\ntokens = 500\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_config_reads_the_same_however_it_was_saved(product, encoding, line_end):
    product.configure("")
    (product.data / "config.toml").write_bytes(CONFIG.replace("\n", line_end).encode(encoding))
    settings = load_settings()
    assert settings.capture.exclude == ("~/größe/**",)
    assert settings.brief.tokens == 500


def test_two_high_bytes_in_a_row_do_not_make_a_file_utf8():
    assert decode_saved("the café’s menu".encode("cp1252")) == "the café’s menu"


def test_variables_override_the_file(product, monkeypatch):
    product.configure(CONFIG)
    monkeypatch.setenv("CLAUDE_MEMORY_BRIEF_TOKENS", "70")
    monkeypatch.setenv("CLAUDE_MEMORY_SEARCH_SEMANTIC", "true")
    monkeypatch.setenv("CLAUDE_MEMORY_CAPTURE_EXCLUDE", "/a:/b")
    monkeypatch.setenv("CLAUDE_MEMORY_PREDICATES", '{ queue = { values = "one" } }')
    settings = load_settings()
    assert settings.brief.tokens == 70
    assert settings.search.semantic is True
    assert settings.capture.exclude == ("/a", "/b")
    assert settings.predicates["queue"].values == "one"


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ("[capture]\nexlude = []", "capture.exlude is not a setting: did you mean exclude?"),
        ("[captur]", "captur is not a setting"),
        ('[capture]\nexclude = "~/a"', "capture.exclude must be a list of strings"),
        ('[model]\nbackend = "gpt"', "model.backend must be one of off, claude"),
        ("[model]\ndaily_tokens = -1", "model.daily_tokens must be a whole number"),
        ("[brief]\ntokens = true", "brief.tokens must be a whole number"),
        ("[http]\nport = 70000", "http.port must be a whole number, 0 to 65535"),
        ('[predicates.queue]\nvalues = "two"', "predicates.queue.values must be one of"),
        ("[retention]\nproposed_days = 999999999999", "retention.proposed_days must be a whole"),
        ("brief = 3", "brief must be a table"),
        ("[brief", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(product, config, named):
    product.configure(config)
    with pytest.raises(UserError) as raised:
        load_settings()
    assert str(raised.value).startswith(f"{product.data}/config.toml: {named}")


def test_live_settings_outlast_a_broken_edit(product):
    product.configure(CONFIG)
    live = LiveSettings()
    product.configure("[brief")
    assert live().brief.tokens == 500
    assert "not valid TOML" in live.error
    product.configure("[brief]\ntokens = 9")
    assert live().brief.tokens == 9
    assert live.error is None


def test_a_time_option_is_read_in_each_form():
    noon = from_iso("2026-03-14T12:00Z")
    assert parse_time("2w", noon) == noon - 14 * DAY
    assert parse_time("Yesterday", noon) == parse_time("2026-03-13", noon)
    assert parse_time("2026-03-14T14:00+02:00", noon) == noon
    with pytest.raises(UsageError, match="is not a time"):
        parse_time("03/14/2026", noon)


@pytest.mark.parametrize("begin_to_save", [Path.unlink, lambda path: path.write_text("")])
def test_an_exclusion_holds_while_an_editor_saves(product, begin_to_save):
    product.configure(CONFIG)
    live = LiveSettings()
    begin_to_save(product.data / "config.toml")
    assert live().capture.exclude
    wait_for(lambda: not live().capture.exclude)


def test_a_link_to_nothing_is_not_taken_for_no_settings(product):
    product.data.mkdir()
    (product.data / "config.toml").symlink_to("moved.toml")
    with pytest.raises(UserError, match="a link to a file that is not there"):
        load_settings()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        pytest.param("a = " + "[" * 5000 + "]" * 5000, "nested more than", id="deep lists"),
        pytest.param("a = " + "{a=" * 5000 + "1" + "}" * 5000, "nested more", id="deep tables"),
        pytest.param("[brief.tokens" + ".a" * 2000 + "]", "nested more than", id="deep keys"),
        pytest.param("[brief]\ntokens = " + "9" * 5000, "digits", id="long decimal"),
        pytest.param("[brief]\ntokens = 0x" + "f" * 5000, "64 bits", id="long hexadecimal"),
        pytest.param("#" * (2 << 20), "larger than 1 MB", id="large"),
        ('[capture]\nexclude = ["~/a\\u0000"]', "capture.exclude must not hold a NUL"),
        ('[model]\ncommand = "a\\u0000"', "model.command must not hold a NUL"),
    ],
)
def test_an_absurd_config_is_refused_by_its_cause(product, config, cause):
    product.configure(config)
    with pytest.raises(UserError, match=cause):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value"), [("CAPTURE_EXCLUDE", "["), ("SOURCES", "["), ("BRIEF_TOKENS", "9")]
)
def test_an_absurd_variable_is_refused_by_its_name(monkeypatch, name, value):
    monkeypatch.setenv(f"CLAUDE_MEMORY_{name}", value * 5000)
    with pytest.raises(UserError, match=name):
        load_settings()
