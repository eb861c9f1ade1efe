"""This module works out confidence bounds for values in [0, 1]. Each is a lower bound; the upper is that of 1 - x."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from math import ceil, fsum, log, log2, sqrt

from oloproof_stats.binomial import beta_cdf, beta_quantile, lower_bound, t_quantile

_BINS = 1 << 16


def betting_lower(values: Sequence[float], confidence: float) -> float:
    """A bound on a mean that is valid at every sample size (Waudby-Smith and Ramdas, 2024).

    A gambler who stakes a fixed share of their wealth on each value exceeding m cannot expect to gain if m is the
    mean. So m is ruled out when their wealth, averaged over several shares, reaches 2/alpha. Fixed shares make the
    bound independent of the cases' order.
    """
    import numpy as np

    # Rounding down keeps the bound valid, and caps the work whatever the size.
    bins, counts = np.unique(np.floor(np.asarray(values, dtype=float) * _BINS), return_counts=True)
    points = bins / _BINS
    shares = 1 / (1 + 2.0 ** np.arange(-4, ceil(log2(len(values)) / 2) + 1))[:, None]
    needed = log(2 / (1 - confidence) * len(shares))
    low, high = 0.0, float(points @ counts) / len(values)
    for _ in range(30 if high else 0):
        mean = (low + high) / 2
        log_wealth = (np.log1p(shares * (points / mean - 1)) * counts).sum(axis=1)
        low, high = (mean, high) if np.logaddexp.reduce(log_wealth) >= needed else (low, mean)
    return low


def effective_size(values: Sequence[float], groups: Sequence[Hashable], confidence: float) -> float:
    """How many independent cases these grouped ones are worth (Korn and Graubard, 1998)."""
    sizes, size = Counter(groups), len(values)
    if len(sizes) < 2:
        return 0.0
    mean = fsum(values) / size
    residuals: defaultdict[Hashable, float] = defaultdict(float)
    for group, value in zip(groups, values, strict=True):
        residuals[group] += value - mean
    between = len(sizes) / (len(sizes) - 1) * fsum(residual**2 for residual in residuals.values())
    design_effect = max(1, between / (fsum((value - mean) ** 2 for value in values) or 1))
    # Only groups that hold an unusual value say anything about the effect. The fewer there are, the more it leans
    # towards its worst case, in which each group is one case repeated.
    usual = Counter(values).most_common(1)[0][0]
    telling = len({group for group, value in zip(groups, values, strict=True) if value != usual})
    worst = sum(count**2 for count in sizes.values()) / size
    design_effect += max(worst - design_effect, 0) / sqrt(telling + 1) ** 3
    return size / design_effect * (t_quantile(size - 1, confidence) / t_quantile(len(sizes) - 1, confidence)) ** 2


def design_effect_lower(values: Sequence[float], groups: Sequence[Hashable], confidence: float) -> float:
    size = effective_size(values, groups, confidence)
    return lower_bound(fsum(values) / len(values) * size, size, confidence)


def seeds_lower(rates: Sequence[float], cases: int, confidence: float) -> float:
    """Clopper-Pearson at the size that matches the variance of both the cases and the seeds."""
    from statistics import NormalDist, fmean, variance

    if len(rates) < 2 or not cases:
        return 0.0
    rate = fmean(rates)
    widening = t_quantile(len(rates) - 1, confidence) / NormalDist().inv_cdf((1 + confidence) / 2)
    spread = rate * (1 - rate) / cases + widening**2 * variance(rates) / len(rates)
    size = rate * (1 - rate) / spread if spread else cases
    return lower_bound(rate * size, size, confidence)


_STEPS = 400
_TAIL = 1e-9


def _grid(a: float, b: float) -> tuple[list[float], list[float]]:
    """Even points across a beta distribution, and its distribution function at each."""
    low, high = beta_quantile(_TAIL, a, b), 1 - beta_quantile(_TAIL, b, a)
    points = [low + (high - low) * step / _STEPS for step in range(_STEPS + 1)]
    return points, [beta_cdf(point, a, b) for point in points]


def melded_lower(wins: float, losses: float, size: float, confidence: float) -> float:
    """The lower end for two paired rates' difference, (wins - losses) / size (Fay and Lumbard, 2021).

    The difference is T(2B - 1), where T is the share of pairs that differ and B the share of those that are wins.
    Each gets its exact confidence distribution, and the bound is a quantile of their product.
    """
    tail, differing = (1 - confidence) / 2, wins + losses
    agreeing = size - differing
    if not wins:
        return -beta_quantile(1 - tail, losses + 1, agreeing) if agreeing > 1e-9 else -1.0
    is_positive = beta_cdf(0.5, wins, losses + 1) < tail
    if not is_positive and agreeing <= 1e-9:
        return 2 * beta_quantile(tail, wins, losses + 1) - 1
    # The cautious end of T is the small one for a gain, and the large one for a loss.
    shares, reached = _grid(differing, agreeing + 1) if is_positive else _grid(differing + 1, agreeing)
    masses = [((a + b) / 2, q - p) for (a, b), (p, q) in zip(pairwise(shares), pairwise(reached), strict=True)]
    points, below = _grid(wins, losses + 1)

    def chance_of_at_most(win_share: float) -> float:
        step, part = divmod((win_share - points[0]) / (points[1] - points[0]), 1)
        if not 0 <= step < _STEPS:
            return float(step > 0)
        return below[int(step)] * (1 - part) + below[int(step) + 1] * part

    low, high = (0.0, 1.0) if is_positive else (-1.0, 0.0)
    for _ in range(32):
        middle = (low + high) / 2
        chance = sum(mass * chance_of_at_most((1 + middle / share) / 2) for share, mass in masses)
        low, high = (middle, high) if chance < tail else (low, middle)
    return (low + high) / 2
