"""How often the intervals for recipes, comparisons and grouped suites hold the true value, at 95% confidence."""

from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

from oloproof_stats.binomial import lower_bound, upper_bound
from oloproof_stats.bounds import design_effect_lower, melded_lower, seeds_lower

TRIALS = 2000
generator = np.random.default_rng(0)


def recipe_coverage(seeds, cases, centre, seed_spread, case_spread):
    """Each seed has a skill and each case a difficulty, both normal on the probit scale."""
    offset = special.ndtri(centre) * np.sqrt(1 + seed_spread**2 + case_spread**2)
    held = np.zeros(3)
    for _ in range(TRIALS):
        skill = offset + generator.normal(0, seed_spread, (seeds, 1)) + generator.normal(0, case_spread, cases)
        rates = (skill > generator.standard_normal((seeds, cases))).mean(axis=1)
        passes, margin = rates.mean() * cases, t_value(seeds - 1) * rates.std(ddof=1) / seeds**0.5
        held += (
            seeds_lower(rates.tolist(), cases, 0.95) <= centre <= 1 - seeds_lower((1 - rates).tolist(), cases, 0.95),
            lower_bound(passes, cases, 0.95) <= centre <= upper_bound(passes, cases, 0.95),
            abs(rates.mean() - centre) <= margin,
        )
    return held / TRIALS


@cache
def t_value(degrees):
    return stats.t.ppf(0.975, degrees)


def comparison_coverage(size):
    """Exact: every outcome, weighted by its chance, over a grid of true win and loss rates."""
    outcomes = np.array([(wins, losses) for wins in range(size + 1) for losses in range(size + 1 - wins)])
    bounds = {(wins, losses): melded_lower(wins, losses, size, 0.95) for wins, losses in outcomes.tolist()}
    lower, upper = (np.array([sign * bounds[pair[::sign]] for pair in bounds]) for sign in (1, -1))
    counts = np.column_stack([outcomes, size - outcomes.sum(axis=1)])
    ways = special.gammaln(size + 1) - special.gammaln(counts + 1).sum(axis=1)
    coverages = []
    for win, loss in ((w, x) for w in range(101) for x in range(101 - w)):
        chances = np.exp(ways + special.xlogy(counts, np.array([win, loss, 100 - win - loss]) / 100).sum(axis=1))
        truth = (win - loss) / 100
        coverages.append(chances[(lower <= truth + 1e-9) & (truth - 1e-9 <= upper)].sum())
    return min(coverages)


def grouped_coverage(count, size, centre, correlation):
    groups, spread = np.repeat(np.arange(count), size), 1 / correlation - 1
    held = 0
    for _ in range(TRIALS):
        values = 1.0 * (
            generator.random(len(groups)) < generator.beta(centre * spread, (1 - centre) * spread, count)[groups]
        )
        lower, above = (design_effect_lower(side.tolist(), groups.tolist(), 0.95) for side in (values, 1 - values))
        held += lower <= centre <= 1 - above
    return held / TRIALS


if __name__ == "__main__":
    settings = list(product((3, 5, 10), (50, 300, 2000), (0.6, 0.85, 0.97), (0, 0.1, 0.3), (0.5, 3)))
    ours, by_cases, by_seeds = np.min([recipe_coverage(*setting) for setting in settings], axis=0)
    print(
        f"Recipes, worst of {len(settings)} settings: {ours:.1%} "
        f"(cases alone {by_cases:.1%}, seeds alone {by_seeds:.1%})"
    )
    for size in (10, 30, 60):
        print(f"Comparisons of {size} cases, worst of 5,151 true rates: {comparison_coverage(size):.1%}")
    grouped = {s: grouped_coverage(*s) for s in product((20, 50), (4, 20), (0.6, 0.85, 0.97), (0.02, 0.2, 0.6))}
    worst = min(grouped, key=grouped.get)
    print(f"Groups, worst of {len(grouped)} settings: {grouped[worst]:.1%} at {worst}")
    raise SystemExit(int(min(ours, grouped[worst]) < 0.93))
