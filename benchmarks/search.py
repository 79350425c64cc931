"""Measures search through MCP: in one project, with each filter, and over all projects."""

from collections.abc import Iterator, Mapping
from functools import partial
from statistics import median

from benchmarks import corpus
from benchmarks.gauges import p95, seconds
from tests.support.bridge import Bridge
from tests.support.product import Product

QUESTIONS = 100
OPTIONS: list[Mapping[str, object]] = [
    {},
    {"role": "user"},
    {"agent": "claude_code"},
    {"since": "30d"},
    {"until": "30d"},
    {"branch": "main"},
    {"branch": "unknown"},
    {"kind": "commit"},
    {"all_projects": True},
    {"all_projects": True, "role": "user"},
    {"all_projects": True, "since": "30d"},
    {"all_projects": True, "branch": "unknown"},
]


def search(product: Product, size: int) -> Iterator[str]:
    corpus.ingest()
    product.configure("[search]\nall_projects = true\n")
    product.serve()
    bridge = Bridge(product, product.project("p0"))
    bridge.greet()
    bridge.call("memory_search", query="warm up")
    yield f"{product.status()['messages']:,} messages in {corpus.PROJECTS} projects, six words"
    for options in OPTIONS:
        ask = partial(bridge.call, "memory_search", **options)
        waits = [seconds(partial(ask, query=words)) for words in corpus.questions(QUESTIONS)]
        label = ", ".join(f"{name}={value}" for name, value in options.items()) or "one project"
        yield f"{label}: median {1000 * median(waits):.0f} ms, p95 {1000 * p95(waits):.0f} ms"
