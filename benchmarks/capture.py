"""Measures capture: a first ingest, a live conversation, and a restart among many files."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks import corpus
from benchmarks.gauges import (
    cpu_seconds,
    cpu_seconds_of_children,
    megabytes,
    p95,
    peak_mb,
    resident_mb,
    seconds,
    times_bare_python,
)
from tests.support.bridge import Bridge
from tests.support.product import PROGRAM, Product, wait_for
from tests.support.transcript import Transcript

QUIET_SECONDS = 11
IDLE_SECONDS = 60
BARE_PARSE = """
import orjson, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        orjson.loads(line)
"""


def backfill(product: Product, size: int) -> Iterator[str]:
    folder = product.home / ".claude"
    parse = partial(subprocess.run, [sys.executable, "-c", BARE_PARSE, folder], check=True)
    parses, ingests, works, peaks = [], [], [], list[float]()
    for _ in range(3 if size == 1 else 1):
        shutil.rmtree(product.data, ignore_errors=True)
        parses.append(seconds(parse))
        before = cpu_seconds_of_children()
        ingests.append(seconds(lambda: peaks.append(peak_mb([PROGRAM, "ingest"]))))
        works.append(cpu_seconds_of_children() - before)
    read, took = megabytes(folder), median(ingests)
    yield f"{read:.0f} MB, {product.status()['messages']:,} messages in {took:.1f} s"
    yield f"{took / median(parses):.1f}x a bare parse; {median(works):.1f} s of CPU in all"
    yield f"peak {max(peaks):.0f} MB in one process"
    yield f"store {megabytes(product.data) / read:.1%} of the input"


def live(product: Product, size: int) -> Iterator[str]:
    """With sync on, once it has sent the history."""
    corpus.ingest()
    project = product.project("p0")
    alone = times_bare_python(lambda: product.run("recall", "which database?", cwd=project))
    product.run("sync", "setup", product.home / "remote")
    subprocess.run([PROGRAM, "sync"], check=True, capture_output=True)
    service, bridge, session = product.serve(), Bridge(product, project), product.transcript("p0")
    bridge.greet()
    until_found(bridge, session, "warmup")
    waits = [until_found(bridge, session, f"zebra{number}x") for number in range(40)]
    yield f"an appended turn is found in {1000 * p95(waits):.0f} ms (p95)"
    waits = []
    for number in range(3):
        time.sleep(QUIET_SECONDS)
        waits.append(until_found(bridge, session, f"okapi{number}x"))
    yield f"after {QUIET_SECONDS} quiet seconds, in {1000 * max(waits):.0f} ms (worst of three)"
    yield f"service {resident_mb(service.pid):.0f} MB"
    yield f"serve-mcp {resident_mb(bridge.process.pid):.0f} MB"
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project), "session_id": "s"})
    assert "We " in product.run("hook", stdin=event)
    yield f"hook {times_bare_python(lambda: product.run('hook', stdin=event)):.1f}x bare Python"
    served = times_bare_python(lambda: product.run("recall", "which database?", cwd=project))
    yield f"recall {served:.1f}x with the service, {alone:.1f}x without"
    yield f"--help {times_bare_python(lambda: product.run('--help')):.1f}x"


def until_found(bridge: Bridge, session: Transcript, word: str) -> float:
    """The seconds from appending a turn with this word until a search finds it."""
    start = time.perf_counter()
    session.say(f"Have a look at the {word} report.")
    while word not in str(bridge.call("memory_search", query=word)["results"]):
        time.sleep(0.005)
    return time.perf_counter() - start


def many_files(product: Product, size: int) -> Iterator[str]:
    yield f"{size * corpus.FILES:,} transcripts read in {seconds(corpus.ingest):.1f} s"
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
