"""Worker processes give what the service would, lose nothing when killed, and end with it."""

import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from claude_memory.capture import lane, runner, worker
from claude_memory.store import claims, cursors
from tests.support.in_process import ingest, operate, read, stored_messages, texts, typed
from tests.support.product import wait_for
from tests.watchers.support import HOMES, install_samples

pytestmark = pytest.mark.skipif(not runner.worker_count(), reason="one core gets no workers")

BUSY_PARENT = """
import anyio, spinning
from claude_memory.capture.worker import Worker
anyio.run(Worker().apply, spinning.stage, {"pid": None})
"""
SPINNING = """
import os, pathlib
def stage(stages, path, given):
    pathlib.Path(path).write_text(str(os.getpid()))
    while True:
        pass
"""


def workers_of(pid):
    listed = subprocess.run(["ps", "-axww", "-o", "pid=,ppid=,args="], capture_output=True)
    rows = [line.split() for line in listed.stdout.splitlines() if b".worker_main " in line]
    return [int(row[0]) for row in rows if int(row[1]) == pid]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def use_workers(patch):
    patch.setattr(runner, "MIN_BYTES_FOR_WORKERS", 0)


def forbid_the_service_to_read(patch):
    patch.delattr(lane.InThread, "apply")


def all_that_is_stored():
    """Projects are named by their roots, since their ids follow the order of arrival."""
    roots = dict(read(lambda db: db.execute("SELECT id, root FROM projects").fetchall()))
    found = read(claims.select, "true")
    return {
        "messages": {m.id: replace(m, project_id=roots[m.project_id]) for m in stored_messages()},
        "claims": {c.id: (roots.get(c.project_id), c.statement, c.message_id) for c in found},
        "facts": texts("all"),
        "found": {
            hit["id"] for hit in operate("search.search", query="redis", limit=50)["results"]
        },
        "cursors": read(lambda db: cursors.load(db, cursors.progress(db))),
    }


def long_session(product, project, megabytes):
    """Its proposal and the answer to it lie in different chunks."""
    session = product.transcript(project).say(f"Begin {project}. DB_PASSWORD=hunter2Xq9z")
    session.reply("Shall we use pnpm from now on?")
    for _ in range(megabytes):
        session.run("make test", "x" * 500_000)
    return session.say("Yes.").say(f"End {project}. We use Redis.")


@pytest.fixture
def large_backlog(product):
    """What was typed in it."""
    projects = [f"p{n}" for n in range(runner.MIN_BYTES_FOR_WORKERS // 5_000_000 + 1)]
    for project in projects:
        long_session(product, project, 5)
    turns = ("Begin {}. DB_PASSWORD=[REDACTED]", "Yes.", "End {}. We use Redis.")
    return sorted(turn.format(project) for project in projects for turn in turns)


def test_workers_store_what_the_service_stores(product, home):
    for agent in HOMES:
        install_samples(home, agent)
    long_session(product, "shop", 5)
    long_session(product, "hidden", 1)

    def first_ingest():
        shutil.rmtree(product.data, ignore_errors=True)
        product.configure('[capture]\nexclude = ["hidden"]')
        return operate("capture.ingest"), all_that_is_stored()

    result, stored = first_ingest()
    with pytest.MonkeyPatch.context() as patch:
        use_workers(patch)
        forbid_the_service_to_read(patch)
        assert first_ingest() == (result, stored)
    assert {"We use Redis."} <= set(stored["facts"])
    assert b"hunter2" not in product.stored_bytes()
    assert b"End hidden" not in product.stored_bytes()
    assert workers_of(os.getpid()) == []


def test_a_file_that_has_only_grown_starts_no_worker(product, monkeypatch):
    session = product.transcript().say("First.")
    ingest()
    use_workers(monkeypatch)
    monkeypatch.delattr(worker, "Worker")
    ingest(session.say("Second.").path)
    assert typed() == ["First.", "Second."]


@pytest.mark.parametrize(
    ("owner", "name"), [(sys, "executable"), (worker, "__version__")], ids=["gone", "upgraded"]
)
def test_the_service_reads_what_no_worker_can_be_started_for(product, monkeypatch, owner, name):
    product.transcript().say("First.")
    use_workers(monkeypatch)
    monkeypatch.setattr(owner, name, "/another")
    assert ingest()["messages"] == 1


def test_a_worker_that_is_killed_within_a_file_loses_nothing(product, monkeypatch):
    long_session(product, "shop", 9)
    expected = ingest(), all_that_is_stored()
    shutil.rmtree(product.data)
    write, killed = runner.BatchWriter.write, []

    async def kill_and_write(*arguments, **options):
        for pid in workers_of(os.getpid()):
            os.kill(pid, signal.SIGKILL)
            killed.append(pid)
        return await write(*arguments, **options)

    use_workers(monkeypatch)
    monkeypatch.setattr(runner.BatchWriter, "write", kill_and_write)
    assert (ingest(), all_that_is_stored()) == expected
    assert len(killed) == 1


def test_a_busy_worker_ends_when_its_parent_is_killed(home):
    (home / "spinning.py").write_text(SPINNING)
    (pid_file := home / "pid").touch()
    environment = os.environ | {"PYTHONPATH": str(home)}
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT], env=environment) as parent:
        try:
            pid = int(wait_for(pid_file.read_text))
        finally:
            parent.kill()
    wait_for(lambda: not is_running(pid))


def test_a_killed_ingest_leaves_no_worker_and_the_next_one_completes_it(product, large_backlog):
    process = product.start("ingest", stdout=subprocess.DEVNULL)
    workers = wait_for(lambda: workers_of(process.pid))
    process.kill()
    wait_for(lambda: not any(map(is_running, workers)))
    product.run("ingest")
    assert typed() == large_backlog


def test_the_services_workers_end_with_the_backlog(product, large_backlog):
    service = product.start("serve")
    wait_for(lambda: workers_of(service.pid))
    wait_for(lambda: not workers_of(service.pid))
    wait_for(lambda: product.typed() == large_backlog)
