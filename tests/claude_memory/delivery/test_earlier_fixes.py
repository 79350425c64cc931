import json
import os

import pytest

from claude_memory.delivery.hooks import answer_alone
from tests.support.in_process import ingest

ERROR = "/srv/a/db.py:88: OperationalError: no such column: baskets.voucher_id (0.31s)"
AGAIN = "/home/b/db.py:104: OperationalError: no such column: baskets.voucher_id (2.5s)"


@pytest.fixture
def told(product):
    session = product.transcript(days_ago=9).say("Get the basket tests green.")
    session.run("pytest", f"Exit code 1\n{ERROR}", failed=True).run("make migrate").run("pytest")
    session.reply("All pass. The root cause was a stale test database.")
    session.run("make lint", "[lint] ERROR task failed", failed=True).edit("a.py").run("make lint")
    session.run("make docs", "Error: socket hang up", failed=True).run("make docs")
    ingest()

    def fire(name="PostToolUseFailure", **fields):
        event = {"hook_event_name": name, "cwd": str(product.project()), "session_id": "next"}
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest -x"}}
        ours, theirs = os.pipe()
        answer_alone(json.dumps(event | call | fields).encode(), None, theirs)
        os.close(theirs)
        with open(ours) as pipe:
            return pipe.read().strip()

    return fire


def test_the_same_error_brings_its_fix_and_cause_once(told):
    answer = told(error=f"Exit code 1\n{AGAIN}")
    assert "Ran: make migrate" in answer
    assert "The root cause was a stale test database." in answer
    assert told(error=AGAIN) == ""


def test_codex_gets_the_fix_without_an_exit_status(told):
    assert "make migrate" in told("PostToolUse", turn_id="1", tool_response=AGAIN)


def test_gemini_gets_the_fix(told):
    output = f"<untrusted_context>\nOutput: {AGAIN}\nExit Code: 1\n</untrusted_context>"
    gemini = {"transcript_path": "session-1.jsonl", "timestamp": "now"}
    call = {"tool_name": "run_shell_command", "tool_response": {"llmContent": output}}
    assert "make migrate" in told("AfterTool", **gemini, **call)


@pytest.mark.parametrize(
    "error",
    [
        AGAIN.replace("voucher_id", "total"),
        "[lint] ERROR task failed",
        "Error: socket hang up",
        "Exit code 1",
    ],
    ids=["another column", "says nothing", "went away by itself", "no output"],
)
def test_other_failures_bring_nothing(told, error):
    assert told(error=error) == ""


def test_a_command_that_passed_brings_nothing(told):
    assert told("PostToolUse", tool_response={"stdout": AGAIN}) == ""


def test_the_setting_turns_it_off(product, told):
    product.configure("[hooks]\non_failure = false")
    assert told(error=AGAIN) == ""


def test_a_pasted_error_brings_its_fix(product, told):
    product.configure("[hooks]\non_prompt = true")
    assert told("UserPromptSubmit", prompt="Add the column baskets.voucher_id") == ""
    assert "make migrate" in told("UserPromptSubmit", prompt=f"CI says:\n{AGAIN}\nwhy?")
