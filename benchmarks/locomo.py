"""Measures search on LoCoMo: python -m benchmarks.locomo locomo10.json [--model NAME]

The file is the one that Maharana et al. publish in snap-research/locomo, under CC BY-NC 4.0. Each
conversation becomes a project's transcripts, and each question of categories 1 to 4 is put to
`memory_search` as it stands. Category 5 has no answers to find.
"""

import argparse
import json
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.gauges import scratch_product
from claude_memory.records.text import Json
from tests.support.bridge import Bridge
from tests.support.product import Product, wait_for

RESULTS = 10
UNANSWERABLE = 5
EMBEDDING_SECONDS = 3600
FOR_DOWNLOADS = re.compile(r"HF_|SSL_|REQUESTS_CA_|(?:HTTPS?|NO)_PROXY", re.I)


class Outcome(NamedTuple):
    """How well the search did on one question."""

    hit: bool
    recall: float
    reciprocal_rank: float


def write(product: Product, name: str, conversation: Json) -> dict[str, str]:
    """Write its sessions, and return the turn that each record holds."""
    turns = {}
    for key in filter(re.compile(r"session_\d+").fullmatch, conversation):
        transcript = product.transcript(name)
        began = datetime.strptime(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y")
        transcript.at = began.replace(tzinfo=UTC)
        for turn in conversation[key]:
            role = "user" if turn["speaker"] == conversation["speaker_a"] else "assistant"
            transcript.say(f"{turn['speaker']}: {turn['text']}", role)
            turns[transcript.last_uuid] = turn["dia_id"]
    return turns


def ask(bridge: Bridge, questions: list[Json], turn_of: dict[str, str]) -> Iterator[Outcome]:
    for question in questions:
        # A few entries hold several ids in one string, or none.
        evidence = set(re.findall(r"D\d+:\d+", " ".join(question.get("evidence", ()))))
        if evidence and question["category"] != UNANSWERABLE:
            found = bridge.call("memory_search", query=question["question"], limit=RESULTS)
            right = [turn_of[result["id"]] in evidence for result in found["results"]]
            rank = right.index(True) + 1 if any(right) else float("inf")
            yield Outcome(any(right), sum(right) / len(evidence), 1 / rank)


def is_embedded(product: Product) -> bool:
    semantic = product.status()["semantic"]
    if semantic["problem"]:
        raise SystemExit(semantic["problem"])
    return semantic["state"] in ("off", "ready")


def measure(product: Product, samples: list[Json]) -> list[Outcome]:
    turn_of_record: dict[str, str] = {}
    for number, sample in enumerate(samples):
        turn_of_record |= write(product, f"p{number}", sample["conversation"])
    product.run("ingest")
    turn_of = {m["id"]: turn_of_record[m["source_id"]] for m in product.messages()}
    product.serve()
    wait_for(lambda: is_embedded(product), EMBEDDING_SECONDS)
    outcomes: list[Outcome] = []
    for number, sample in enumerate(samples):
        bridge = Bridge(product, product.project(f"p{number}"))
        bridge.greet()
        outcomes += ask(bridge, sample["qa"], turn_of)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures search on LoCoMo.")
    parser.add_argument("file", type=Path, help="locomo10.json")
    parser.add_argument("--model", help="turn semantic search on, with this model")
    options = parser.parse_args()
    samples = json.loads(options.file.read_bytes())
    network = {name: value for name, value in os.environ.items() if FOR_DOWNLOADS.match(name)}
    with scratch_product() as product:
        if options.model:
            product.env |= network
            product.configure(f"[search]\nsemantic = true\nmodel = {json.dumps(options.model)}")
        outcomes = measure(product, samples)
    hit, recall, rank = map(mean, zip(*outcomes, strict=True))
    print(f"{len(outcomes)} questions: hit@10 {hit:.3f}, recall@10 {recall:.3f}, MRR {rank:.3f}")


if __name__ == "__main__":
    main()
