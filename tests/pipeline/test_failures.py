"""A message that a stage cannot handle costs that message alone, is reported, and can be mended."""

import pytest

from claude_memory.pipeline.distill import claims
from claude_memory.pipeline.redact import entries
from claude_memory.pipeline.resolve.resolver import Resolver
from claude_memory.store import failures, messages
from claude_memory.watchers.builtin import FORMATS
from claude_memory.watchers.source import Source
from tests.support.in_process import operate, texts, typed

BEFORE, POISON, AFTER = "We use pnpm.", "We use Redis for the zebra cache.", "We use Postgres."
STAGES = {
    "parsed": (FORMATS["claude_code"].parser, "feed"),
    "redacted": (entries, "redact"),
    "distilled": (claims, "distill_turn"),
    "indexed": (messages, "insert"),
    "resolved": (Resolver, "apply"),
}
every_stage = pytest.mark.parametrize("stage", STAGES)


@pytest.fixture
def session(product):
    transcript = product.transcript()
    for text in (BEFORE, POISON, AFTER):
        transcript.say(text)
    return transcript


def ingest_with_bug(owner, name):
    """Reads every source while the function raises on any argument that mentions a zebra."""
    real = getattr(owner, name)

    def faulty(*arguments, **options):
        if "zebra" in repr(arguments):
            raise SystemError(repr(arguments))
        return real(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, faulty)
        return operate("capture.ingest")


def problems():
    return operate("status.status")["problems"]


def known():
    return {name for name in ("pnpm", "Redis", "Postgre") if name in " ".join(texts())}


@every_stage
def test_a_bug_costs_only_the_facts_of_its_message(session, stage):
    ingest_with_bug(*STAGES[stage])
    assert known() == {"pnpm", "Postgre"}


@pytest.mark.parametrize("stage", ["distilled", "resolved"])
def test_a_message_that_gives_no_facts_is_still_stored(session, stage):
    ingest_with_bug(*STAGES[stage])
    assert POISON in typed()


@every_stage
def test_ingest_and_a_later_status_name_the_stage_and_quote_nothing(session, stage):
    [problem] = ingest_with_bug(*STAGES[stage])["problems"]
    assert f"could not be {stage}" in problem
    assert "zebra" not in problem
    assert problems() == [problem]


@every_stage
def test_rereading_recovers_from_a_stage_failure_and_clears_the_problem(session, stage):
    ingest_with_bug(*STAGES[stage])
    assert operate("capture.ingest", reread=True)["problems"] == []
    assert typed() == sorted([BEFORE, POISON, AFTER])
    assert known() == {"pnpm", "Redis", "Postgre"}
    assert problems() == []


@every_stage
def test_an_upgrade_retries_a_stage_failure_unasked(session, stage, monkeypatch):
    ingest_with_bug(*STAGES[stage])
    monkeypatch.setattr(failures, "VERSION", "the next")
    assert operate("capture.ingest")["problems"] == []
    assert known() == {"pnpm", "Redis", "Postgre"}


def test_failures_add_up_as_the_file_grows(session):
    ingest_with_bug(*STAGES["redacted"])
    session.say("Another zebra.")
    ingest_with_bug(*STAGES["redacted"])
    session.say("All is well.")
    [problem] = operate("capture.ingest")["problems"]
    assert f"{session.path}: 2 messages" in problem


def test_nothing_that_redaction_fails_on_is_stored(product, session):
    session.title("A zebra title")
    session.run("echo zebra")
    call = {"type": "tool_use", "id": "open", "name": "Bash", "input": {"command": "cat zebra"}}
    session.append(session.record("assistant", [call]))
    ingest_with_bug(*STAGES["redacted"])
    assert typed() == sorted([BEFORE, AFTER])
    assert b"zebra" not in product.stored_bytes()


def test_a_bug_that_stops_a_whole_file_is_reported_until_it_is_read(product):
    product.transcript("zebra").say(BEFORE)
    reported = ingest_with_bug(Source, "read")["problems"]
    assert problems() == reported != []
    assert operate("capture.ingest")["problems"] == []


def test_a_transcript_that_is_gone_is_no_longer_a_problem(session):
    ingest_with_bug(*STAGES["redacted"])
    session.path.unlink()
    assert problems() == []


@pytest.mark.parametrize("command", ["status", "doctor", "init --yes --no-service"])
def test_commands_fail_over_a_stage_failure_with_no_service(product, session, command):
    ingest_with_bug(*STAGES["redacted"])
    result = product.attempt(*command.split())
    assert result.returncode == 1
    assert "could not be redacted" in " ".join((result.stdout + result.stderr).split())
