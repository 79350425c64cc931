"""What each hook event does. tests/claude_memory/client/test_hook.py has the process itself."""

import json
import os

import pytest

from claude_memory.delivery.channels import record_channel
from claude_memory.delivery.hooks import answer_alone
from claude_memory.instructions.targets import CLAUDE_RULE
from claude_memory.service.tasks.sweep import LAST_SWEEP
from claude_memory.store import llm_queue, state
from claude_memory.store.lock import writer_lock
from tests.support import in_process


@pytest.fixture
def fire(product):
    """Handles an event with no service, and returns the last answer."""

    def run(name, session=None, agent=None, **fields):
        event = {"hook_event_name": name, "cwd": str(product.project()), "session_id": "next"}
        if session:
            event |= {"session_id": session.id, "transcript_path": str(session.path)}
        ours, theirs = os.pipe()
        answer_alone(json.dumps(event | fields).encode(), agent, theirs)
        os.close(theirs)
        with open(ours, "rb") as pipe:
            return json.loads([b"", *pipe.read().splitlines()][-1] or "{}")

    return run


@pytest.fixture
def context(fire):
    def run(name, *args, **fields):
        answer = fire(name, *args, **fields)
        if not answer:
            return ""
        assert answer["hookSpecificOutput"]["hookEventName"] == name
        return answer["hookSpecificOutput"]["additionalContext"]

    return run


@pytest.mark.parametrize("source", ["startup", "clear", "compact"])
def test_a_session_starts_with_what_was_not_yet_read(product, context, source):
    product.transcript().say("We use PostgreSQL.")
    assert "PostgreSQL" in context("SessionStart", source=source)


def test_a_resumed_session_is_told_only_what_its_context_lacks(product, context):
    other, own = product.transcript().say("We use PostgreSQL."), product.transcript()
    attachment = {"type": "hook_additional_context", "content": [context("SessionStart", own)]}
    own.append(own.record("attachment", [], attachment=attachment))
    assert context("SessionStart", own, source="resume") == ""

    other.say("We deploy on Heroku.")
    told = context("SessionStart", own, source="resume")
    assert "Heroku" in told
    assert "PostgreSQL" not in told

    own.append(own.record("system", [], subtype="compact_boundary"))
    assert "PostgreSQL" in context("SessionStart", own, source="resume")


def test_the_hook_prints_nothing_when_the_brief_is_empty(fire):
    assert fire("SessionStart") == {}


@pytest.mark.parametrize("name", ["Stop", "AfterAgent", "PreCompact", "SessionEnd"])
def test_a_flushing_event_ingests_its_own_transcript(product, fire, name):
    product.transcript().say("Another session.")
    assert fire(name, product.transcript().say("This session.")) == {}
    assert in_process.typed() == ["This session."]


@pytest.mark.parametrize(
    ("name", "fields", "refreshes"),
    [
        ("SessionEnd", {}, True),
        ("PreCompact", {}, True),
        ("Notification", {"notification_type": "idle_prompt"}, True),
        ("PreCompress", {"trigger": "manual"}, True),
        ("PreCompress", {"trigger": "auto"}, False),
        ("Notification", {"notification_type": "permission_prompt"}, False),
        ("Stop", {}, False),
    ],
)
def test_idle_events_sweep_and_refresh_the_snapshot(product, fire, name, fields, refreshes):
    in_process.operate("publish.publish", product.project())
    fire(name, product.transcript().say("We use PostgreSQL."), **fields)
    assert ("PostgreSQL" in (product.project() / CLAUDE_RULE).read_text()) == refreshes
    assert bool(in_process.read(state.get, LAST_SWEEP)) == refreshes


@pytest.mark.parametrize(("name", "queues"), [("PreCompact", 1), ("SessionEnd", 1), ("Stop", 0)])
def test_a_closing_event_queues_the_session_for_the_model(product, fire, name, queues):
    product.configure('[model]\nbackend = "claude"')
    fire(name, session := product.transcript().say("Hello"))
    assert list(in_process.read(llm_queue.hurried)) == [session.id] * queues


def test_a_deleted_snapshot_or_a_teammates_is_left_as_it_is(product, fire):
    in_process.operate("publish.publish", product.project("other"))
    (product.project("other") / ".claude").rename(product.project() / ".claude")
    before = (product.project() / CLAUDE_RULE).read_text()
    for name in ("shop", "other"):
        session = product.transcript(name).say("We use PostgreSQL.")
        fire("SessionEnd", session, cwd=str(session.project))
    assert (product.project() / CLAUDE_RULE).read_text() == before
    assert list(product.project("other").iterdir()) == []


def test_a_refresh_keeps_what_a_teammate_has_published_since(product, fire):
    for text in ("Never push to main.", "Never edit dist/."):
        in_process.operate("corrections.remember", product.project(), text=text)
    in_process.operate("publish.publish", product.project())
    snapshot = product.project() / CLAUDE_RULE
    pulled = snapshot.read_text().replace("- Never push", "- Never skip the review.\n- Never push")
    snapshot.write_text(pulled)
    fire("SessionEnd", product.transcript().say("We use PostgreSQL."))
    assert snapshot.read_text() == pulled
    in_process.operate("purge.purge", id=in_process.fact_about("dist/")["id"])
    assert snapshot.read_text() == pulled.replace("- Never edit dist/.\n", "") != pulled


def test_the_brief_leaves_out_what_this_agents_snapshot_says(product, context):
    in_process.operate("corrections.remember", product.project(), text="We use PostgreSQL.")
    in_process.operate("publish.publish", product.project())
    assert "PostgreSQL" not in context("SessionStart")
    assert "PostgreSQL" in context("SessionStart", transcript_path="/x/rollout-1.jsonl")


@pytest.mark.parametrize(("channel", "briefs"), [("hook", True), ("instructions", False)])
def test_the_hook_briefs_unless_another_channel_does(product, context, channel, briefs):
    product.transcript().say("We use PostgreSQL.")
    record_channel(product.data, "codex", channel)
    assert bool(context("SessionStart", agent="codex")) == briefs


def test_the_hook_briefs_while_another_process_writes(product, context):
    in_process.ingest(product.transcript().say("We use PostgreSQL.").path)
    with writer_lock(product.data):
        assert "PostgreSQL" in context("SessionStart")


@pytest.mark.parametrize("name", ["memory.db", "config.toml"])
def test_a_fault_is_mentioned_once_each_time_it_comes(product, fire, name):
    product.configure("")
    for _ in range(2):
        (product.data / name).write_bytes(b"[damaged" * 1000)
        assert fire("SessionEnd") == {}
        assert name in fire("SessionStart")["systemMessage"]
        assert fire("SessionStart") == fire("Stop") == {}
        (product.data / name).unlink()
        assert fire("SessionStart") == {}


@pytest.mark.parametrize("value", [None, 3, [], {}, "", "\0", "\ud800", "relative", "/gone/away"])
def test_an_event_with_odd_fields_is_no_error(product, fire, value):
    product.configure("[hooks]\non_prompt = true\non_file_read = true\nextract_on_stop = true")
    keys = ("cwd", "session_id", "transcript_path", "prompt", "tool_input", "source")
    for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"):
        assert fire(name, tool_name="Read", **dict.fromkeys(keys, value)) == {}


def test_the_optional_hooks_are_off_by_default(product, fire):
    session = product.transcript().say("We use PostgreSQL.").edit("db.py")
    in_process.ingest(session.path)
    assert fire("Stop", session) == fire("UserPromptSubmit", prompt="Tune PostgreSQL") == {}
    assert fire("PreToolUse", tool_name="Read", tool_input={"file_path": "db.py"}) == {}


def test_a_prompt_brings_what_changed_elsewhere_once(product, context):
    product.configure("[hooks]\non_prompt = true")
    other, own = product.transcript().say("We use MySQL."), product.transcript()
    context("SessionStart", own)
    assert context("UserPromptSubmit", own, prompt="Tune MySQL") == ""

    other.say("We switched from MySQL to PostgreSQL.")
    in_process.ingest(other.path, own.say("We deploy on Heroku.").path)
    assert context("UserPromptSubmit", own, prompt="<task-notification>x</task-notification>") == ""
    told = context("UserPromptSubmit", own, prompt="Go on")
    assert "PostgreSQL" in told
    assert "replaces" in told
    assert "Heroku" not in told
    assert context("UserPromptSubmit", own, prompt="Go on") == ""

    in_process.operate("corrections.forget", id=in_process.fact_about("PostgreSQL")["id"])
    assert "No longer holds" in context("UserPromptSubmit", own, prompt="Go on")


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Add an index in postgres", "PostgreSQL"),
        ("Store the refund prices as floats", "integer cents"),
        ("Why does the invoice export time out?", None),
        ("Fix the export button", None),
        ("Write a haiku about the store", None),
        ("ok", None),
    ],
)
def test_a_prompt_brings_only_strong_matches(product, context, prompt, expected):
    product.configure("[hooks]\non_prompt = true")
    earlier = product.transcript().say("We use PostgreSQL. Always store prices as integer cents.")
    earlier.reply("The invoice export timed out because of a missing index.")
    in_process.ingest(earlier.path)
    told = context("UserPromptSubmit", prompt=prompt)
    assert expected in told if expected else told == ""
    assert context("UserPromptSubmit", prompt=prompt) == ""


def test_reading_a_file_brings_its_history_once(product, context):
    product.configure("[hooks]\non_file_read = true")
    earlier = (
        product.transcript().say("Fix the rounding.").edit("src/cart.py").reply("Half up now.")
    )
    in_process.ingest(earlier.say("Never import requests in cart.py.").path)

    def read(path, session=None):
        file = {"file_path": str(product.project() / path)}
        return context("PreToolUse", session, tool_name="Read", tool_input=file)

    told = read("src/cart.py")
    assert all(words in told for words in ("Fix the rounding", "Half up", "requests"))
    assert read("src/cart.py") == read("src/art.py") == read("src/cart.py", earlier) == ""


@pytest.fixture
def lesson(product):
    when = {"paths": ["src/ledger/**/*.py"], "commands": ["alembic"], "errors": ["E_BULK"]}
    text = "Update one account at a time."
    fact = {"predicate": "lesson", "object": text, "text": text, "quote": text, "when": when}
    in_process.operate("corrections.store_extraction", product.project(), facts=[fact])
    return text


def shell(command, tool="Bash", **more):
    return {"tool_name": tool, "tool_input": {"command": command}, **more}


READ_LEDGER = {"tool_name": "Read", "tool_input": {"file_path": "src/ledger/post.py"}}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("PostToolUse", READ_LEDGER),
        ("PostToolUse", READ_LEDGER | {"tool_name": "Edit"}),
        ("PostToolUse", shell("sed -n 1,9p src/ledger/tax/vat.py")),
        ("PostToolUse", shell("*** Update File: src/ledger/post.py\n+x", "apply_patch")),
        ("PostToolUse", shell("cd db && ENV=test uv run alembic upgrade head")),
        ("PostToolUse", shell("make | tail", tool_response={"stdout": "", "stderr": "E_BULK"})),
        ("PostToolUse", shell("make", tool_response="Error E_BULK")),
        ("PostToolUseFailure", shell("make", error="Exit code 1\nE_BULK")),
        ("AfterTool", shell("make", "run_shell_command", tool_response={"llmContent": "E_BULK"})),
        ("UserPromptSubmit", {"prompt": "I get E_BULK"}),
    ],
)
def test_a_fact_comes_once_on_the_occasion_that_it_names(context, lesson, name, fields):
    assert lesson in context(name, **fields)
    assert context(name, **fields) == ""


@pytest.mark.parametrize(
    "fields",
    [
        shell("echo alembic; alembics"),
        shell("cat src/ledgers/post.py ../other/src/ledger/post.py"),
        {"tool_name": "Read", "tool_input": {"file_path": "a.py"}, "tool_response": "E_BULK"},
    ],
)
def test_a_fact_does_not_come_on_a_similar_occasion(context, lesson, fields):
    assert context("PostToolUse", **fields) == ""


def test_facts_with_when_can_be_turned_off(product, context, lesson):
    product.configure("[hooks]\nwhen_facts = false")
    assert context("PostToolUse", **READ_LEDGER) == ""


def test_a_fact_in_the_brief_comes_with_its_file_only_to_a_subagent(context, lesson):
    assert lesson in context("SessionStart")
    assert context("PostToolUse", **READ_LEDGER) == ""
    assert lesson in context("PostToolUse", agent_id="a1", **READ_LEDGER)


@pytest.mark.parametrize(("source", "comes_again"), [("compact", True), ("resume", False)])
def test_a_fact_comes_again_only_if_the_context_lost_it(
    product, context, lesson, source, comes_again
):
    product.configure("[brief]\ntokens = 0")
    context("PostToolUse", **READ_LEDGER)
    context("SessionStart", source=source)
    assert (lesson in context("PostToolUse", **READ_LEDGER)) is comes_again


def test_stop_asks_for_an_extraction_once_after_a_promising_turn(product, context):
    product.configure("[hooks]\nextract_on_stop = true")
    session = product.transcript().say("Fix the failing test.")
    assert context("Stop", session) == ""
    session.say("From now on, always run the linter first.")
    assert context("Stop", session, stop_hook_active=True) == ""
    assert context("Stop", session, turn_id="from Codex") == ""
    assert "memory_store_extraction" in context("Stop", session)
    assert context("Stop", session.reply("Stored.")) == ""


def test_stop_asks_for_an_extraction_after_a_correction(product, context):
    product.configure("[hooks]\nextract_on_stop = true")
    session = product.transcript().say("Add a test.").reply("I mocked the database.")
    assert "memory_store_extraction" in context("Stop", session.say("why is this mocked??"))
