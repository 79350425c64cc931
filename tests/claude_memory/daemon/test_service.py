import json
import os
import shutil
import signal
import socket
from subprocess import PIPE

import pytest

from claude_memory.client.operations import call_service
from claude_memory.store import stats
from tests.support.in_process import read, typed
from tests.support.product import wait_for


def test_the_service_follows_a_folder_that_comes_goes_and_returns(product, home):
    product.serve()
    session = product.transcript().say("One.")
    wait_for(lambda: typed() == ["One."])
    session.say("Two.")
    wait_for(lambda: typed() == ["One.", "Two."])
    shutil.rmtree(home / ".claude")
    product.transcript().say("Three.")
    wait_for(lambda: typed() == ["One.", "Three.", "Two."])
    assert product.status()["problems"] == []


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_only_one_service_runs_for_a_data_folder_and_it_stops_cleanly(product, stop):
    service = product.serve(stderr=PIPE)
    second = product.attempt("serve")
    assert second.returncode == 1
    assert f"pid {service.pid}" in second.stderr
    service.send_signal(stop)
    assert service.wait(10) == 0
    assert service.stderr.read() == b""
    assert not (product.data / "service.sock").exists()


def test_an_exclusion_holds_from_the_moment_it_is_saved(product):
    product.serve()
    product.configure('[capture]\nexclude = ["~/code/acme"]')
    product.transcript("acme").say("Hidden.")
    product.transcript("shop").say("Shown.")
    product.run("ingest")
    assert typed() == ["Shown."]


def test_the_log_has_named_events_and_no_transcript_text(product):
    product.serve()
    following = product.start("logs", "--follow", "--json", stdout=PIPE)
    assert "service.started" in following.stdout.readline().decode()
    product.transcript().say("Zanzibar.").append(b'{"Zanzibar\n')
    product.attempt("explain", "Zanzibar")
    assert any(b"batch.stored" in line for line in following.stdout)
    log = (product.data / "logs" / "service.jsonl").read_text()
    assert "Zanzibar" not in log
    assert all(
        {"event", "level", "timestamp"} <= json.loads(line).keys() for line in log.splitlines()
    )
    assert "service.started" in product.run("logs")


def test_the_service_notifies_systemd_that_it_is_ready_and_alive(product, home):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(home / "notify"))
        manager.settimeout(30)
        product.env = {"NOTIFY_SOCKET": str(home / "notify"), "WATCHDOG_USEC": "300000"}
        product.start("serve")
        assert [manager.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


def test_a_data_folder_too_deep_for_a_socket_works(product, home):
    product.env["CLAUDE_MEMORY_HOME"] = str(home / ("deep folder " * 12))
    product.serve()
    assert product.json("remember", "We use SQLite.")["fact"]["status"] == "active"


def test_a_backfill_takes_the_newest_first(product):
    for age in (5, 1, 9):
        path = product.transcript().say(f"Age {age}.").path
        os.utime(path, (1e9 - age, 1e9 - age))
    product.run("ingest")
    arrivals = read(
        lambda db: [row[0] for row in db.execute("SELECT text FROM messages ORDER BY seq")]
    )
    assert arrivals == ["Age 1.", "Age 5.", "Age 9."]


def test_a_relative_data_folder_keeps_its_settings(product, home):
    product.configure("")
    product.env["CLAUDE_MEMORY_HOME"] = "../../memory"
    product.serve()
    product.configure('[capture]\nexclude = ["acme"]')
    product.transcript("acme").say("Secret.")
    product.transcript().say("One.")
    product.run("ingest")
    assert typed() == ["One."]


def test_the_service_starts_afresh_when_its_database_is_deleted(product):
    product.transcript().say("One.")
    service = product.serve()
    product.run("ingest")
    for path in product.data.glob("memory.db*"):
        path.unlink()
    wait_for(lambda: typed() == ["One."], 10)
    assert service.poll() is None


def test_a_replaced_service_exits_and_leaves_its_successors_socket(product):
    old = product.serve()
    old.send_signal(signal.SIGSTOP)
    try:
        shutil.rmtree(product.data)
        new = product.serve()
    finally:
        old.send_signal(signal.SIGCONT)
    assert old.wait(10) == 0
    assert product.status()["pid"] == new.pid


def test_reading_again_in_the_middle_of_a_backfill_loses_nothing(product):
    session = product.transcript().say("Go on.")
    session.append(b"".join(session.record("assistant", "word " * 4000) for _ in range(2000)))
    product.start("serve")
    wait_for(lambda: read(stats.count_messages))
    assert call_service("capture.ingest", {"reread": True})["problems"] == []
    assert read(stats.count_messages) == 2001
    assert product.status()["problems"] == []
