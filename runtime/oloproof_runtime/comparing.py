"""Compares two stored runs case by case. It makes no calls."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from math import fsum
from pathlib import Path
from typing import Any

from oloproof_runtime.deciding.differences import Pairs, decide_difference, measure_difference
from oloproof_runtime.deciding.leakage_status import leakage_status
from oloproof_runtime.deciding.measuring import Sample, groups_of, slice_rows
from oloproof_runtime.deciding.verdict import Void, conclude
from oloproof_runtime.measured import Measured, same_criterion
from oloproof_schema.canonical import encode
from oloproof_schema.errors import InputError, listed
from oloproof_schema.evidence.comparison import Changes, Comparison
from oloproof_schema.evidence.record import Stored
from oloproof_schema.evidence.table import MISSING, Score
from oloproof_schema.memory import collector_paused
from oloproof_schema.plans.run import Metric
from oloproof_schema.slices import split_scope
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.wording import counted

CaseIds = dict[str, dict[str, list[str]]]
_UNPAIRED = MISSING + "unpaired"


@dataclass
class _Pairing:
    """Each pair's row in either run. The candidate's cases come first, in their order."""

    candidate: Measured
    baseline: Measured
    rows: list[tuple[int | None, int | None]] | None
    """None when both have the same suite."""

    def both(self, new: list[Any], old: list[Any], absent: Any) -> tuple[list[Any], list[Any]]:
        if self.rows is None:
            return new, old
        return (
            [absent if row is None else new[row] for row, _ in self.rows],
            [absent if row is None else old[row] for _, row in self.rows],
        )

    def groups(self) -> list[Hashable] | None:
        if not (self.candidate.plan.suite.groups or self.baseline.plan.suite.groups):
            return None
        new, old = (groups_of(side.store, side.run.table) for side in (self.candidate, self.baseline))
        new, old = self.both(new, old, None)
        return [
            a if isinstance(a, str) else b if isinstance(b, str) else row
            for row, (a, b) in enumerate(zip(new, old, strict=True))
        ]

    def scope_rows(self, scope: str) -> list[int]:
        path, value = split_scope(scope)
        new, old = (set(slice_rows(s.store, s.run.table, path).get(value, ())) for s in (self.candidate, self.baseline))
        return sorted(new) if self.rows is None else [n for n, (a, b) in enumerate(self.rows) if a in new or b in old]


def _pair_rows(candidate: Measured, baseline: Measured) -> list[tuple[int | None, int | None]] | None:
    """Across two suites, a pair is one input with one expected value, whatever its id."""
    if candidate.run.fingerprints.suite == baseline.run.fingerprints.suite:
        return None

    def keys(side: Measured) -> list[int]:
        columns = zip(*(side.run.table.columns[name] for name in ("input", "expected", "files")), strict=True)
        return [
            hash(case)
            for chunk in columns
            for case in zip(*(side.store.read(d).splitlines() for d in chunk), strict=True)
        ]

    waiting: dict[int, list[int]] = {}
    for row, key in reversed(list(enumerate(keys(baseline)))):
        waiting.setdefault(key, []).append(row)
    rows: list[tuple[int | None, int | None]] = [
        (row, waiting[key].pop() if waiting.get(key) else None) for row, key in enumerate(keys(candidate))
    ]
    if all(old is None for _, old in rows):
        raise InputError("the two runs have no case in common", "run both systems on one suite")
    return rows + [(None, row) for left in waiting.values() for row in left]


def compare(
    candidate: Measured, baseline: Measured, policy: PolicySpec, root: Path
) -> tuple[Stored[Comparison], CaseIds]:
    if candidate.id == baseline.id:
        raise InputError("the candidate and the baseline are the same run", "for example: `compare latest latest~1`")
    metrics = {m.name: m for m in candidate.run.metrics if _scored_alike(candidate, baseline, m)}
    unlike = sorted({rule.metric for rule in policy.comparison_rules} - metrics.keys())
    if unlike or not metrics:
        names = listed(unlike) or "any metric"
        raise InputError(f"the two runs did not score {names} in the same way", "run the baseline again")
    with collector_paused():
        record, case_ids = _compared(
            _Pairing(candidate, baseline, _pair_rows(candidate, baseline)), metrics, policy, root
        )
    store = candidate.store
    # The verdict stands without being kept, so runs in a read-only store can still be compared.
    with suppress(OSError), store.writing():
        return store.add(Comparison(**record, case_ids=store.put(encode(case_ids)))), case_ids
    return Stored("", Comparison(**record, case_ids="0" * 64)), case_ids


def _scored_alike(candidate: Measured, baseline: Measured, metric: Metric) -> bool:
    same_code = candidate.ran_same_evaluator_code(baseline, metric)
    return same_code and same_criterion(candidate.plan, baseline.plan, metric.name)


def _compared(
    pairing: _Pairing, metrics: dict[str, Metric], policy: PolicySpec, root: Path
) -> tuple[dict[str, Any], CaseIds]:
    candidate, baseline, groups = pairing.candidate, pairing.baseline, pairing.groups()
    ids = candidate.store.column(candidate.run.table, "id")
    measurements, changes, case_ids, decisions = [], [], {}, {}
    for name, metric in metrics.items():
        new, old = pairing.both(candidate.scores(name), baseline.scores(name), _UNPAIRED)
        pairs = Pairs(Sample(new, groups), Sample(old, groups))
        measurements.append(measure_difference(metric, pairs, policy.confidence_level))
        case_ids[name] = moved = _moved(metric, pairs, ids)
        shown = pairs if metric.evaluator == "predictive_precision" else pairs.observed()
        changes.append(
            Changes(
                metric=metric,
                candidate=_mean(shown.candidate.scores),
                baseline=_mean(shown.baseline.scores),
                fixed=len(moved["fixed"]),
                broken=len(moved["broken"]),
            )
        )
        for rule in (rule for rule in policy.comparison_rules if rule.metric == name):
            scoped = pairs.rows(pairing.scope_rows(rule.scope)) if rule.scope else pairs
            decisions[rule.id] = decide_difference(
                rule, metric, scoped, policy, candidate.plan.decide.min_slice_support
            )
    voids = [] if policy.comparison_rules else [Void("no_comparison_rule", [])]
    if candidate.suite_has_changed(root):
        voids.append(Void("stale_evidence", ["The suite changed after the candidate's run."]))
    leakage, details = leakage_status(
        candidate.store, candidate.run.fingerprints.suite, root, policy.leakage == "required", candidate.plan.leakage
    )
    if unpaired := sum(None in pair for pair in pairing.rows or ()):
        details.append(f"The suites differ: {counted(unpaired, 'case')} in only one of the runs count as missing.")
    trust = {s.metric: s for s in baseline.standings(policy, root) if s.reason and s.metric in metrics}
    trust = {s.metric: s for s in candidate.standings(policy, root) if s.metric in metrics} | trust
    ordered = [decisions[rule.id] for rule in policy.comparison_rules]
    verdict = conclude(ordered, policy, voids, leakage, list(trust.values()), details, metrics=measurements)
    return {"candidate": candidate.id, "baseline": baseline.id, "changes": changes, "verdict": verdict}, case_ids


def _moved(metric: Metric, pairs: Pairs, ids: list[str]) -> dict[str, list[str]]:
    moved: dict[str, list[str]] = {"fixed": [], "broken": []}
    for case_id, difference in zip(ids, pairs.differences.scores, strict=False):
        if difference and not isinstance(difference, str):
            moved["fixed" if (difference > 0) != metric.lower_is_better else "broken"].append(case_id)
    return moved


def _mean(scores: list[Score]) -> float | None:
    numbers = [score for score in scores if not isinstance(score, str)]
    return fsum(numbers) / len(numbers) if numbers else None
