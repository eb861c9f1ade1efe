"""This module works out exact binomial arithmetic.

It lives here because plans state what a rule can decide before anything runs.
"""

from math import exp, lgamma, log, log1p, sqrt

_TINY = 1e-300


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22)."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_tail(1 - x, b, a)
    return _beta_tail(x, a, b)


def _beta_tail(x: float, a: float, b: float) -> float:
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = numerator * x / ((a + step - 1) * (a + step))
        lower = 1 / (1 + term * lower or _TINY)
        upper = 1 + term / upper or _TINY
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return exp(a * log(x) + b * log1p(-x) - _log_beta(a, b)) / (a * fraction)


def beta_quantile(probability: float, a: float, b: float) -> float:
    """Newton's method, held inside a shrinking bracket."""
    low, high, x = 0.0, 1.0, a / (a + b)
    for _ in range(1200):
        if not low < x < high:
            break
        error = beta_cdf(x, a, b) - probability
        low, high = (low, x) if error > 0 else (x, high)
        density = exp(min((a - 1) * log(x) + (b - 1) * log1p(-x) - _log_beta(a, b), 700))
        step = error / density if density else 1.0
        if abs(step) < 1e-13 * min(x, 1 - x):
            break
        x = x - step if low < x - step < high else (low + high) / 2
    return x


def lower_bound(successes: float, size: float, confidence: float) -> float:
    """The lower end of the two-sided Clopper-Pearson interval. An effective size may be fractional."""
    return beta_quantile((1 - confidence) / 2, successes, size - successes + 1) if successes > 1e-9 else 0.0


def upper_bound(successes: float, size: float, confidence: float) -> float:
    return 1 - lower_bound(size - successes, size, confidence)


def clears(successes: float, size: float, threshold: float, confidence: float) -> bool:
    """Whether `lower_bound` reaches `threshold`, without solving for the bound."""
    if successes <= 0:
        return threshold <= 0
    return beta_cdf(threshold, successes, size - successes + 1) <= (1 - confidence) / 2


def t_quantile(degrees: float, confidence: float) -> float:
    """The two-sided critical value of Student's t."""
    x = beta_quantile(confidence, 0.5, degrees / 2)
    return sqrt(degrees * x / (1 - x))
