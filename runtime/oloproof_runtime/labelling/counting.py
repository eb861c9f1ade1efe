"""Turns labels into a standing. However often an item is labelled, it counts once."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean, median
from typing import Any

from oloproof_runtime.labelling.items import items_of
from oloproof_runtime.labelling.judge_identity import judge_of
from oloproof_runtime.store.store import Store
from oloproof_schema.binomial import lower_bound, upper_bound
from oloproof_schema.data.labels import Label
from oloproof_schema.evidence.table import Table
from oloproof_schema.evidence.verdict import Interval
from oloproof_schema.plans.run import Metric, ScoreStep, TransformStep
from oloproof_schema.specs.evaluators import PythonEvaluator
from oloproof_schema.specs.policy import PolicySpec

_RATE = Metric(name="", evaluator="")
_ROUNDING = 1e-9


def validity(
    step: TransformStep, labels: list[Label], table: Table, store: Store, policy: PolicySpec
) -> dict[str, Any]:
    """The fields of a transform's Standing."""
    present = {item.id for item in items_of(step, table, store)} if labels else set()
    relevant = [label for label in labels if label.item in present]
    answers = [None if answer is None else answer == 1 for answer in _answers(relevant, _RATE).values()]
    return _weighed(answers, relevant, step.minimum_validity or 1, policy)


def agreement(step: ScoreStep, labels: list[Label], table: Table, store: Store, policy: PolicySpec) -> dict[str, Any]:
    """The fields of an evaluator's Standing. An output that it could not score is missing from its metric instead."""
    metric, judge = step.metric, judge_of(step.metric.name, table, store) if labels else None
    scores = {
        label.item: label.judge_score
        for label in labels
        if judge and label.judge == judge and label.judge_score is not None
    }
    if labels:
        # Of equal outputs, the first speaks for all, as it does when labels are imported.
        scored = [(item.id, item.score) for item in items_of(step, table, store) if item.score is not None]
        scores |= dict(reversed(scored))
    relevant = [label for label in labels if label.item in scores]
    width = metric.high - metric.low
    gaps = [None if a is None else (scores[item] - a) / width for item, a in _answers(relevant, metric).items()]
    is_score = isinstance(step.evaluator, PythonEvaluator) and metric.kind == "mean"
    tolerance = step.evaluator.label_tolerance if isinstance(step.evaluator, PythonEvaluator) and is_score else 0
    agrees = [None if gap is None else abs(gap) <= tolerance + _ROUNDING for gap in gaps]
    fields = _weighed(agrees, relevant, policy.minimum_evaluator_agreement, policy)
    if known := [gap for gap in gaps if gap is not None]:
        fields["bias"] = fmean(known)
        if abs(fields["bias"]) > policy.maximum_evaluator_bias + _ROUNDING:
            # A few labels can show a large bias by chance, so it refutes only what would otherwise be verified.
            fields["state"] = "unchecked" if fields["state"] == "unchecked" else "refuted"
    return fields


def _answers(labels: Iterable[Label], metric: Metric) -> dict[str, float | None]:
    """Each labeller's last word counts. Between labellers, the majority or median decides, and None is unsure."""
    by_item: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for label in labels:
        by_item[label.item][label.labelled_by.strip().casefold()] = label.label
    return {item: _consensus(list(answers.values()), metric) for item, answers in by_item.items()}


def _consensus(answers: list[Any], metric: Metric) -> float | None:
    if metric.kind == "mean":
        numbers = [answer for answer in answers if not isinstance(answer, str)]
        return median(numbers) if 2 * len(numbers) > len(answers) else None
    ((answer, votes),) = Counter(answers).most_common(1)
    return {"yes": 1, "no": 0}.get(answer) if 2 * votes > len(answers) else None


def _weighed(answers: list[bool | None], labels: list[Label], required: float, policy: PolicySpec) -> dict[str, Any]:
    """An unsure answer is treated like a missing case: against for the lower bound, and for in the upper."""
    if not answers:
        return {"state": "unchecked", "required": required}
    size, good, confidence = len(answers), answers.count(True), policy.confidence_level
    lower, upper = lower_bound(good, size, confidence), upper_bound(good + answers.count(None), size, confidence)
    return {
        "state": "verified" if good and lower >= required else "refuted" if upper < required else "unchecked",
        "labels": size,
        "agreement": good / size,
        "interval": Interval(lower=lower, upper=upper),
        "required": required,
        "label_sources": sorted({label.labelled_by for label in labels}),
    }
