"""This module compares the first token's likeliest choices, which move long before the text does."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import log

import numpy as np

from oloproof_runtime.drift.splits import Point, Pooled, dot_kernel

Choices = Mapping[str, float]
"""The probability of each of the likeliest first tokens."""

_MOST_TOKENS = 5
_SMALLEST_PROBABILITY = 1e-6
_TOLERANCE = 0.04
"""In nats. Rounding and batching move an unchanged model's logprobs by less, and need not do so at random."""


def pooled_logprobs(baseline: Sequence[Choices], fresh: Sequence[Choices]) -> Pooled:
    mass = Counter[str]()
    for choices in (*baseline, *fresh):
        mass.update(choices)
    tokens = sorted(mass, key=lambda token: (-round(mass[token], 9), token))[:_MOST_TOKENS]

    def point(choices: Choices) -> Point:
        # A token that is not listed is at most as likely as the last that is.
        unlisted = min(*choices.values(), max(1 - sum(choices.values()), 0))
        return tuple(log(max(choices.get(token, unlisted), _SMALLEST_PROBABILITY)) for token in tokens)

    old, new = list(map(point, baseline)), list(map(point, fresh))
    gap = np.mean((np.mean(old, axis=0) - np.mean(new, axis=0)) ** 2)
    noise = sum(np.var(side, axis=0).mean() / max(len(side) - 1, 1) for side in (old, new))
    return Pooled(old, new, dot_kernel, negligible=bool(gap - noise <= _TOLERANCE**2))
