"""Real processes, killed, starved and crowded."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import zstandard

from tests.support.bridge import Bridge
from tests.support.in_process import facts, ingest, operate, stored_messages, typed
from tests.support.killing import run_until_killed
from tests.support.product import PROGRAM, wait_for

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")


def write_history(product):
    for number in range(6):
        session = product.transcript(f"p{number % 2}", days_ago=50 - number)
        session.say(f"We switched to {('MySQL', 'SQLite', 'MongoDB')[number % 3]}.").run(
            "make test"
        )
        for file in range(250):
            session.tool("Read", {"file_path": f"/src/{number}/{file}.py"}, "x" * 2000)


def contents():
    assert operate("maintenance.check")["ok"]
    messages = sorted((m.id, m.text, m.at) for m in stored_messages())
    return messages, facts()


@pytest.mark.parametrize("command", ["ingest", "sweep"])
def test_a_kill_at_any_statement_ends_in_the_same_store(product, monkeypatch, home, command):
    write_history(product)
    ingest()
    if command == "sweep":
        operate("maintenance.sweep")
    unbroken = contents()
    monkeypatch.setenv("CLAUDE_MEMORY_HOME", str(home / "broken"))
    if command == "sweep":
        ingest()
    kills = 0
    while run_until_killed(int(3 * 2.2**kills), command):
        kills += 1
    assert kills >= 4
    assert contents() == unbroken


def test_twenty_clients_across_restarts_lose_and_double_nothing(product):
    service, session = product.serve(), product.transcript()
    bridges = [Bridge(product) for _ in range(17)]

    def through_mcp(number):
        bridges[number].greet()
        for step in range(4):
            bridges[number].call(
                "memory_remember", text=f"Rule {number} of kind {step + 100} holds."
            )
            assert bridges[number].call("memory_recall", query=f"rule {number}")["facts"]

    def through_commands(number):
        for step in range(4):
            product.run("remember", f"Rule {number} of kind {step + 100} holds.")

    with ThreadPoolExecutor(20) as pool:
        clients = [pool.submit(through_mcp if n < 17 else through_commands, n) for n in range(20)]
        for stop, stored in ((signal.SIGKILL, 10), (signal.SIGTERM, 40)):
            session.say(f"Turn {stored}.")
            wait_for(lambda least=stored: len(facts()) >= least, 90)
            service.send_signal(stop)
            service.wait()
            service = product.serve()
        for client in clients:
            client.result()
    product.run("ingest")
    for process in (*(bridge.process for bridge in bridges), service):
        product.stop(process)
    assert [len(fact["receipts"]) for fact in facts("active")] == [1] * 80
    assert typed() == ["Turn 10.", "Turn 40."]
    assert "CancelledError" not in product.run("logs")
    assert operate("maintenance.check")["ok"]
    wait_for(lambda: not (product.data / "service.sock").exists())


@linux_only
def test_a_full_disk_holds_capture_up_until_there_is_room(product):
    session = product.transcript().say("Before.")
    service = product.serve()
    product.run("ingest")
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(service.pid, resource.RLIMIT_FSIZE, (4096, unlimited))
    session.say("During.")
    (problem,) = wait_for(lambda: product.status()["problems"])
    assert "full" in problem
    assert product.status()["lag_bytes"] > 0
    assert typed() == ["Before."]
    resource.prlimit(service.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wait_for(lambda: typed() == ["Before.", "During."])
    wait_for(lambda: product.status()["problems"] == [])


def test_a_read_only_folder_can_be_read_and_says_why_it_is_not_written(product):
    session = product.transcript().say("We use SQLite.")
    product.run("ingest")
    session.say("Later.")
    product.data.chmod(0o500)
    try:
        assert product.bound_by_permissions().json("facts")["total"] == 1
        assert "read-only" in product.status()["problems"][0]
        assert product.attempt("ingest").returncode == 1
    finally:
        product.data.chmod(0o700)
    product.run("ingest")
    assert typed() == ["Later.", "We use SQLite."]


def test_odd_files_do_not_stop_the_capture_of_others(product, home):
    folder = product.transcript().say("Plain.").path.parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "loop.jsonl").symlink_to("loop.jsonl")
    (folder / "up").symlink_to("..")
    (locked := product.transcript().say("Locked.").path).chmod(0)
    odd = product.transcript().say("Oddly named.").path
    if sys.platform == "linux":
        odd.rename(folder / os.fsdecode(b"\xff.jsonl"))
    (codex := home / ".codex" / "archived_sessions").mkdir(parents=True)
    with zstandard.open(codex / "rollout-bomb.jsonl.zst", "wb") as bomb:
        for _ in range(600):
            bomb.write(b"a" * 2**20)
    product.bound_by_permissions().serve()
    product.attempt("ingest")
    assert typed() == ["Oddly named.", "Plain."]
    problems = " ".join(product.status()["problems"])
    assert locked.name in problems
    assert "bomb" in problems
    locked.chmod(0o600)
    wait_for(lambda: "Locked." in typed())


@linux_only
def test_capture_goes_on_with_no_watches_left(product):
    session = product.transcript().say("One.")
    script = 'echo 0 > /proc/sys/user/max_inotify_watches && exec "$0" "$1"'
    in_own_namespace = ["unshare", "--user", "--map-root-user", "sh", "-c", script]
    if subprocess.run([*in_own_namespace, "true", ""], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    with subprocess.Popen([*in_own_namespace, PROGRAM, "serve"]) as service:
        try:
            assert "no file events" in wait_for(lambda: product.status()["problems"])[0]
            session.say("Two.")
            wait_for(lambda: typed() == ["One.", "Two."])
        finally:
            service.terminate()


def test_a_damaged_database_is_kept_and_a_backup_brings_the_memory_back(product):
    product.transcript().say("We use SQLite.")
    service = product.serve()
    product.run("ingest")
    product.run("remember", "Releases go out on Tuesdays.")
    copy = product.json("backup")["path"]
    product.stop(service)
    database = product.data / "memory.db"
    with closing(sqlite3.connect(database)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    damaged = database.read_bytes()[:8192] + b"\xff" * (database.stat().st_size - 8192)
    database.write_bytes(damaged)
    product.transcript().say("Later.")

    assert "is damaged" in product.attempt("ingest").stderr
    assert "is damaged" in product.status()["problems"][0]
    assert "restore" in product.attempt("doctor").stdout
    assert "no backup" in product.attempt("restore", database).stderr
    assert database.read_bytes() == damaged

    with open(product.json("restore", copy)["kept"], "rb") as kept:
        assert kept.read() == damaged
    product.run("ingest")
    assert typed() == ["Later.", "We use SQLite."]
    assert len(facts("active")) == 2


def test_a_restore_under_a_running_service_does_not_undo_a_purge(product):
    purged = product.transcript().say("We use Zorblax for feature flags.")
    service = product.serve()
    product.run("ingest")
    copy = product.json("backup", product.home / "copy.db")["path"]
    product.run("remember", "Releases go out on Tuesdays.")
    product.run("forget", "--purge", "--yes", purged.id)
    product.run("restore", copy)
    product.transcript().say("Later.")
    wait_for(lambda: typed() == ["Later."])
    assert facts() == []
    assert product.status()["pid"] == service.pid
    assert b"zorblax" not in product.stored_bytes().lower()


def test_a_damaged_database_gives_no_backup(product):
    product.transcript().say("We use SQLite.")
    ingest()
    with closing(sqlite3.connect(product.data / "memory.db")) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'claims'").fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    with (product.data / "memory.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "memory.db is damaged" in product.attempt("backup").stderr
    assert list((product.data / "backups").iterdir()) == []


def test_the_service_does_not_accept_a_read_only_database(product):
    ingest()
    (product.data / "memory.db").chmod(0o400)
    service = product.bound_by_permissions().start("serve", stderr=subprocess.PIPE)
    assert service.wait(15) == 1
    assert b"read-only" in service.stderr.read()
    (product.data / "memory.db").chmod(0o600)
    product.run("remember", "Releases go out on Tuesdays.")


@linux_only
def test_a_path_that_is_not_utf8_names_its_own_file(product, home):
    odd = os.fsdecode(b"caf\xe9")
    folder = product.project(odd)
    (folder / "package.json").write_text('{"dependencies": {"react": "19"}}')
    assert operate("projects.analyze", folder.parent)["facts"]
    transcript = product.transcript().say("Hello.").path.rename(folder / "one.jsonl")
    assert operate("sources.try_file", path=str(transcript))["records"]
    product.run("backup", folder / "copy.db")
    assert (folder / "copy.db").exists()
    product.run("restore", folder / "copy.db")
