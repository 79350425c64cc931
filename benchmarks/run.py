"""Measures speed and size: python -m benchmarks.run [PART...] [--size N]..."""

import argparse
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from benchmarks import capture, corpus, search, sync, writes
from benchmarks.gauges import scratch_home
from tests.support.product import Product

SIZES = (1, 10)


class Part(NamedTuple):
    """One benchmark. Neighbours with the same transcripts share a home, which saves an ingest."""

    transcripts: Callable[[Product, int], None]
    measure: Callable[[Product, int], Iterator[str]]
    sizes: tuple[int, ...] = SIZES


PARTS = {
    "backfill": Part(corpus.write_working_sessions, capture.backfill),
    "import": Part(corpus.write_working_sessions, writes.import_export),
    "sync": Part(corpus.write_working_sessions, sync.first_sync, sizes=(1,)),
    "live": Part(corpus.write_working_sessions, capture.live),
    "write": Part(corpus.write_claims, writes.write),
    "search": Part(corpus.write_long_talks, search.search),
    "many-files": Part(corpus.write_short_talks, capture.many_files, sizes=(1,)),
}


def run(names: list[str], size: int) -> None:
    for write_transcripts, sharing in groupby(names, lambda name: PARTS[name].transcripts):
        with scratch_home() as home:
            write_transcripts(Product(home), size)
            for name in sharing:
                with Product(home) as product:
                    for figure in PARTS[name].measure(product, size):
                        print(f"{name:10} x{size:<3} {figure}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument(
        "--size", type=int, action="append", help="times the usual size (default: 1 and 10)"
    )
    asked = parser.parse_args()
    if unknown := set(asked.parts) - PARTS.keys():
        parser.error(f"{unknown.pop()} is no benchmark: use {', '.join(PARTS)}")
    if min(sizes := asked.size or SIZES) < 1:
        parser.error("a size is at least 1")
    names = [name for name in PARTS if name in (asked.parts or PARTS)]
    for size in sizes:
        run([name for name in names if asked.size or size in PARTS[name].sizes], size)


if __name__ == "__main__":
    main()
