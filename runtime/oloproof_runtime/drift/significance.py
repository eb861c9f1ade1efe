"""This module tests fresh answers against the baseline, in units of the model's own noise.

The first look sums every probe's movement, and so finds a small change that is spread over many. The second finds a
large change in one. Each has its share of `alpha`, so together they keep within it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np

from oloproof_runtime.drift.similarity import Matrix
from oloproof_runtime.drift.splits import TIE, Pooled
from oloproof_stats.drift_power import FIRST_LOOK_SHARE, second_look_level

Answers = Mapping[str, Sequence[Any]]

_MOST_EXACT_SPLITS = 10_000
_SECOND_LOOK_BATCH = 5_000
_SECOND_LOOK_HITS = 20
"""How many chance splits a second look would expect to match a result that is just significant."""
_SPLITS_FOR_A_DRAW = 50
"""How many splits can be covered exactly in the time of one random draw."""
_NAMING_LEVEL = 0.05


@dataclass(frozen=True)
class Significance:
    p_value: float
    moved: set[str]
    """The probes to blame. It is empty unless the change is significant."""
    since: str | None = None
    """The earlier check where the change began."""


@dataclass(frozen=True)
class Spread:
    """The variance between checks that an endpoint has shown, beyond that of the answers within one."""

    overall: float = 0
    by_probe: Mapping[str, float] = field(default_factory=dict)


def draws_for(alpha: float) -> int:
    return max(10_000, ceil(100 / alpha)) - 1


class Shift:
    """One probe's distance between baseline and fresh answers, standardised by its permutation distribution."""

    def __init__(self, pooled: Pooled, draws: int, seed: int, excess: float) -> None:
        pooled.discount(excess)
        self._pooled, self._draws, self._seed = pooled, draws, seed
        self._exact = pooled.exact() if pooled.split_count <= _MOST_EXACT_SPLITS else None
        distances, chances = self._exact or (np.append(self._by_chance(), pooled.observed), None)
        self._mean = float(np.average(distances, weights=chances))
        self._spread = float(np.sqrt(np.average((distances - self._mean) ** 2, weights=chances)))
        self.varies = self._spread > TIE
        self.movement = (pooled.observed - self._mean) / self._spread if self.varies else 0.0
        self.p_value = float(np.average(distances >= pooled.observed - TIE, weights=chances))

    def _by_chance(self) -> Matrix:
        random = np.random.default_rng(self._seed)
        if self._exact:
            distances, chances = self._exact
            return random.permutation(np.repeat(distances, random.multinomial(self._draws, chances)))
        return self._pooled.sampled(self._draws, random)

    def movements_by_chance(self) -> Matrix:
        """Drawn anew from the seed each time, so that memory does not grow with probes times draws."""
        return (self._by_chance() - self._mean) / self._spread


def shift_together(shifts: Mapping[str, Shift], alpha: float, share: float) -> Significance:
    """Tests the sum of the movements at `share` of `alpha`."""
    varying, draws = [shift for shift in shifts.values() if shift.varies], draws_for(alpha)
    by_chance = sum((shift.movements_by_chance() for shift in varying), np.zeros(draws))
    hits = int((by_chance >= sum(shift.movement for shift in varying) - TIE).sum())
    if (p_value := (hits + 1) / (draws + 1) / share) > alpha:
        return Significance(p_value, set())
    named = {probe for probe, shift in shifts.items() if shift.p_value <= _NAMING_LEVEL}
    return Significance(p_value, named | {max(shifts, key=lambda probe: shifts[probe].movement)})


class DriftTest:
    def __init__(
        self,
        baseline: Answers,
        fresh: Answers,
        alpha: float,
        probes: int,
        first_share: float = FIRST_LOOK_SHARE,
        spread: Spread | None = None,
        pool: Callable[[Sequence[Any], Sequence[Any]], Pooled] = Pooled,
    ) -> None:
        """Tests the probes in `fresh`. `probes` counts all that the spec has, among which second looks are shared."""
        self._baseline, self._alpha, self._probes = baseline, alpha, probes
        self._first_share, self._spread, self._pool = first_share, spread or Spread(), pool
        self._shifts: dict[str, Shift] = {}
        self._unusual = []
        for seed, probe in enumerate(sorted(fresh)):
            pooled = pool(baseline[probe], fresh[probe])
            # The baseline and this check are two occasions, each with an offset of its own.
            self._shifts[probe] = Shift(pooled, draws_for(alpha), seed, 2 * self._spread.overall)
            if pooled.fresh_are_unusual():
                self._unusual.append(probe)
        self.movements = {probe: shift.movement for probe, shift in self._shifts.items()}

    def suspects(self) -> list[str]:
        """The probes that deserve a second look, the furthest moved first."""
        return sorted(self._unusual, key=lambda probe: -self.movements[probe])

    def conclude(self, second: Answers) -> Significance:
        """`second` holds only the answers of the second looks."""
        # Every probe pays for its second look, taken or not: the baseline that picked the suspects is used again.
        level = second_look_level(self._alpha, self._probes)
        alone = {}
        for probe, answers in second.items():
            pooled = self._pool(self._baseline[probe], answers)
            # By its own spread, so that noisy probes cannot hide a change in a steady one.
            pooled.discount(2 * self._spread.by_probe.get(probe, 0))
            alone[probe] = _p_alone(pooled, level) * self._alpha / level
        together = shift_together(self._shifts, self._alpha, self._first_share)
        moved = {probe for probe, p_value in alone.items() if p_value <= self._alpha}
        rest = {probe: shift for probe, shift in self._shifts.items() if probe not in moved}
        moved |= (shift_together(rest, self._alpha, self._first_share) if moved else together).moved
        return Significance(min([1.0, together.p_value, *alone.values()]), moved)


def _p_alone(pooled: Pooled, level: float) -> float:
    """Exact where that is quicker. Drawing stops once `level` is out of reach, which without a change is soon."""
    if pooled.split_count <= _SPLITS_FOR_A_DRAW * _SECOND_LOOK_HITS / level:
        return pooled.exact_p_value()
    random, hits, drawn = np.random.default_rng(0), 0, 0
    while hits < _SECOND_LOOK_HITS and drawn < _SECOND_LOOK_HITS / level:
        hits += int((pooled.sampled(_SECOND_LOOK_BATCH, random) >= pooled.observed - TIE).sum())
        drawn += _SECOND_LOOK_BATCH
    return (hits + 1) / (drawn + 1)
