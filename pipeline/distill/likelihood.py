"""How likely a sentence is to say something lasting: a linear classifier over its words.

`python -m training.fit` writes the weights.
"""

from functools import cache
from itertools import pairwise
from pathlib import Path

from claude_memory.pipeline.distill.english.prefilter import Glance

WEIGHTS_FILE = Path(__file__).with_name("likelihood.tsv")
BIAS = "<any sentence>"


def log_odds(glance: Glance) -> float:
    weights = shipped_weights()
    return sum(map(weights.__getitem__, weights.keys() & features(glance))) / 100


def features(glance: Glance) -> set[str]:
    """Its words, its pairs of words, and the word lists that it draws on."""
    pairs = map(" ".join, pairwise(("<start>", *glance.words)))
    found = {BIAS, *glance.words, *pairs, *map("<{}>".format, glance.lists)}
    return found | {"<asks>"} if glance.asks else found


@cache
def shipped_weights() -> dict[str, int]:
    """In hundredths, so that a sum does not depend on the order of a set."""
    lines = WEIGHTS_FILE.read_text(encoding="utf-8").splitlines()
    return {name: int(weight) for weight, name in (line.split("\t") for line in lines)}
