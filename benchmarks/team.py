"""Measures a team of 200 on a scratch PostgreSQL server: python -m benchmarks.team

A simulated member is the service's own connection and copy of the rows, with no store behind it.
Two more members are real services.
"""

import os
import random
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

import anyio
from anyio.abc import TaskStatus

from benchmarks.gauges import p95, scratch_product
from claude_memory.client.operations import call_service
from claude_memory.contracts.corrections import REMEMBER
from claude_memory.contracts.team import SHARE
from claude_memory.service.tasks.team import GAP_SECONDS
from claude_memory.store import postgres, postgres_team, team
from claude_memory.store.database import read_only_store
from claude_memory.store.postgres import Connection
from claude_memory.team.server import POLL_SECONDS, connected
from tests.support.postgres import PostgresServer
from tests.support.product import Product, wait_for
from tests.support.team import checkout, row

MEMBERS, PROJECTS, PROJECTS_EACH, FACTS_EACH = 200, 50, 3, 50
CHANGES_A_SECOND, BUSY_SECONDS = 10, 30
REAL_SHARES = 20


def origins_of(member: int) -> list[str]:
    return [f"git.example/acme/p{(member + 17 * n) % PROJECTS}" for n in range(PROJECTS_EACH)]


def sentence(name: str) -> str:
    return f"Never edit the files in src/{name} by hand, since the schema compiler writes them."


def fact(name: str) -> str:
    return str(row("", sentence(name), reason="A build overwrites the changes.").fact)


class Simulation:
    """The members' connections, and how long each new fact took to reach each teammate."""

    def __init__(self, server: PostgresServer) -> None:
        self._server = server
        self._sent: dict[str, float] = {}
        self.delays: list[float] = []

    async def follow(self, member: int, task_status: TaskStatus[None]) -> None:
        """As the service's task does."""
        name, seen = f"m{member}", set[str]()
        async with connected(self._server.url(user=name), None) as own:
            await own.refresh()
            task_status.started()
            while True:
                await anyio.sleep(GAP_SECONDS)
                await own.changed()
                await own.refresh()
                held = {id for rows in own.rows.values() for author, id in rows if author != name}
                for id in (held & self._sent.keys()) - seen:
                    seen.add(id)
                    self.delays.append(time.perf_counter() - self._sent[id])

    def change(self, db: Connection, member: int, origin: str, number: int) -> None:
        """Every fifth change takes a fact back, after which teammates read the whole project."""
        db.execute(f"SET ROLE m{member}")
        if number % 5:
            body = fact(id := f"new{number}")
            self._sent[id] = time.perf_counter()
            postgres_team.put_facts(db, origin, "device", {id: body})
        else:
            postgres_team.delete_facts(db, origin, [f"old{number // 5 % FACTS_EACH}"])


def processes_of(server: PostgresServer) -> list[int]:
    main = int((server.folder / "data" / "postmaster.pid").read_text().split()[0])
    return [main, *map(int, subprocess.check_output(["pgrep", "--parent", str(main)]).split())]


def server_cpu(server: PostgresServer) -> float:
    """Of its processes, also those that have ended."""
    main, *_ = pids = processes_of(server)
    ended = Path(f"/proc/{main}/stat").read_text().rpartition(")")[2].split()[13:15]
    total = sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            total += int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
    return total


def server_mb(server: PostgresServer) -> float:
    """With each shared page counted once."""
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in processes_of(server))
    return sum(int(text.split("Pss:")[1].split()[0]) for text in rollups) / 1024


def spread(delays: Sequence[float]) -> str:
    typical, high, worst = (1000 * f(delays) for f in (median, p95, max))
    return f"median {typical:.0f}, p95 {high:.0f}, worst {worst:.0f} ms over {len(delays):,}"


def populate(server: PostgresServer) -> None:
    with postgres.connect(server.url()) as owner:
        postgres_team.migrate(owner)
        for member in range(MEMBERS):
            postgres_team.add_member(owner, f"m{member}", origins_of(member))
            facts = {f"old{n}": fact(f"m{member}/f{n}") for n in range(FACTS_EACH)}
            with postgres.connect(server.url(user=f"m{member}")) as db:
                for origin in origins_of(member):
                    postgres_team.put_facts(db, origin, "device", facts)
        owner.execute("VACUUM ANALYZE")
        ((size,),) = postgres.run(
            owner, "SELECT pg_total_relation_size('claude_memory_team.facts')"
        )
    print(f"{MEMBERS * PROJECTS_EACH * FACTS_EACH:,} facts take {size / 1e6:.0f} MB")


async def simulate(server: PostgresServer) -> None:
    members, choose = Simulation(server), random.Random(1)
    async with anyio.create_task_group() as tasks:
        cpu = server_cpu(server)
        for member in range(MEMBERS):
            await tasks.start(members.follow, member)
        print(f"{MEMBERS} members connect and read all: {server_cpu(server) - cpu:.1f} s of CPU")
        cpu = server_cpu(server)
        await anyio.sleep(2 * POLL_SECONDS)
        idle = (server_cpu(server) - cpu) / (2 * POLL_SECONDS)
        print(f"idle: {idle:.2%} of a core, {server_mb(server):.0f} MB")
        cpu = server_cpu(server)
        with postgres.connect(server.url()) as db:
            start = anyio.current_time()
            for number in range(CHANGES_A_SECOND * BUSY_SECONDS):
                origin = choose.choice(origins_of(member := choose.randrange(MEMBERS)))
                await anyio.to_thread.run_sync(members.change, db, member, origin, number)
                await anyio.sleep_until(start + (number + 1) / CHANGES_A_SECOND)
        busy = (server_cpu(server) - cpu) / BUSY_SECONDS
        await anyio.sleep(2)
        print(f"{CHANGES_A_SECOND} changes a second: {busy:.1%} of a core")
        print(f"from a share to a teammate's copy: {spread(members.delays)}")
        delays = await anyio.to_thread.run_sync(between_real_services, server)
        print(f"from `share` in one service to the store of another: {spread(delays)}")
        tasks.cancel_scope.cancel()


def between_real_services(server: PostgresServer) -> list[float]:
    origin, delays = origins_of(0)[0], []

    def join(product: Product, name: str) -> None:
        with postgres.connect(server.url()) as owner:
            postgres_team.add_member(owner, name, [origin])
        checkout(product.project(), f"https://{origin}")
        product.run("team", "join", server.url(user=name))
        product.serve()

    def received() -> int:
        with read_only_store(bob.data / "memory.db") as db:
            return len(team.received(db))

    with scratch_product() as bob:
        join(bob, "bob")
        with scratch_product() as alice:
            join(alice, "alice")
            for number in range(REAL_SHARES):
                text, before = sentence(f"real{number}"), received()
                stored = call_service(REMEMBER, {"text": text}, {"folder": str(alice.project())})
                time.sleep(1)
                start = time.perf_counter()
                call_service(SHARE, {"ids": [stored["fact"]["id"]]})
                wait_for(lambda before=before: received() > before)
                delays.append(time.perf_counter() - start)
    return delays


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="pg", dir="/tmp") as folder:
        server = PostgresServer(Path(folder))
        server.start(fsync=True)
        try:
            populate(server)
            anyio.run(simulate, server)
        finally:
            server.stop("immediate")


if __name__ == "__main__":
    main()
