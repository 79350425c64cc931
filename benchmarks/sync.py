"""Measures a first sync through a folder."""

from collections.abc import Iterator

from benchmarks import corpus
from benchmarks.gauges import megabytes, peak_mb, seconds
from tests.support.product import PROGRAM, Product


def first_sync(product: Product, size: int) -> Iterator[str]:
    corpus.ingest()
    remote = product.home / "first-sync"
    key = product.json("sync", "setup", remote)["key"]
    yield f"{product.status()['messages']:,} messages sent in {_exchange(product)}"
    yield f"the remote holds {len([*remote.glob('*/*')])} segments, {megabytes(remote):.0f} MB"
    product.run("sync", "leave")
    with Product(product.home / "second") as second:
        second.env = {"HOME": str(second.home), "CLAUDE_MEMORY_HOME": str(second.data)}
        second.run("sync", "setup", remote, stdin=key)
        yield f"received in {_exchange(second)}"


def _exchange(product: Product) -> str:
    command = ["/usr/bin/env", *map("=".join, product.env.items()), PROGRAM, "sync"]
    peaks = list[float]()
    took = seconds(lambda: peaks.append(peak_mb(command)))
    return f"{took:.1f} s, peak {peaks[0]:.0f} MB"
