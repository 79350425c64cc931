"""What people get wrong, and what they are told."""

import os
import subprocess

import pytest
from typer.main import get_command

from claude_memory.cli.app import build_app
from claude_memory.records.ids import short_session_id
from tests.claude_memory.cli.test_command_line import assert_one_clear_line
from tests.support.in_process import ingest


@pytest.fixture
def shop(product):
    subprocess.run(["git", "init", "-q", product.project()], check=True)
    product.transcript().say("We use MySQL as our database.")
    ingest()
    return product.project()


def test_a_purge_of_a_part_does_not_erase_the_project(product, shop):
    (shop / "src").mkdir()
    for part in ("src", "./typo", shop / "notes.txt"):
        assert_one_clear_line(product.attempt("forget", "--purge", "--yes", part), 1, "part of")
    (link := product.home / "link").symlink_to(shop)
    assert product.json("forget", "--purge", "--yes", f"{link}/")["messages"] == 1


def test_a_purge_says_how_many_facts_it_does_not_list(product):
    talk = product.transcript()
    for number in range(12):
        talk.say(f"Never edit the table orders_{number} by hand.")
    ingest()
    assert "and 2 more" in product.attempt("forget", "--purge", ".", stdin="n\n").stderr


def test_a_mistyped_project_is_not_taken_for_this_one(product, shop):
    for command in (["remember", "We use Redis", "--project"], ["projects", "merge", "."]):
        assert_one_clear_line(product.attempt(*command, "blog"), 1, "no known project")
    assert_one_clear_line(product.attempt("export", "--project", ""), 2, "is empty")


def test_a_deleted_project_is_still_found_by_a_relative_path(product):
    product.transcript("blog").say("We use MySQL as our database.")
    ingest()
    product.project("blog").rmdir()
    assert product.json("facts", "--project", "../blog")["facts"]


def test_remember_says_where_a_fact_went_and_what_it_replaced(product, shop):
    shown = product.run("remember", "We use PostgreSQL as our database")
    assert "replaces" in shown
    assert "MySQL" in shown
    assert "Stored for ~/code/shop." in shown
    assert_one_clear_line(product.attempt("remember", "-"), 2, "no words")


def test_finding_nothing_comes_with_the_next_step(product):
    assert "claude-memory init" in product.run("facts")
    assert "claude-memory sources" in product.run("ingest")
    product.transcript("blog").say("Hello.")
    ingest()
    assert "--all-projects" in product.run("recall", "hello")
    assert "claude_code" in product.run("search", "hello", "--agent", "claude")
    assert "past the last of 1" in product.run("sessions", "--all-projects", "--offset", 5)


def test_status_does_not_send_someone_back_to_init(product):
    product.run("init", "--yes", "--no-service", "--agent", "claude_code")
    assert "starts with your next agent" in product.run("status", "--all-projects")


def test_help_lists_every_command_whole(product):
    shown = product.run("help")
    listed = {line.split()[0] for line in shown.splitlines() if line.startswith("  ")}
    assert listed >= set(get_command(build_app()).commands)
    assert "..." not in shown.partition("\n")[2]
    assert shown.index("\n  recall ") < shown.index("\n  doctor ")
    assert shown.count("\n  recall ") == 1
    assert "--as-of" in product.run("help", "facts")


def test_sessions_begun_in_one_minute_are_told_apart():
    assert short_session_id("9fada089-2d4a-4188-9604-5fc20127fda8") == "9fada089"
    codex = ("01a2aba6-a697-7c50-8572-9b619997a3a0", "01a2aba6-e680-79f2-a822-9ca4a4085f01")
    opencode = ("ses_5d54598a1ffeAbCdEfGhIjKlMn", "ses_5d5451c07ffeOpQrStUvWxYzAb")
    assert len({short_session_id(id) for id in (*codex, *opencode)}) == 4


@pytest.mark.parametrize(
    ("command", "status"), [("facts", 0), ("export", 0), ("show 0000000000 --json", 1)]
)
def test_a_reader_that_leaves_does_not_change_the_status(product, command, status):
    reading, writing = os.pipe()
    os.close(reading)
    process = product.start(*command.split(), stdout=writing)
    os.close(writing)
    assert process.wait() == status


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_the_output_is_one_line(product):
    with open("/dev/full", "w") as full:
        process = product.start("export", stdout=full, stderr=subprocess.PIPE)
    assert process.communicate()[1] == b"claude-memory: No space left on device\n"
    assert process.returncode == 1


def test_a_narrow_encoding_and_a_closed_input_are_no_crash(product, shop):
    product.env["PYTHONIOENCODING"] = "latin-1"
    process = product.start("recall", "database", stdout=subprocess.PIPE)
    assert b"?We use MySQL" in process.communicate()[0]
    command = ["sh", "-c", "claude-memory forget --purge . <&-"]
    done = subprocess.run(command, cwd=shop, capture_output=True, text=True)
    assert done.stderr.endswith("pass --yes to go ahead without being asked\n")
