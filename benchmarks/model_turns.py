"""Scores a model on labelled turns: python -m benchmarks.model_turns CONFIG TURNS

CONFIG is a config.toml, of which only [model] is used. TURNS has a JSON object on each line, with
`text`, `label` (durable, transient or unsure) and optionally `repo`. Each turn is a session of its
own, and a request holds many.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from benchmarks.gauges import scratch_product
from claude_memory.records.text import Json, decode_saved
from tests.support.product import PROGRAM, Product

LABELS = ("durable", "transient", "unsure")
PASSED_ON = re.compile(r"PATH|LANG|SSL_CERT_\w+|(?i:https?_proxy|no_proxy)")


def read_turns(path: Path) -> list[Json]:
    turns: list[Json] = []
    for number, line in enumerate(decode_saved(path.read_bytes()).split("\n"), 1):
        try:
            turn = json.loads(line) if line.strip() else {}
        except ValueError:
            sys.exit(f"{path}:{number}: not JSON")
        match turn:
            case {"text": str(), "label": label} if label in LABELS:
                turns.append(turn)
            case _ if line.strip():
                sys.exit(f"{path}:{number}: needs a text, and a label of {' or '.join(LABELS)}")
    return turns


def scores(facts: list[Json], labels: Mapping[str, str]) -> str:
    """A turn is picked if a fact has a receipt in it. Unsure turns count neither way."""

    def score(picked_facts: list[Json]) -> str:
        sessions = {receipt["session_id"] for fact in picked_facts for receipt in fact["receipts"]}
        picked = [labels[session] for session in sessions]
        right, wrong = picked.count("durable"), picked.count("transient")
        durable = list(labels.values()).count("durable")
        return (
            f"precision {right / max(right + wrong, 1):.2f}, recall {right / max(durable, 1):.2f}"
        )

    asserted = [fact for fact in facts if fact["status"] != "proposed"]
    return f"asserted: {score(asserted)}; with proposed: {score(facts)}"


def measure(product: Product, turns: list[Json]) -> int:
    labels, projects = {}, dict[str, str]()
    for turn in turns:
        project = projects.setdefault(str(turn.get("repo")), f"project-{len(projects)}")
        labels[product.transcript(project).say(turn["text"]).id] = turn["label"]
    product.run("ingest")
    print(f"rules alone      {scores(product.facts(), labels)}")
    done = subprocess.run([PROGRAM, "distill", "--json"], stdout=subprocess.PIPE)
    if not done.stdout:
        return done.returncode
    run = json.loads(done.stdout)
    print(f"rules and model  {scores(product.facts(), labels)}")
    print(f"read {run['turns']} turns for {run['tokens']:,} tokens", end="; ")
    print(f"{run['parked']} parked, {run['waiting']} unread")
    if run["capped"]:
        print("stopped by model.daily_tokens: raise it to score every turn", file=sys.stderr)
    return 1 if run["waiting"] else done.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("turns", type=Path)
    arguments = parser.parse_args()
    try:
        model = tomllib.loads(decode_saved(arguments.config.read_bytes())).get("model", {})
        turns = read_turns(arguments.turns)
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}")
    except tomllib.TOMLDecodeError as error:
        parser.error(f"{arguments.config}: {error}")
    key_variable = model.get("api_key_env", "")
    kept = {k: v for k, v in os.environ.items() if PASSED_ON.fullmatch(k) or k == key_variable}
    with scratch_product() as product:
        os.environ.update(kept)
        product.configure(tomlkit.dumps({"model": model}))
        return measure(product, turns)


if __name__ == "__main__":
    sys.exit(main())
