"""Logistic regression over sparse features, by AdaGrad. Seeded, so a run can be repeated."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

EPOCHS, RATE, DECAY = 5, 0.12, 2e-3


class Example(NamedTuple):
    features: Sequence[int]
    label: bool
    weight: float


def fit(examples: Sequence[Example], least_count: int) -> dict[int, float]:
    """A feature that fewer than `least_count` examples have is left out."""
    counts = Counter(feature for each in examples for feature in set(each.features))
    weights = {feature: 0.0 for feature, count in counts.items() if count >= least_count}
    squares = dict.fromkeys(weights, 0.1)
    rows = [([f for f in it.features if f in weights], it.label, it.weight) for it in examples]
    chance = random.Random(0)
    for _ in range(EPOCHS):
        chance.shuffle(rows)
        for features, label, weight in rows:
            score = max(-20.0, min(20.0, sum(map(weights.__getitem__, features))))
            error = weight * (1 / (1 + math.exp(-score)) - label)
            if abs(error) < 1e-3:
                continue
            for feature in features:
                gradient = error + DECAY * weights[feature]
                squares[feature] += gradient * gradient
                weights[feature] -= RATE * gradient / math.sqrt(squares[feature])
    return weights
