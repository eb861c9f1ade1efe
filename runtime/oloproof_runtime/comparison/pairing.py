"""A pairing matches the cases of two runs, and says which of them moved."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import nan
from typing import Any

import msgspec

from oloproof_runtime.engine.context import Context
from oloproof_runtime.runs.duplicates import CASE_COLUMNS, case_keys
from oloproof_runtime.runs.stored import StoredRun
from oloproof_runtime.scoring.samples import sample_of
from oloproof_schema.cells import Cells, Lines
from oloproof_schema.errors import InputError
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.slices import Condition
from oloproof_schema.table import MISSING, Score, is_excluded, is_missing
from oloproof_stats.samples import Pairs, Sample

_WHOLE = re.compile(rb"\.0(?=[,}\]\n])")
_SORTED = msgspec.json.Encoder(order="sorted")
_UNPAIRED = MISSING + "unpaired"


@dataclass
class Pairing:
    """Each pair's row in either run. The candidate's cases come first, in their order."""

    candidate: StoredRun
    baseline: StoredRun
    rows: list[tuple[int | None, int | None]] | None
    """None when both have the same suite."""

    def both(self, new: list[Any], old: list[Any], absent: Any) -> tuple[list[Any], list[Any]]:
        if self.rows is None:
            return new, old
        return (
            [absent if row is None else new[row] for row, _ in self.rows],
            [absent if row is None else old[row] for _, row in self.rows],
        )

    def pairs(self, metric: Metric, context: Context | None = None) -> Pairs:
        new, old = (sample_of(side, metric, context) for side in (self.candidate, self.baseline))
        return Pairs(self._aligned(new, 0), self._aligned(old, 1))

    def _aligned(self, sample: Sample, side: int) -> Sample:
        if self.rows is None:
            return sample
        rows, scores = [pair[side] for pair in self.rows], list(sample.scores)
        sample = sample.rows([row or 0 for row in rows])
        for each in (each for each in sample.facts.values() if hasattr(each, "ndim")):
            each[[row is None for row in rows]] = nan
        return replace(sample, scores=[_UNPAIRED if row is None else scores[row] for row in rows])

    def ids(self) -> list[str]:
        new, old = self.both(self.candidate.ids(), self.baseline.ids() if self.rows else [], None)
        return [a or b for a, b in zip(new, old, strict=True)] if self.rows else new

    def groups(self) -> list[Hashable] | None:
        if not (self.candidate.plan.suite.groups or self.baseline.plan.suite.groups):
            return None
        new, old = (side.groups() for side in (self.candidate, self.baseline))
        new, old = self.both(new, old, None)
        return [
            a if isinstance(a, str) else b if isinstance(b, str) else row
            for row, (a, b) in enumerate(zip(new, old, strict=True))
        ]

    def copies(self) -> Sequence[Hashable] | None:
        """The candidate's. A case that only the baseline has is one of a kind."""
        copies = self.candidate.copies(self.candidate.plan)
        return copies and [*copies, *range(len(copies), len(self.rows or ()))]

    def scope_rows(self, conditions: list[Condition]) -> Sequence[int]:
        if self.rows is None:
            return self.candidate.scope_rows(conditions)
        new, old = (set(side.scope_rows(conditions)) for side in (self.candidate, self.baseline))
        return [n for n, (a, b) in enumerate(self.rows) if a in new or b in old]


def _however_saved(cells: Cells) -> Lines:
    """Columns may come in another order, and a typed one holds 50.0 where the file said 50."""
    return Lines(_WHOLE.sub(b"", _SORTED.encode_lines(cells.values)))


def pair_rows(candidate: StoredRun, baseline: StoredRun) -> list[tuple[int | None, int | None]] | None:
    """Across two suites, a pair is one input with one expected value, whatever its id."""
    if candidate.run.fingerprints.suite == baseline.run.fingerprints.suite:
        return None

    def keys(side: StoredRun) -> list[int]:
        columns = (map(_however_saved, side.cells(name)) for name in CASE_COLUMNS)
        return list(case_keys(zip(*columns, strict=True)))

    waiting: dict[int, list[int]] = {}
    for row, key in reversed(list(enumerate(keys(baseline)))):
        waiting.setdefault(key, []).append(row)
    rows: list[tuple[int | None, int | None]] = [
        (row, waiting[key].pop() if waiting.get(key) else None) for row, key in enumerate(keys(candidate))
    ]
    if all(old is None for _, old in rows):
        hint = "run both systems on one suite, or name the columns that both have under `dataset.input`"
        raise InputError("the two runs have no case in common", hint)
    return rows + [(None, row) for left in waiting.values() for row in left]


def shared_metrics(candidate: StoredRun, baseline: StoredRun) -> list[Metric]:
    """Those that both scored in one way."""
    return [m for m in candidate.run.metrics if not baseline.identity.evaluator_change(candidate.identity, m.name)]


def moved_rows(metric: Metric, pairs: Pairs) -> dict[str, list[int]]:
    moved: dict[str, list[int]] = {"fixed": [], "broken": []}
    move_of = lru_cache(maxsize=64)(partial(_move, metric.of_cases))
    sides = zip(pairs.candidate.scores, pairs.baseline.scores, strict=True)
    for row, (new, old) in enumerate(sides if metric.moves_cases else ()):
        if new != old and (move := move_of(new, old)):
            moved[move].append(row)
    return moved


def _move(metric: Metric, new: Score, old: Score) -> str | None:
    """For precision, a case that is left out stands between a false alarm and a true one."""
    if not isinstance(new, str) and not isinstance(old, str):
        return "fixed" if (new > old) != metric.lower_is_better else "broken"
    if is_missing(new) or is_missing(old) or is_excluded(new) == is_excluded(old) or not metric.passes_or_fails:
        return None
    is_fixed = metric.failed(old) if is_excluded(new) else not metric.failed(new)
    return "fixed" if is_fixed else "broken"


def missing_rows(pairs: Pairs) -> list[int]:
    """On either side."""
    sides = zip(pairs.candidate.scores, pairs.baseline.scores, strict=True)
    return [row for row, (new, old) in enumerate(sides) if is_missing(new) or is_missing(old)]
