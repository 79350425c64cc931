"""Measures speed and size: python -m benchmarks.run [NAME...]"""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from statistics import median

from benchmarks import corpus
from benchmarks.gauges import (
    cpu_seconds,
    megabytes,
    p95,
    peak_mb,
    resident_mb,
    scratch_product,
    seconds,
    times_bare_python,
)
from claude_memory.client.operations import call_service
from claude_memory.contracts.brief import BRIEF
from claude_memory.contracts.corrections import REMEMBER
from claude_memory.contracts.facts import LIST_FACTS
from claude_memory.contracts.operation import CallerFields, Operation
from claude_memory.contracts.search import RECALL
from tests.support.bridge import Bridge
from tests.support.product import PROGRAM, Product, wait_for

IDLE_SECONDS = 120
BARE_PARSE = """
import orjson, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        orjson.loads(line)
"""


def backfill(scale: int, product: Product) -> Iterator[str]:
    corpus.write_working_sessions(product, scale * corpus.SESSIONS)
    folder = product.home / ".claude"
    parse = partial(subprocess.run, [sys.executable, "-c", BARE_PARSE, folder], check=True)
    parses, ingests, peaks = [], [], list[float]()
    for _ in range(3):
        shutil.rmtree(product.data, ignore_errors=True)
        parses.append(seconds(parse))
        ingests.append(seconds(lambda: peaks.append(peak_mb([PROGRAM, "ingest"]))))
    size, took = megabytes(folder), median(ingests)
    yield f"{size:.0f} MB, {product.status()['messages']:,} messages in {took:.1f} s"
    yield f"{took / median(parses):.1f}x a bare parse"
    yield f"peak {max(peaks):.0f} MB; store {megabytes(product.data) / size:.1%} of the input"


def live(product: Product) -> Iterator[str]:
    corpus.write_working_sessions(product, corpus.SESSIONS)
    product.run("ingest")
    project = product.project("p0")
    alone = times_bare_python(lambda: product.run("recall", "which database?", cwd=project))
    service, bridge, session = product.serve(), Bridge(product, project), product.transcript("p0")
    bridge.greet()

    def until_found(word: str) -> None:
        session.say(f"Have a look at the {word} report.")
        while word not in str(bridge.call("memory_search", query=word)["results"]):
            time.sleep(0.005)

    until_found("warmup")
    waits = [seconds(partial(until_found, f"zebra{number}x")) for number in range(40)]
    yield f"an appended turn is found in {1000 * p95(waits):.0f} ms (p95)"
    yield f"service {resident_mb(service.pid):.0f} MB"
    yield f"serve-mcp {resident_mb(bridge.process.pid):.0f} MB"
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project), "session_id": "s"})
    assert "We " in product.run("hook", stdin=event)
    yield f"hook {times_bare_python(lambda: product.run('hook', stdin=event)):.1f}x bare Python"
    served = times_bare_python(lambda: product.run("recall", "which database?", cwd=project))
    yield f"recall {served:.1f}x with the service, {alone:.1f}x without"
    yield f"--help {times_bare_python(lambda: product.run('--help')):.1f}x"


def many_files(product: Product) -> Iterator[str]:
    corpus.write_talk(product, sessions=10_000, turns=1, projects=100)
    yield f"10,000 transcripts read in {seconds(lambda: product.run('ingest')):.1f} s"
    product.run("sweep", "--budget", "60s")
    product.transcript("p0").say("Have a look at the zebra report.")
    service = product.start("serve")
    wait_for((product.data / "service.sock").exists)
    took = seconds(lambda: wait_for(partial(files_stored, product)))
    yield f"a turn from before a restart is stored {took:.2f} s after the socket opens"
    time.sleep(15)
    yield f"files read since the restart: {files_stored(product)}"
    before = cpu_seconds(service.pid)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(service.pid) - before) / IDLE_SECONDS
    yield f"idle: {share:.2%} of a core over {IDLE_SECONDS} s, {resident_mb(service.pid):.0f} MB"


def files_stored(product: Product) -> int:
    """By the service, as its log tells."""
    lines = (product.data / "logs/service.jsonl").read_text().split("\n")[:-1]
    return sum(json.loads(line).get("files", 0) for line in lines)


def search(messages: int, product: Product) -> Iterator[str]:
    corpus.write_talk(product, sessions=messages // 100, turns=50, projects=corpus.PROJECTS)
    subprocess.run([PROGRAM, "ingest"], check=True, capture_output=True)
    product.serve()
    bridge = Bridge(product, product.project("p0"))
    bridge.greet()
    bridge.call("memory_search", query="warm up")
    ask = partial(bridge.call, "memory_search")
    waits = [seconds(partial(ask, query=question)) for question in corpus.questions(200)]
    yield f"{messages:,} messages in {corpus.PROJECTS} projects, six words, through MCP"
    yield f"median {1000 * median(waits):.0f} ms, p95 {1000 * p95(waits):.0f} ms"


def many_facts(product: Product) -> Iterator[str]:
    slot, rules = product.transcript("slot"), product.transcript("rules")
    for number in range(10_000):
        slot.say(f"We switched to {corpus.NAMES[number % 4]}.")
        rules.say(f"Never edit the files in src/gen{number}.")
    product.run("ingest")
    product.serve()
    for name, project in (("10,000 claims in one slot", "slot"), ("10,000 facts", "rules")):
        caller: CallerFields = {"folder": str(product.project(project))}
        assert call_service(LIST_FACTS, {"status": "all", "limit": 0}, caller)["total"] == 10_000
        work: dict[str, tuple[Operation[Mapping[str, object]], dict[str, str]]] = {
            "remember": (REMEMBER, {"text": "We switched to MariaDB."}),
            "recall": (RECALL, {"query": "which database and which files?"}),
            "brief": (BRIEF, {}),
        }
        times = {
            label: median(seconds(partial(call_service, *call, caller)) for _ in range(5))
            for label, call in work.items()
        }
        yield f"{name}: " + ", ".join(f"{label} {1000 * t:.0f} ms" for label, t in times.items())


BENCHMARKS: dict[str, Callable[[Product], Iterator[str]]] = {
    "backfill": partial(backfill, 1),
    "backfill-x10": partial(backfill, 10),
    "live": live,
    "many-files": many_files,
    "search": partial(search, 100_000),
    "search-x10": partial(search, 1_000_000),
    "many-facts": many_facts,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"{unknown.pop()} is no benchmark: use {', '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        with scratch_product() as product:
            for figure in BENCHMARKS[name](product):
                print(f"{name:13} {figure}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
