"""Cross-checks a policy against the project. It reads raw values, so one mistake in a rule hides no other."""

from collections import Counter
from collections.abc import Mapping

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.survey import Survey
from oloproof_schema.errors import closest, listed, suggest
from oloproof_schema.fields import SLICEABLE, is_number, slice_meant, split_scope, split_slice
from oloproof_schema.scoring.plan import Metric


def check_unique(document: Document, at: DataPath, key: str) -> None:
    """Reports items of a list that share a name."""
    first: dict[str, int] = {}
    for index in document.indices(*at):
        name = document.get(*at, index, key)
        if isinstance(name, str) and first.setdefault(name, index) != index:
            line = document.place((*at, first[name], key)).line
            document.report((*at, index, key), f"the {key} `{name}` is already used on line {line}", "rename one")


def check_slice(document: Document, at: DataPath, path: str, survey: Survey) -> bool:
    column, rest = split_slice(path)
    if column not in SLICEABLE:
        guess = f"{closest(column, SLICEABLE)}.{rest}" if rest and closest(column, SLICEABLE) else f"metadata.{path}"
        document.report(at, f"a slice starts with one of {listed(SLICEABLE)}", f"did you mean `{guess}`?")
        return False
    survey.require_field(document, at, column, rest)
    return True


def check_policy(document: Document, metrics: Mapping[str, Metric | None] | None, survey: Survey) -> None:
    """`metrics` is None when the project is unreadable, and holds None for an invalid evaluator."""
    check_unique(document, ("rules",), "id")
    blocking, warned = document.get("block_on"), document.indices("warn_on")
    for index in warned:
        if isinstance(blocking, list) and (state := document.get("warn_on", index)) in blocking:
            document.report(("warn_on", index), f"`{state}` is in both `block_on` and `warn_on`", "keep it in one")
    if isinstance(blocking, list) and "FAIL" not in [*blocking, *(document.get("warn_on", n) for n in warned)]:
        hint = "add FAIL here; to let failures through, name it in `warn_on`"
        document.report(("block_on",), "this would let a FAIL through", hint, key=True)
    for index in document.indices("rules"):
        at = ("rules", index)
        if metrics is not None:
            _check_metric(document, at, metrics)
        if isinstance(scope := document.get(*at, "scope"), str):
            if "=" not in scope:
                document.report((*at, "scope"), "a scope names a field and a value", "as `metadata.region=north`")
            elif check_slice(document, (*at, "scope"), path := split_scope(scope)[0], survey):
                survey.count_slices(path)


def check_scopes(document: Document, survey: Survey) -> None:
    """Run after the survey."""
    for index in document.indices("rules"):
        if isinstance(scope := document.get("rules", index, "scope"), str):
            path, value = split_scope(scope)
            values = sorted(filter(None, sizes := survey.slice_sizes.get(path, Counter[str | None]())))
            if values and slice_meant(value, sizes) not in sizes:
                document.report(("rules", index, "scope"), f"no case has `{path}={value}`", suggest(value, values))


def _check_metric(document: Document, at: DataPath, metrics: Mapping[str, Metric | None]) -> None:
    name = document.get(*at, "metric")
    if isinstance(name, str) and name not in metrics:
        document.report((*at, "metric"), f"no evaluator gives the metric `{name}`", suggest(name, metrics))
    metric = metrics.get(closest(name, metrics) or "") if isinstance(name, str) and name not in metrics else None
    metric = metric or (metrics.get(name) if isinstance(name, str) else None)
    if metric is None and all(each and each.passes_or_fails for each in metrics.values()):
        metric = next(iter(metrics.values()), None)
    if metric is None:
        return
    if document.get(*at, "kind") == "observed_count" and not metric.passes_or_fails:
        document.report((*at, "kind"), f"`{metric.name}` is a mean, so it has no failures", "use `min` or `max`")
    if metric.name == name:
        _check_direction(document, at, metric)
    for key in ("min", "max", "margin"):
        if is_number(value := document.get(*at, key)):
            _check_threshold(document, (*at, key), value, metric)


def _check_direction(document: Document, at: DataPath, metric: Metric) -> None:
    declare = "set `direction: higher` or `direction: lower` on its evaluator"
    if document.get(*at, "kind") in ("superiority", "non_inferiority") and not metric.has_direction:
        document.report((*at, "kind"), f"nothing says which way `{metric.name}` is better", declare)
    key = "min" if metric.lower_is_better else "max"
    if metric.counts_failed_calls and document.get(*at, key) is not None:
        message = f"a failed call scores {metric.worst:g} on `{metric.name}`, which would help this rule to pass"
        drop = "remove `on_execution_error: fail`"
        document.report(
            (*at, key), message, f"{declare}, or {drop}" if metric.evaluator == "python" else drop, key=True
        )


def _check_threshold(document: Document, at: DataPath, value: float, metric: Metric) -> None:
    key = at[-1]
    low, high = (0, metric.high - metric.low) if key == "margin" else (metric.low, metric.high)
    if value > high or (value < low and key != "margin"):
        is_percent = metric.passes_or_fails and 1 < value <= 100
        hint = f"write {value:g}% as `{value / 100:g}`" if is_percent else "choose a value in that range"
        document.report(at, f"`{key}` must be between {low:g} and {high:g}", hint)
    elif value == (low if key == "min" else high):
        document.report(at, "any result meets this threshold", "choose one that can fail", severity="warning")
