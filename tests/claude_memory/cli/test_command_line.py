import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.in_process import ingest
from tests.support.terminal import on_a_terminal
from tests.watchers.support import install_samples


def assert_one_clear_line(done, status, words):
    assert done.returncode == status
    assert done.stdout == ""
    assert re.fullmatch(r"claude-memory: [^\n]+\n", done.stderr)
    assert words in done.stderr


def test_a_path_that_is_no_transcript_changes_nothing(product, home):
    (notes := home / "notes.jsonl").write_text('{"shopping": ["milk"]}\n')
    good = product.transcript().say("Hello.").path
    assert_one_clear_line(product.attempt("ingest", good, home / "gone"), 1, "no such file")
    assert_one_clear_line(product.attempt("ingest", good, notes), 1, "is not a transcript")
    assert not product.data.exists()


def test_a_bad_config_stops_a_command(product):
    product.configure("[capture]\nexlude = []")
    assert_one_clear_line(product.attempt("ingest"), 1, "capture.exlude")
    assert_one_clear_line(product.attempt("serve"), 1, "capture.exlude")


@pytest.mark.parametrize("command", ["ingest", "facts", "serve", "export"])
def test_a_newer_database_is_left_as_it_is(product, command):
    product.run("db:init")
    database = product.data / "memory.db"
    with closing(sqlite3.connect(database)) as db:
        db.execute("PRAGMA user_version = 999")
    before = database.read_bytes()
    assert_one_clear_line(product.attempt(command), 1, "newer claude-memory")
    assert database.read_bytes() == before


def test_a_wrong_option_value_is_wrong_usage(product):
    assert_one_clear_line(product.attempt("changes", "--since", "soonish"), 2, "is not a time")
    assert_one_clear_line(product.attempt("facts", "--status", "old"), 2, "must be one of")


def test_stored_text_cannot_command_the_terminal(product):
    product.run("remember", "Title \x1b]0;owned\x07 and \x1b[2J clear")
    shown = on_a_terminal(product, "facts")
    assert "owned" in shown
    assert "\x1b]" not in shown
    assert "\x1b[2J" not in shown


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(product):
    product.transcript().say("Hello.")
    assert "Reading transcripts" in on_a_terminal(product, "ingest")
    assert product.attempt("ingest").stderr == ""


def test_commands_complete_in_the_shell(product):
    product.env = {
        "_CLAUDE_MEMORY_COMPLETE": "complete_bash",
        "COMP_WORDS": "claude-memory reca",
        "COMP_CWORD": "1",
    }
    assert product.run().split() == ["recall", "recap"]


def test_the_demo_touches_nothing(product):
    product.transcript().say("We use Zorblax for feature flags.")
    shown = product.run("demo")
    without_model, with_model = shown.split("this is a recorded answer")
    assert "Test against a real database" not in without_model
    assert "Test against a real database" in with_model
    assert "0 dropped" in with_model
    assert "PostgreSQL" in shown
    assert "Zorblax" not in shown
    assert not product.data.exists()


def test_a_fact_stated_to_one_agent_is_recalled_from_anothers_project(product, home):
    install_samples(home, "codex")
    ingest()
    (root,) = [project["root"] for project in product.json("projects")["projects"]]
    product.transcript(Path(root)).say("We use Zorblax for feature flags.")
    ingest()
    assert len(product.json("projects")["projects"]) == 1
    for query, value in (("which database?", "SQLite"), ("feature flags", "Zorblax")):
        assert product.json("recall", query, "--project", root)["facts"][0]["object"] == value
