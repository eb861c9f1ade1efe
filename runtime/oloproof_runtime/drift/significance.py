"""Tests fresh answers against the baseline, in units of the model's own noise.

The first look sums every probe's movement, and so finds a small change that is spread over many. The second finds a
large change in one. Each has its share of `alpha`, so together they keep within it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from oloproof_runtime.drift.similarity import Matrix
from oloproof_runtime.drift.splits import TIE, Pooled
from oloproof_stats.drift_power import FIRST_LOOK_SHARE, second_look_level

Answers = Mapping[str, Sequence[str]]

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


class _Shift:
    """One probe's distance between baseline and fresh answers, standardised by its permutation distribution."""

    def __init__(self, pooled: Pooled, draws: int, seed: int) -> None:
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


class DriftTest:
    def __init__(self, baseline: Answers, fresh: Answers, alpha: float, probes: int) -> None:
        """Tests the probes in `fresh`. `probes` counts all that the spec has, among which second looks are shared."""
        self._baseline, self._alpha, self._probes = baseline, alpha, probes
        self._draws = max(10_000, ceil(100 / alpha)) - 1
        self._shifts: dict[str, _Shift] = {}
        self._unusual = []
        for seed, probe in enumerate(sorted(fresh)):
            pooled = Pooled(baseline[probe], fresh[probe])
            self._shifts[probe] = _Shift(pooled, self._draws, seed)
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
        alone = {
            probe: _p_alone(Pooled(self._baseline[probe], answers), level) * self._alpha / level
            for probe, answers in second.items()
        }
        together = self._p_together(self._shifts)
        moved = {probe for probe, p_value in alone.items() if p_value <= self._alpha}
        rest = [probe for probe in self._shifts if probe not in moved]
        if (self._p_together(rest) if moved else together) <= self._alpha:
            moved |= {probe for probe in rest if self._shifts[probe].p_value <= _NAMING_LEVEL}
            moved.add(max(rest, key=self.movements.__getitem__))
        return Significance(min([1.0, together, *alone.values()]), moved)

    def _p_together(self, probes: Iterable[str]) -> float:
        shifts = [self._shifts[probe] for probe in probes if self._shifts[probe].varies]
        by_chance = sum((shift.movements_by_chance() for shift in shifts), np.zeros(self._draws))
        hits = int((by_chance >= sum(shift.movement for shift in shifts) - TIE).sum())
        return (hits + 1) / (self._draws + 1) / FIRST_LOOK_SHARE


def _p_alone(pooled: Pooled, level: float) -> float:
    """Exact where that is quicker. Drawing stops once `level` is out of reach, which without a change is soon."""
    if pooled.split_count <= _SPLITS_FOR_A_DRAW * _SECOND_LOOK_HITS / level:
        return pooled.exact_p_value()
    random, hits, drawn = np.random.default_rng(0), 0, 0
    while hits < _SECOND_LOOK_HITS and drawn < _SECOND_LOOK_HITS / level:
        hits += int((pooled.sampled(_SECOND_LOOK_BATCH, random) >= pooled.observed - TIE).sum())
        drawn += _SECOND_LOOK_BATCH
    return (hits + 1) / (drawn + 1)
