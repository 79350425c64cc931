import os
import stat
import time
from datetime import UTC, datetime

import pytest

from claude_memory.errors import UserError
from claude_memory.pipeline.redact.entries import MAX_MESSAGE, PRIVATE_NOTICE
from claude_memory.pipeline.redact.records import redact_message
from claude_memory.projects.exclusion import exclusion
from tests.support.in_process import ingest, operate, stored_messages, texts, typed
from tests.support.product import wait_for


@pytest.mark.parametrize(
    ("pattern", "path", "excluded"),
    [
        ("~/clients/**", "clients", True),
        ("~/clients/**", "clients/acme/api", True),
        ("~/clients/**", "clients-old/acme", False),
        ("~/clients", "clients/acme", True),
        ("~/clients/", "clients/acme", True),
        ("~/code/*-secret", "code/top-secret/src", True),
        ("~/code/*-secret", "code/open/top-secret", False),
        ("**/acme", "code/acme/api", True),
        ("acme", "code/acme", True),
        ("acme", "code/acme2", False),
        ("~/a (1)", "a (1)/b", True),
        ("", "code", False),
    ],
)
def test_an_exclusion_pattern_matches_the_right_folders(home, pattern, path, excluded):
    exclusion.cache_clear()
    assert exclusion((pattern,))(str(home / path)) is excluded


def test_an_excluded_project_leaves_no_text_by_any_route(product, home):
    product.configure('[capture]\nexclude = ["~/code/acme/**"]')
    acme = product.project("acme")
    (link := home / "shortcut").symlink_to(acme)
    hidden = (
        product.transcript(acme, branch="zanzibar").say("We use Zanzibar.").run("deploy zanzibar")
    )
    hidden.append(
        b'{"type":"ai-title","aiTitle":"zanzibar","sessionId":"%s"}\n' % hidden.id.encode()
    )
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "ls zanzibar"}}
    hidden.append(hidden.record("assistant", [call]))
    product.transcript(link).say("Zanzibar, by a link.")
    visitor = product.transcript("shop").say("Hello.").say("Zanzibar, after cd.", cwd=str(acme))
    visitor.tool("Read", {"file_path": str(acme / "zanzibar.txt")})
    for command in (
        "cat $HOME/code/acme/zanzibar",
        "tool --file=~/code/acme/zanzibar",
        "echo hi >../acme/zanzibar",
        f"(cd '{acme}/a zanzibar'&&ls)",
    ):
        visitor.run(command, "zanzibar", failed=True)
    visitor.tool("Grep", {"pattern": "zanzibar", "path": str(acme)})
    neighbour = product.transcript(acme.parent)
    for command in ("cd acme && ls zanzibar", "git -C acme log zanzibar", "grep -r zanzibar acme"):
        neighbour.run(command, "zanzibar", failed=True)
    neighbour.tool("Glob", {"pattern": "zanzibar*", "path": "acme"})

    ingest()
    ingest(hidden.path)
    with pytest.raises(UserError, match="excluded"):
        operate("corrections.remember", acme, text="We use Zanzibar.", scope="global")

    assert typed() == ["Hello."]
    assert b"zanzibar" not in product.stored_bytes().lower()


def test_secrets_reach_no_file_not_even_while_a_call_awaits_its_result(product):
    session = product.transcript().say("Log in with password=hunter2 <private>ssn 991</private>")
    session.run("deploy --token hunter2", "error: postgres://a:hunter2@db refused", failed=True)
    call = {
        "type": "tool_use",
        "id": "t1",
        "name": "Bash",
        "input": {"command": "x --password hunter2"},
    }
    session.append(session.record("assistant", [call]))
    session.append(
        b'{"type":"ai-title","aiTitle":"ssn 991","sessionId":"%s"}\n' % session.id.encode()
    )
    ingest()
    assert b"hunter2" not in product.stored_bytes()
    assert b"ssn 991" not in product.stored_bytes()

    result = {"type": "tool_result", "tool_use_id": "t1", "content": "done"}
    session.append(session.record("user", [result]))
    ingest()
    assert [message.text for message in stored_messages()] == [
        "Log in with password=[REDACTED]",
        "Bash: deploy --token [REDACTED] -> failed: error: postgres://a:[REDACTED]@db refused",
        "Bash: x --password [REDACTED] -> ok",
    ]


def test_only_a_persons_unclosed_tag_takes_the_rest_and_it_leaves_a_notice(product):
    advice = "Pass <secret> to the tool. Then raise the timeout."
    session = product.transcript().say("We use SQLite. <private>We use Neo4j.")
    session.say(advice, "assistant").run("vault put <secret> -f", "usage: <secret> x", failed=True)
    ingest()
    stored = stored_messages()
    assert [message.text for message in stored] == [
        f"We use SQLite.\n\n{PRIVATE_NOTICE}",
        advice,
        "Bash: vault put <secret> -f -> failed: usage: <secret> x",
    ]
    assert texts() == ["We use SQLite."]
    assert list(map(redact_message, stored)) == stored


def test_pasted_text_is_evidence_and_states_no_facts(product):
    paste = '<pasted_content id="1">We use MongoDB. token=abc123</pasted_content id="1">'
    product.transcript().say(f"Read this:\n{paste}\nWe use SQLite.")
    ingest()
    assert "We use MongoDB." in typed()[0]
    assert texts() == ["We use SQLite."]


def test_a_long_message_is_cut_visibly(product):
    product.transcript().say("word!" * MAX_MESSAGE)
    ingest()
    assert typed()[0].endswith(f"[cut by claude-memory: {4 * MAX_MESSAGE} more characters]")


def test_what_is_said_during_a_pause_is_never_stored(product):
    product.transcript().say("Before.")
    operate("pausing.pause")
    during = product.transcript(days_ago=0).say("During.")
    ingest()
    assert operate("status.status")["paused"]
    wait_for(lambda: datetime.now(UTC) > during.at)
    operate("pausing.resume")
    during.at = datetime.now(UTC)
    during.say("After.")
    operate("capture.ingest", reread=True)
    assert typed() == ["After.", "Before."]
    assert b"During" not in product.stored_bytes()


@pytest.mark.parametrize(("paused", "accepted"), [(False, ["Celery"]), (True, [])])
def test_a_yes_accepts_nothing_from_before_a_pause(product, paused, accepted):
    talk = product.transcript().say("I recommend Celery for the job queue.", "assistant")
    ingest()
    if paused:
        operate("pausing.pause")
        operate("pausing.resume")
    talk.at = datetime.now(UTC)
    talk.say("yes, go with that")
    ingest()
    for _ in ("as captured", "as rebuilt"):
        assert [fact["object"] for fact in product.facts()] == accepted
        product.run("rebuild")


def test_a_pause_holds_for_a_log_with_no_times(product, home):
    def say(text):
        with log.open("a") as file:
            file.write(f'{{"r": "user", "t": "{text}"}}\n')
        os.utime(log, ns=(said_at := time.time_ns(), said_at))
        wait_for(lambda: time.time_ns() > said_at + 10**6)

    log = home / "log.jsonl"
    product.configure(f'[[sources]]\nname = "h"\nglob = "{log}"\nrole = "r"\ntext = "t"')
    say("Before.")
    operate("pausing.pause")
    say("During.")
    operate("pausing.resume")
    say("After.")
    for reread in (False, True):
        operate("capture.ingest", reread=reread)
        assert sorted(typed()) == ["After.", "Before."]


def test_a_pause_outlasts_a_damaged_database(product):
    product.transcript().say("Before.")
    ingest()
    backup = product.json("backup")["path"]
    product.run("pause")
    (product.data / "memory.db").write_bytes(b"damaged" * 1000)
    product.run("restore", backup)
    assert product.status()["paused"]


def test_a_running_service_can_be_paused_while_the_settings_are_wrong(product):
    product.serve()
    product.configure("not toml")
    assert product.json("pause")["paused"]


def test_only_the_owner_can_read_the_data(product):
    product.transcript().say("Hello.")
    product.serve()
    product.run("backup")
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in product.data.rglob("*")}
    assert len(modes) >= 6
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in modes}
    assert stat.S_IMODE(product.data.stat().st_mode) == 0o700
