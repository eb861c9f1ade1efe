"""This module recalls earlier checks from their records, and pools the latest of them against those before.

A record holds no answer, so each answer is known by a place: a random projection of its n-grams.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from oloproof_runtime.drift.significance import Shift, Significance, Spread, draws_for, shift_together
from oloproof_runtime.drift.similarity import Matrix, places_of
from oloproof_runtime.drift.splits import Point, Pooled, dot_kernel
from oloproof_schema.drift.record import Basis, Trace

WINDOWS = (2, 4, 7)
MOST_CHECKS = 30
_FEWEST_STEPS = 3
_LONGEST_STEP = 0.5
"""A quarter of a total change, so that an accepted swap of the model does not blunt the test for weeks."""
_ENDED_ERRORS = 3
_SURE_ERRORS = 2
"""One check is discounted only by the spread that is surely there. On free text, a chance estimate would blunt it."""


@dataclass(frozen=True)
class Past:
    """What is remembered of one check."""

    id: str
    alarmed: bool
    since: str | None
    traces: Mapping[str, Trace]


class Memory:
    def __init__(
        self,
        baseline: Mapping[str, Sequence[str]],
        fresh: Mapping[str, Sequence[str]],
        bases: Mapping[str, Basis],
        history: Sequence[Past],
    ) -> None:
        """`history` is oldest first. Of it, only a trace with the probe's present basis compares with fresh answers."""
        self._baseline = {probe: places_of(baseline[probe], baseline[probe]) for probe in fresh}
        self._now = {probe: sorted(places_of(fresh[probe], baseline[probe])) for probe in fresh}
        self._checks = {
            past.id: places
            for past in history
            if (places := {p: t.places for p, t in past.traces.items() if p in fresh and t.basis == bases[p]})
        }
        self._disputed = _disputed(history)
        self._likely_spread, self.spread = (_spread(history, bases, self._disputed, n) for n in (0, _SURE_ERRORS))
        self.traces = {
            probe: Trace(basis=bases[probe], places=places, step=_step(self._usual(probe)[-1], places))
            for probe, places in self._now.items()
        }
        if self._change_has_ended():
            self._checks = {check: places for check, places in self._checks.items() if check not in self._disputed}

    @property
    def checks(self) -> int:
        return len(self._checks)

    def pooled_test(self, alpha: float, share: float) -> Iterator[Significance]:
        """One result for each window that the history fills. They divide `share` of `alpha` evenly."""
        order = list(self._checks)
        windows = [order[-(size - 1) :] for size in WINDOWS if size - 1 <= len(order)]
        for window in windows:
            own, shifts = share / len(windows), {}
            for seed, probe in enumerate(sorted(self._now)):
                before = self._usual(probe, without=window)
                recent = [*self._occasions(probe, window), self._now[probe]]
                pooled = Pooled(_points(before), _points(recent), dot_kernel)
                excess = self._likely_spread.overall * (_concentration(before) + _concentration(recent))
                shifts[probe] = Shift(pooled, draws_for(alpha), seed, excess)
            found = shift_together(shifts, alpha, own)
            yield Significance(found.p_value, found.moved, self._onset(window) if found.moved else None)

    def _occasions(self, probe: str, checks: Sequence[str]) -> list[list[list[float]]]:
        return [self._checks[check][probe] for check in checks if probe in self._checks[check]]

    def _usual(self, probe: str, without: Sequence[str] = ()) -> list[list[list[float]]]:
        """The answers that count as normal, by occasion. A change that nobody accepted never joins them."""
        calm = [check for check in self._checks if check not in self._disputed and check not in without]
        return [self._baseline[probe], *self._occasions(probe, calm)]

    def _onset(self, window: Sequence[str]) -> str | None:
        """The first of the run of checks that lies furthest from the usual answers. None is the present check."""

        def distance(start: int) -> float:
            total = 0.0
            for probe, now in self._now.items():
                before = np.concatenate(self._usual(probe, without=window[start:]))
                after = np.concatenate([*self._occasions(probe, window[start:]), now])
                gap = after.mean(axis=0) - before.mean(axis=0)
                total += float(gap @ gap) / (1 / len(before) + 1 / len(after))
            return total

        return [*window, None][max(range(len(window) + 1), key=distance)]

    def _change_has_ended(self) -> bool:
        """Whether the answers since the last alarm are plainly back on the usual side, so that it need not echo."""
        order = list(self._checks)
        disputed = [check for check in order[-(WINDOWS[-1] - 1) :] if check in self._disputed]
        if not disputed:
            return False
        afterwards = order[order.index(disputed[-1]) + 1 :]
        then = now = variance = 0.0
        for probe, places in self._now.items():
            if occasions := self._occasions(probe, disputed):
                usual = np.concatenate(self._usual(probe)).mean(axis=0)
                changed = np.concatenate(occasions) - usual
                later = np.concatenate([*self._occasions(probe, afterwards), places]) - usual
                direction = changed.mean(axis=0)
                then += float(direction @ direction)
                now += float(later.mean(axis=0) @ direction)
                variance += float(np.var(changed @ direction)) * (1 / len(later) + 1 / len(changed))
        return bool(now <= then / 2 and then - now >= _ENDED_ERRORS * variance**0.5)


def _disputed(history: Sequence[Past]) -> set[str]:
    """Each check that alarmed, and those back to where its change began."""
    order = [past.id for past in history]
    return {
        check
        for end, past in enumerate(history)
        if past.alarmed
        for check in order[order.index(past.since) if past.since in order else end : end + 1]
    }


def _points(occasions: Sequence[Sequence[Sequence[float]]]) -> list[Point]:
    return [tuple(place) for places in occasions for place in places]


def _concentration(occasions: Sequence[Sequence[object]]) -> float:
    """How much of one occasion's own offset is left in the mean of all these answers, as a share of its variance."""
    sizes = list(map(len, occasions))
    return sum(size**2 for size in sizes) / sum(sizes) ** 2


def _step(before: list[list[float]], after: list[list[float]]) -> float | None:
    """The squared distance between two occasions' means, less what sampling alone gives. Its mean is then 0."""
    if min(len(before), len(after)) < 2:
        return None
    sides: list[Matrix] = [np.array(before), np.array(after)]
    gap = sides[0].mean(axis=0) - sides[1].mean(axis=0)
    return round(float(gap @ gap - sum(side.var(axis=0, ddof=1).sum() / len(side) for side in sides)), 4)


def _spread(history: Sequence[Past], bases: Mapping[str, Basis], disputed: set[str], errors: float) -> Spread:
    """A change counts once a new baseline has accepted it, and then only once, however long its alarm stood."""
    by_probe, by_check = defaultdict[str, list[float]](list), []
    alarmed: set[Basis] = set()
    for past in history:
        traces = {p: t for p, t in past.traces.items() if p in bases and t.basis.request == bases[p].request}
        if past.id in disputed:
            traces = {probe: trace for probe, trace in traces.items() if trace.basis != bases[probe]}
        if past.alarmed:
            traces = {probe: trace for probe, trace in traces.items() if trace.basis not in alarmed}
            alarmed |= {trace.basis for trace in traces.values()}
        if steps := {probe: trace.step for probe, trace in traces.items() if trace.step is not None}:
            by_check.append(sum(steps.values()) / len(steps))
            for probe, step in steps.items():
                by_probe[probe].append(step)
    overall = _variance([min(step, _LONGEST_STEP) for step in by_check], errors)
    # Without its longest step, so that a steady probe which changed once is watched as closely as before.
    own = {probe: sorted(steps)[:-1] for probe, steps in by_probe.items()}
    # One probe's few steps say little, so one that varies at all is taken to vary as much as the rest.
    return Spread(
        overall, {probe: max(_variance(steps, errors), overall) for probe, steps in own.items() if any(steps)}
    )


def _variance(steps: Sequence[float], errors: float) -> float:
    """Less so many standard errors. A step spans two occasions, and so holds the variance twice."""
    if len(steps) < _FEWEST_STEPS:
        return 0.0
    return max(float(np.mean(steps) - errors * np.std(steps, ddof=1) / len(steps) ** 0.5), 0.0) / 2
