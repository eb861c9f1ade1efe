"""This module works out what the drift test can detect with given sample counts.

The compiler warns from it, and the runtime tests by it.
"""

from collections.abc import Iterable
from math import comb, exp, log

FIRST_LOOK_SHARE = 0.8
"""Of `alpha`. The rest is split evenly among the probes, for second looks."""
MEMORY_SHARE = 0.6
"""Of `alpha`, taken from the first look's once there are earlier checks to pool."""
LOGPROBS_SHARE = 0.5
"""Of `alpha`, where there are logprobs. Every test of the text then has half of its usual share."""
MOST_SECOND_LOOKS = 5
_SECOND_LOOK_SIZES = range(10, 31)


def smallest_p(baseline: int, fresh: int) -> float:
    """Two samples of one size can trade places, so their clearest split comes up twice."""
    return exp(log(2 if baseline == fresh else 1) - log(comb(baseline + fresh, fresh)))


def second_look_level(alpha: float, probes: int) -> float:
    return alpha * (1 - FIRST_LOOK_SHARE) / probes


def second_look_size(baseline: int, alpha: float, probes: int) -> int:
    """The fewest further answers that can confirm one probe's change with room to spare, or 0 if none can."""
    level = second_look_level(alpha, probes)
    return next((size for size in _SECOND_LOOK_SIZES if smallest_p(baseline, size) <= level / 2), 0)


def first_look_can_reach(baselines: Iterable[int], fresh: int, alpha: float) -> bool:
    """Whether it would be significant if all these probes changed wholly."""
    return sum(log(smallest_p(size, fresh)) for size in baselines) <= log(alpha * FIRST_LOOK_SHARE)
