"""This module says whether each metric that rests on a judge or a transform may decide rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import fsum
from pathlib import Path
from statistics import fmean, median
from typing import Any

from oloproof_files.labels import read_labels
from oloproof_runtime.labels.items import items_of
from oloproof_runtime.metamorphic.relation_step import compared_values
from oloproof_runtime.runs.stored import Measured
from oloproof_runtime.scoring.built_in import same
from oloproof_runtime.scoring.judges import judge_of
from oloproof_schema.fields import ABSENT
from oloproof_schema.labels.record import Label, labeller_of, last_words
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.release.verdict import Interval, Overturns, Trust
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.scoring.spec import MetamorphicRelation, PythonEvaluator
from oloproof_schema.table import copy_column
from oloproof_stats.binomial import lower_bound, upper_bound

_TRANSFORM_REASONS = {
    "declared": "transform_declared",
    "unchecked": "transform_not_checked",
    "refuted": "transform_changes_meaning",
}


def trust_in(run: Measured, policy: PolicySpec, root: Path) -> list[Trust]:
    transforms: dict[str, dict[str, Any]] = {
        name: validity(step, read_labels(root, step.labels), run, policy)
        if step.labels
        else {"state": "asserted" if step.asserted_by else "declared", "asserted_by": step.asserted_by}
        for name, step in run.plan.transforms.items()
    }
    found = []
    for step in run.plan.steps_of(ScoreStep):
        if isinstance(step.evaluator, MetamorphicRelation) and (copies := step.metric.copies):
            fields = transforms[copies.name]
            reason = _TRANSFORM_REASONS.get(fields["state"])
            if not reason and _is_vacuous(step.evaluator, copies.name, run):
                reason = "constant_output"
            found.append(Trust(metric=step.metric.name, subject="transform", reason=reason, **fields))
        elif step.labels:
            fields = agreement(step, read_labels(root, step.labels), run, policy)
            trusted = fields["state"] == "verified" or not policy.require_validated_evaluators
            reason = None if trusted else "evaluator_not_validated"
            found.append(Trust(metric=step.metric.name, subject="evaluator", reason=reason, **fields))
    return found


def _is_vacuous(spec: MetamorphicRelation, copies: str, run: Measured) -> bool:
    """A system that gives one answer to everything keeps every relation.

    That counts only when the suite expects that very answer of every case, as a suite of prompts to refuse does.
    """
    answer = ABSENT
    for column in ("output", copy_column("output", copies)):
        for chunk in run.store.chunks(run.table, column):
            for value in compared_values(spec, chunk):
                if value is None or value is ABSENT:
                    continue
                if answer is not ABSENT and not same(answer, value):
                    return False
                answer = value
    return answer is not ABSENT and not all(
        same(answer, part) or same(answer, whole)
        for chunk in run.store.chunks(run.table, "expected")
        for part, whole in zip(compared_values(spec, chunk), chunk, strict=True)
    )


def least_trust(runs: Sequence[Measured], metrics: Sequence[str], policy: PolicySpec, root: Path) -> list[Trust]:
    """A metric that is weighed across runs is trusted only if it is in each."""
    found = [trust for run in runs for trust in trust_in(run, policy, root) if trust.metric in metrics]
    return list({trust.metric: trust for trust in sorted(found, key=lambda trust: bool(trust.reason))}.values())


_RATE = Metric(name="", evaluator="")
_ROUNDING = 1e-9


def validity(step: TransformStep, labels: list[Label], run: Measured, policy: PolicySpec) -> dict[str, Any]:
    """The fields of a transform's Trust."""
    present = {item.id for item in items_of(step, run)} if labels else set()
    relevant = [label for label in labels if label.item in present]
    answers = [None if answer is None else answer == 1 for answer in _answers(relevant, _RATE).values()]
    return _weighed(answers, relevant, step.minimum_validity or 1, policy)


def agreement(step: ScoreStep, labels: list[Label], run: Measured, policy: PolicySpec) -> dict[str, Any]:
    """The fields of an evaluator's Trust. An output that it could not score is missing from its metric instead."""
    metric = step.metric
    answers, width = _answers(labels, metric), metric.high - metric.low
    tolerance = step.evaluator.label_tolerance if isinstance(step.evaluator, PythonEvaluator) else 0
    slack = (tolerance * width if not metric.passes_or_fails else 0) + _ROUNDING
    current, earlier = _scores(step, labels, run) if labels else ({}, {})
    scores = earlier | current
    agrees = {item: None if (a := answers[item]) is None else abs(scores[item] - a) <= slack for item in scores}
    if not _tells_good_from_bad(agrees, answers, metric) or _has_worsened(agrees, current, policy.confidence_level):
        agrees = {item: agrees[item] for item in current}
    relevant = [label for label in labels if label.item in agrees]
    fields = _weighed(list(agrees.values()), relevant, policy.minimum_evaluator_agreement, policy)
    fields["overturns"] = _overturns({item: (scores[item], answers[item]) for item in agrees}, current, metric)
    if gaps := [scores[item] - answer for item in agrees if (answer := answers[item]) is not None]:
        fields["bias"] = fmean(gaps) / width
        if abs(fields["bias"]) > policy.maximum_evaluator_bias + _ROUNDING:
            # A few labels can show a large bias by chance, so it refutes only what would otherwise be verified.
            fields["state"] = "unchecked" if fields["state"] == "unchecked" else "refuted"
    return fields


def _overturns(items: dict[str, tuple[float, float | None]], current: dict[str, float], metric: Metric) -> Overturns:
    """Each item has its score and its label. An unsure label overturns the score."""

    def merit(value: float) -> float:
        return min(abs(value - metric.worst) / (metric.high - metric.low), 1)

    pairs = [(merit(score), None if label is None else merit(label)) for score, label in items.values()]
    return Overturns(
        passes=fsum(given for given, _ in pairs),
        passes_overturned=fsum(max(given - (true or 0), 0) for given, true in pairs),
        fails=fsum(1 - given for given, _ in pairs),
        fails_overturned=fsum(max((1 if true is None else true) - given, 0) for given, true in pairs),
        passes_in_run=sum(merit(current[item]) == 1 for item in items if item in current),
    )


def _scores(step: ScoreStep, labels: list[Label], run: Measured) -> tuple[dict[str, float], dict[str, float]]:
    """What the evaluator gave the labelled items in this run, and what the same evaluator gave them before."""
    judge, labelled = judge_of(step.metric.name, run.table, run.store), {label.item for label in labels}
    current: dict[str, float] = {}
    for item in items_of(step, run):
        if item.id in labelled and item.score is not None:
            current.setdefault(item.id, item.score)
    by_same_judge = (label for label in labels if judge and label.judge == judge)
    return current, {label.item: label.judge_score for label in by_same_judge if label.judge_score is not None}


def _tells_good_from_bad(agrees: dict[str, bool | None], answers: dict[str, float | None], metric: Metric) -> bool:
    """Until it does, agreement on one system's outputs says nothing of how it would score a worse system's."""
    halves: dict[bool, list[bool]] = {True: [], False: []}
    for item, agreed in agrees.items():
        if (answer := answers[item]) is not None:
            halves[2 * answer > metric.low + metric.high].append(bool(agreed))
    return all(2 * sum(half) > len(half) for half in halves.values())


def _has_worsened(agrees: dict[str, bool | None], current: dict[str, float], confidence: float) -> bool:
    """Whether labels of this run's own outputs show less agreement than the earlier ones had."""
    now, before = (
        [bool(agreed) for item, agreed in agrees.items() if (item in current) == side] for side in (True, False)
    )
    return bool(now and before) and upper_bound(sum(now), len(now), confidence) < fmean(before)


def _answers(labels: Iterable[Label], metric: Metric) -> dict[str, float | None]:
    """Each labeller's last word counts. Between labellers, the majority or median decides, and None is unsure."""
    by_item: defaultdict[str, list[Any]] = defaultdict(list)
    for label in last_words(labels).values():
        by_item[label.item].append(label.label)
    return {item: _consensus(answers, metric) for item, answers in by_item.items()}


def _consensus(answers: list[Any], metric: Metric) -> float | None:
    if not metric.passes_or_fails:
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
        "label_sources": sorted({labeller_of(each.labelled_by): each.labelled_by for each in labels[::-1]}.values()),
    }
