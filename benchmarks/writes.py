"""Measures writes: a fact among many claims, and capture's wait for an import."""

import subprocess
import time
from collections.abc import Iterator, Mapping
from functools import partial
from statistics import median

from benchmarks import corpus
from benchmarks.capture import until_found
from benchmarks.gauges import resident_mb, scratch_product, seconds
from claude_memory.client.operations import call_service
from claude_memory.contracts.brief import BRIEF
from claude_memory.contracts.corrections import REMEMBER
from claude_memory.contracts.operation import CallerFields, Operation
from claude_memory.contracts.search import RECALL
from tests.support.bridge import Bridge
from tests.support.product import PROGRAM, Product

WRITES = 20


def write(product: Product, size: int) -> Iterator[str]:
    corpus.ingest()
    service = product.serve()
    Bridge(product).greet()  # It is answered once the service has finished starting.
    before, count = resident_mb(service.pid), size * corpus.CLAIMS
    for name, statement in corpus.CLAIM_SHAPES.items():
        timed = partial(_milliseconds, {"folder": str(product.project(name))})
        first, *later = (timed(REMEMBER, text=statement(count + n)) for n in range(1 + WRITES))
        recall = median(timed(RECALL, query="which database and which files?") for _ in range(5))
        brief = median(timed(BRIEF) for _ in range(5))
        yield (
            f"{count:,} claims, {name}: first write {first:.0f} ms, then median "
            f"{median(later):.0f} and worst {max(later):.0f} ms; "
            f"recall {recall:.0f} ms, brief {brief:.0f} ms"
        )
    yield f"service {before:.0f} MB before, {resident_mb(service.pid):.0f} MB after"


def _milliseconds(
    caller: CallerFields, operation: Operation[Mapping[str, object]], **arguments: str
) -> float:
    return 1000 * seconds(partial(call_service, operation, arguments, caller))


def import_export(source: Product, size: int) -> Iterator[str]:
    """Into an empty store, while a conversation goes on."""
    corpus.ingest()
    with (export := source.home / "export.jsonl").open("wb") as file:
        subprocess.run([PROGRAM, "export"], check=True, stdout=file)
    with scratch_product() as product:
        session = product.transcript()
        product.serve()
        bridge = Bridge(product)
        bridge.greet()
        until_found(bridge, session, "warmup")
        start, waits = time.perf_counter(), list[float]()
        importing = product.start("import", export, stdout=subprocess.DEVNULL)
        while importing.poll() is None:
            waits.append(until_found(bridge, session, f"zebra{len(waits)}x"))
            time.sleep(0.2)
        took = time.perf_counter() - start
        assert importing.returncode == 0
        imported = product.status()["messages"] - len(waits) - 1
    yield f"{imported:,} messages imported in {took:.1f} s"
    yield f"meanwhile a turn is found in {median(waits):.2f} s (median), {max(waits):.2f} s (worst)"
