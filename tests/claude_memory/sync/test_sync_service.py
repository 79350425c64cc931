"""Sync between running services, and from the command line."""

import json
import shutil
import subprocess
from pathlib import Path

import anyio
import pytest

from claude_memory.errors import UserError
from claude_memory.service.context import Caller, open_memory
from claude_memory.service.dispatch import perform
from claude_memory.sync import outgoing
from tests.support.devices import rule, rules
from tests.support.in_process import ingest, typed
from tests.support.product import Product, wait_for

PASSWORD = "quince-jelly-7"


@pytest.fixture
def pair(home):
    with Product(home / "a", forks=True) as a, Product(home / "b", forks=True) as b:
        for one in (a, b):
            one.env = {"HOME": str(one.home), "CLAUDE_MEMORY_HOME": str(one.data)}
        yield a, b


def join(a, b, remote):
    key = a.json("sync", "setup", remote)["key"]
    b.run("sync", "setup", remote, stdin=f"{key}\r\n")
    return key


def stated(product):
    return sorted(fact["text"] for fact in product.facts("active"))


def test_services_go_on_sending_after_each_purge(pair, home):
    a, b = pair
    join(a, b, home / "remote")
    a.serve(), b.serve()

    def state_and_purge(sender, receiver, colour):
        fact = sender.json("remember", "--global", rule(colour))["fact"]
        wait_for(lambda: stated(receiver) == rules(colour))
        sender.run("forget", "--purge", "--yes", fact["id"])
        wait_for(lambda: not stated(receiver))

    state_and_purge(a, b, "red")
    state_and_purge(b, a, "green")
    state_and_purge(a, b, "blue")


def test_a_device_is_not_up_to_date_before_its_first_exchange(pair, home):
    a, b = pair
    join(a, b, home / "remote")
    assert "no exchange yet" in b.run("sync", "status")
    assert "no exchange yet" in b.attempt("doctor").stdout
    b.run("sync")
    assert "up to date" in b.run("sync", "status")


@pytest.mark.parametrize("remote", ["postgres:/me:pw@db/memory", "postgresql:db", "s3://bucket"])
def test_a_mistyped_url_is_not_taken_for_a_folder(product, remote):
    assert "a folder or a postgresql:// URL" in product.attempt("sync", "setup", remote).stderr


def test_services_outlast_a_folder_that_goes_away(pair, home):
    a, b = pair
    join(a, b, remote := home / "remote")
    a.serve(), b.serve()
    talk = a.transcript(days_ago=0).say(rule("red"))
    wait_for(lambda: stated(b) == rules("red"))
    shutil.move(remote, home / "unmounted")
    talk.say(rule("blue"))
    wait_for(lambda: "sync is waiting" in str(a.status()["problems"]) and len(stated(a)) == 2)
    assert "2 changes to send" in a.attempt("doctor").stdout
    shutil.move(home / "unmounted", remote)
    wait_for(lambda: stated(b) == rules("red", "blue") and not a.status()["problems"])


@pytest.mark.postgres
@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_services_outlast_a_restart_of_the_server_mid_stream(
    pair, postgres_server, postgres_url, mode
):
    a, b = pair
    join(a, b, postgres_url)
    talk, turns = a.transcript(), [f"look at report {number}" for number in range(4000)]
    for turn in turns:
        talk.say(turn)
    b.serve(), a.serve()
    wait_for(lambda: b.status()["messages"])
    postgres_server.stop(mode)
    try:
        talk.say(rule("blue"))
        wait_for(lambda: "PostgreSQL" in str(a.status()["problems"]) and stated(a))
    finally:
        postgres_server.start()
    wait_for(lambda: stated(b) and not a.status()["problems"] and not b.status()["problems"])
    assert b.typed() == sorted([*turns, rule("blue")])
    assert len(b.json("sync", "status")["devices"]) == 2


@pytest.mark.postgres
@pytest.mark.parametrize("given_in", ["URL", "query", "variable"])
def test_the_password_and_the_key_are_in_the_setup_file_alone(
    pair, postgres_server, postgres_url, given_in
):
    a, b = pair
    url = {
        "URL": postgres_url.replace("@", f":{PASSWORD}@"),
        "query": f"{postgres_url}&password={PASSWORD}",
    }.get(given_in, postgres_url)
    if given_in == "variable":
        a.env["PGPASSWORD"] = PASSWORD
    key = join(a, b, url)
    service = a.serve()
    wait_for(lambda: a.json("sync", "status")["devices"][0]["last_sent"])
    postgres_server.stop()
    try:
        wait_for(lambda: a.status()["problems"])
        commands = ("status", "doctor", "export", "sync", "sync status", "backup", "logs")
        shown = [a.attempt(*command.split()) for command in commands]
    finally:
        postgres_server.start()
    files = [path for path in a.data.rglob("*") if path.is_file() and path.name != "sync.json"]
    arguments = subprocess.check_output(["ps", "-o", "args=", str(service.pid)])
    everywhere = str([[done.stdout + done.stderr for done in shown], arguments])
    everywhere += str([*map(Path.read_bytes, files)])
    assert PASSWORD not in everywhere
    assert key not in everywhere
    assert PASSWORD in str(json.loads((setup := a.data / "sync.json").read_text()))
    assert setup.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "remote",
    [
        f"host=db user=me password={PASSWORD}",
        f"mysql://me:{PASSWORD}@db/memory",
        f"postgresql://me:a@{PASSWORD}@/memory?host=/nowhere",
        f"postgresql://me:{PASSWORD}/x@/memory?host=/nowhere",
    ],
)
def test_a_mistaken_address_is_refused_without_its_password(product, remote):
    done = product.attempt("sync", "setup", remote)
    assert done.returncode == 2
    assert PASSWORD not in done.stdout + done.stderr + str(list(product.home.rglob("*")))


def exchange(report):
    async def run():
        async with open_memory() as memory:
            await perform(memory, Caller(report=report), "sync.exchange", {})

    anyio.run(run)


def test_a_long_first_sync_shows_progress_stops_on_leave_and_resumes(devices, monkeypatch):
    monkeypatch.setattr(outgoing, "MAX_BATCH_CHANGES", 5)
    devices.join("b", "a")
    talk = devices.transcript("a")
    for number in range(30):
        talk.say(f"look at report {number}")
    ingest(talk.path)
    for name in "ab":
        devices.use(name)
        setup, steps = devices.root / name / "memory/sync.json", []
        saved = setup.read_bytes()

        def leave_at_the_third(done, total, setup=setup, steps=steps):
            steps.append(done / total)
            if len(steps) == 3:
                setup.unlink()

        with pytest.raises(UserError, match="stopped"):
            exchange(leave_at_the_third)
        assert steps[0] < steps[1] < steps[2] < 1
        setup.write_bytes(saved)
        result = devices.sync(name)
        assert 15 <= result["sent"] + result["received"] <= 16
    assert len(typed()) == 30
