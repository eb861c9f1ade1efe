"""The melded interval for the difference of two paired rates (Fay and Lumbard, 2021)."""

from itertools import pairwise

from oloproof_schema.binomial import beta_cdf, beta_quantile

_STEPS = 400
_TAIL = 1e-9


def _grid(a: float, b: float) -> tuple[list[float], list[float]]:
    """Even points across a beta distribution, and its distribution function at each."""
    low, high = beta_quantile(_TAIL, a, b), 1 - beta_quantile(_TAIL, b, a)
    points = [low + (high - low) * step / _STEPS for step in range(_STEPS + 1)]
    return points, [beta_cdf(point, a, b) for point in points]


def melded_lower(wins: float, losses: float, size: float, confidence: float) -> float:
    """The lower end for (wins - losses) / size. The upper end is minus this, with wins and losses swapped.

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
