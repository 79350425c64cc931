import json
import signal
import sqlite3
from contextlib import closing

from tests.support.in_process import ingest, operate, typed


def claude_code():
    return next(s for s in operate("status.status")["sources"] if s["name"] == "claude_code")


def test_reading_commands_create_nothing(product):
    status = product.json("status")
    assert status["running"] is False
    assert status["messages"] == 0
    assert status["problems"] == []
    assert product.json("facts")["facts"] == []
    assert not product.data.exists()


def test_lag_and_damage_are_counted(product):
    session = product.transcript().say("One.")
    session.append(b"{broken\n")
    assert claude_code()["lag_bytes"] == session.path.stat().st_size
    ingest()
    session.append(line := session.record("user", "Two."))
    source = claude_code()
    assert source["files"] == 1
    assert source["lag_bytes"] == len(line)
    assert source["skipped_lines"] == 1
    assert source["last_capture"]


def test_a_source_that_grows_with_no_typed_turns_is_a_problem(product):
    session = product.transcript()
    for _ in range(100):
        session.append(json.dumps({"type": "a-new-kind", "words": "x" * 300}).encode() + b"\n")
    ingest()
    (problem,) = operate("status.status")["problems"]
    assert "format may have changed" in problem
    assert product.attempt("status").returncode == 1


def test_a_sub_agents_transcript_with_no_typed_turns_is_no_problem(product):
    session = product.transcript()
    for _ in range(100):
        session.say("x" * 300, "assistant", isSidechain=True, agentId="a1")
    ingest()
    assert operate("status.status")["problems"] == []


def test_a_wrong_source_table_is_named_and_stops_no_other(product):
    product.configure('[[sources]]\nname = "mine"\nglob = 5')
    product.transcript().say("Hello.")
    assert "glob must be a string" in operate("capture.ingest")["problems"][0]
    assert "glob must be a string" in operate("status.sources")["problems"][0]
    assert typed() == ["Hello."]


def test_a_file_can_be_tested_without_being_stored(product):
    session = product.transcript().say("Use token=abc123 here.")
    session.append(b"{broken\n")
    first, second = product.json("sources", "test", session.path)["records"]
    assert first["messages"][0]["text"] == "Use token=[REDACTED] here."
    assert second["skipped"]
    assert "skipped:" in product.run("sources", "test", session.path)
    assert not product.data.exists()


def test_ingest_can_be_held_to_a_project_or_a_session(product):
    product.transcript("shop").say("Shop.")
    blog = product.transcript("blog").say("Blog.")
    product.transcript("other").say("Other.")
    operate("capture.ingest", product.project("shop"))
    assert typed() == ["Shop."]
    operate("capture.ingest", session_id=blog.id, source="claude_code")
    assert typed() == ["Blog.", "Shop."]


def test_a_table_that_finds_no_turn_is_named_with_its_key_until_all_is_read(product, home):
    (log := home / "log.jsonl").write_text('{"role": "user", "text": "Hello."}\n')
    table = f'[[sources]]\nname = "h"\nglob = "{log}"\nrole = "role"\n'
    product.configure(table + 'text = "txet"')
    ingest()
    assert "no text at txet" in operate("status.status")["problems"][0]
    product.configure(table + 'text = "text"')
    assert "ingest --reread" in operate("status.status")["problems"][0]
    operate("capture.ingest", reread=True)
    assert operate("status.status")["problems"] == []
    assert typed() == ["Hello."]


def test_a_second_folder_of_one_agent_has_its_own_sessions(product, home):
    product.transcript().say("One.")
    product.transcript().say("Two.")
    (home / ".claude").rename(home / "devbox")
    product.transcript().say("Three.")
    product.configure('[[sources]]\nname = "devbox"\nformat = "claude_code"\nroot = "~/devbox"')
    ingest()
    sessions = {s["name"]: s["sessions"] for s in operate("status.status")["sources"] if s["files"]}
    assert sessions == {"claude_code": 1, "devbox": 2}


def test_a_hung_service_is_a_problem(product):
    service = product.serve()
    service.send_signal(signal.SIGSTOP)
    try:
        status = product.attempt("status", "--json")
    finally:
        service.send_signal(signal.SIGCONT)
    (problem,) = json.loads(status.stdout)["problems"]
    assert status.returncode == 1
    assert f"(pid {service.pid}) does not answer" in problem


def test_a_source_whose_folder_cannot_be_read_is_not_healthy(product):
    folder = product.transcript().say("Tidy the shop").path.parents[1]
    folder.chmod(0)
    try:
        sources = product.bound_by_permissions().status()["sources"]
    finally:
        folder.chmod(0o700)
    assert [source["name"] for source in sources if not source["healthy"]] == ["claude_code"]


def test_the_size_on_disk_counts_the_write_ahead_log(product):
    product.serve()
    product.run("remember", "We use MySQL")
    with closing(sqlite3.connect(product.data / "memory.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM facts").fetchone()  # It keeps the log from emptying.
        product.run("remember", "Never push to main")
        assert product.status()["database_bytes"] > (product.data / "memory.db").stat().st_size
