"""This module says what metric each evaluator gives, and settles its classes against the suite."""

from typing import Any

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.survey import Survey
from oloproof_schema.canonical import decode
from oloproof_schema.errors import listed
from oloproof_schema.fields import as_text, class_name
from oloproof_schema.scoring import spec as specs
from oloproof_schema.scoring.plan import UNBOUNDED, Metric, ScoreStep

_LOSS = {"high": UNBOUNDED, "lower_is_better": True}
_SCALES: dict[str, dict[str, Any]] = {
    "mcc": {"low": -1},
    "r2": {"low": -UNBOUNDED},
    "python_metric": {"low": -UNBOUNDED, "high": UNBOUNDED, "scores_cases_by": "nothing"},
    "brier": {"kind": "mean", "lower_is_better": True},
    "calibration_error": {"lower_is_better": True},
    **dict.fromkeys(("log_loss", "mae", "rmse", "mape"), _LOSS),
}
_OF_EACH_CASE = ("log_loss", "brier", "mae", "mape")


def _scale(spec: specs.EvaluatorSpec) -> dict[str, Any]:
    match spec:
        case specs.PythonEvaluator(score_range=[low, high]):
            return {"kind": "mean", "low": low, "high": high}
        case specs.RegressionMetric(measures="mae", target_range=[low, high]):
            return {"kind": "mean", "high": high - low, "lower_is_better": True}
        case specs.CostMetric():
            return {"kind": "quantile", "setting": spec.quantile, "scores_cases_by": "loss", **_LOSS}
        case specs.ClassMetric(is_rate=False):
            setting = spec.average if spec.measures in ("precision", "recall", "f1") else None
            terms = {"setting": setting, "scores_cases_by": "correctness"}
        case specs.ProbabilityMetric(type="calibration_error"):
            terms = {"setting": str(spec.bins), "scores_cases_by": "loss"}
        case specs.ProbabilityMetric() | specs.RegressionMetric() | specs.PythonMetric():
            terms = {"scores_cases_by": "loss"}
        case _:
            return {}
    return {"kind": "weighted", "statistic": spec.measures, **terms, **_SCALES.get(spec.measures, {})}


def metric_of(spec: specs.EvaluatorSpec, repeats: int) -> Metric:
    metric = Metric(
        name=spec.criterion,
        evaluator=spec.type,
        description=spec.description,
        counts_failed_calls=spec.on_execution_error == "fail",
        repeats=1 if isinstance(spec, specs.CostMetric) else repeats,
        **_scale(spec),
    )
    return metric.pointing(getattr(spec, "direction", None))


def check_keys(document: Document, at: DataPath, spec: specs.EvaluatorSpec) -> None:
    """Reports the keys that would mean nothing, or something wrong, for this metric."""
    metric, system = metric_of(spec, 1), document.get("system")
    system = system if isinstance(system, dict) else {}
    if metric.counts_failed_calls and metric.kind in ("weighted", "quantile"):
        hint = "remove this; a missing case already counts as the worst for one bound"
        document.report((*at, "on_execution_error"), f"`{spec.type}` has no worst score for one case", hint, key=True)
    is_of_the_whole = spec.type.endswith("precision") or (
        metric.kind == "weighted" and metric.statistic not in _OF_EACH_CASE
    )
    if is_of_the_whole and system.get("repeats", 1) != 1:
        document.report((*at, "type"), f"`{spec.type}` is no mean over cases, so it cannot use `repeats`", "remove one")
    idle = {"bins": spec.type != "calibration_error", "average": spec.type in ("mcc", "balanced_accuracy")}
    for key in (key for key in spec.model_fields_set if idle.get(key)):
        document.report((*at, key), f"`{spec.type}` has no `{key}`", "remove it", key=True)
    if (
        isinstance(spec, specs.CostMetric)
        and not spec.field
        and (system.get("recorded") or (spec.type == "tokens" and not system.get("chat")))
    ):
        document.report(
            (*at, "type"), f"Oloproof cannot measure this system's {spec.type}", "name the output's number with `field`"
        )


def has_classes(document: Document, spec: specs.ComparingEvaluator) -> bool:
    """Whether the suite's classes must be known, for its own sake or for a model's labels."""
    is_of_labels = isinstance(spec, specs.Accuracy | specs.ExactMatch) and any(
        document.get(key, "model") for key in ("system", "baseline")
    )
    return is_of_labels or isinstance(spec, specs.ClassMetric | specs.ProbabilityMetric)


def classes_of(spec: specs.ComparingEvaluator, survey: Survey) -> list[Any]:
    return [decode(label) for label in sorted(survey.labels(spec.expected_path)) if label != b"null"]


def with_classes(document: Document, at: DataPath, step: ScoreStep, survey: Survey) -> ScoreStep:
    """Run after the survey. The positive class takes the suite's spelling."""
    spec = step.evaluator
    if not isinstance(spec, specs.ClassMetric | specs.ProbabilityMetric) or not (classes := classes_of(spec, survey)):
        return step
    by_name = {class_name(label): label for label in classes}
    needs_one = spec.is_binary if isinstance(spec, specs.ClassMetric) else spec.type == "average_precision"
    if spec.positive is None and not needs_one:
        is_wide = spec.type == "brier" and len(by_name) > 2
        return step.model_copy(update={"metric": step.metric.model_copy(update={"high": 2})}) if is_wide else step
    name, names = "1" if spec.positive is None else class_name(spec.positive), list(map(as_text, classes))
    if spec.positive is None and not by_name.keys() <= {"0", "1"}:
        averages = ", or set `average: macro`" * isinstance(spec, specs.ClassMetric)
        document.report((*at, "type"), f"`{spec.type}` needs `positive`", f"name one of {listed(names)}{averages}")
    elif name not in by_name and not spec.type.startswith("predictive_"):
        document.report((*at, "positive"), f"no case is of the class `{name}`", f"the classes are {listed(names)}")
    elif name in by_name and (spec.positive is None or not spec.type.startswith("predictive_")):
        return step.model_copy(update={"evaluator": spec.model_copy(update={"positive": by_name[name]})})
    return step
