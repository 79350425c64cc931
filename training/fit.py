"""Fits the classifier's weights: python -m training.fit

Language models wrote the sentences and chose their file. None comes from a real conversation.
"""

from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

from claude_memory.pipeline.distill.english.prefilter import skim
from claude_memory.pipeline.distill.likelihood import BIAS, WEIGHTS_FILE, features

RAREST_FEATURE = 4
MIN_WEIGHT = 0.03
PENALTY = 10
STEPS = 600
STEP_SIZE = 0.5
MOMENTUM = 0.9


def examples(name: str) -> list[set[str]]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [features(skim(line)) for line in lines]


def fit(lasting: list[set[str]], passing: list[set[str]]) -> dict[str, float]:
    """Logistic regression with an L2 penalty, by gradient descent."""
    sentences = [*lasting, *passing]
    counts = Counter(chain.from_iterable(sentences))
    names = sorted(name for name, count in counts.items() if count >= RAREST_FEATURE)
    column_of = {name: column for column, name in enumerate(names)}
    rows, columns = np.array(
        [
            (row, column_of[name])
            for row, sentence in enumerate(sentences)
            for name in sorted(sentence & column_of.keys())
        ]
    ).T
    labels = np.arange(len(sentences)) < len(lasting)
    penalties = np.array([0 if name == BIAS else PENALTY for name in names])
    weights, velocity = np.zeros(len(names)), np.zeros(len(names))
    for _ in range(STEPS):
        errors = 1 / (1 + np.exp(-np.bincount(rows, weights[columns]))) - labels
        gradient = (np.bincount(columns, errors[rows]) + penalties * weights) / len(sentences)
        velocity = MOMENTUM * velocity - STEP_SIZE * gradient
        weights += velocity
    return dict(zip(names, weights.tolist(), strict=True))


def main() -> None:
    weights = fit(examples("lasting"), examples("passing"))
    kept = (f"{round(100 * w)}\t{name}\n" for name, w in weights.items() if abs(w) >= MIN_WEIGHT)
    WEIGHTS_FILE.write_text("".join(kept), encoding="utf-8")


if __name__ == "__main__":
    main()
