"""This module cross-checks a policy against the project.

It reads raw values, so one mistake in a rule hides no other.
"""

from collections.abc import Mapping

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.survey import Survey
from oloproof_schema.errors import closest, listed, suggest
from oloproof_schema.fields import is_number
from oloproof_schema.scoring.plan import UNBOUNDED, Metric
from oloproof_schema.slices import MOST_SLICES, NO_VALUE, SLICEABLE, Condition, Ranges, Slicing, split_slice


def check_unique(document: Document, at: DataPath, key: str) -> None:
    """Reports items of a list that share a name."""
    first: dict[str, int] = {}
    for index in document.indices(*at):
        name = document.get(*at, index, key)
        if isinstance(name, str) and first.setdefault(name, index) != index:
            line = document.place((*at, first[name], key)).line
            document.report((*at, index, key), f"the {key} `{name}` is already used on line {line}", "rename one")


def check_slice(document: Document, at: DataPath, slicing: str | Ranges, survey: Survey) -> bool:
    column, rest = split_slice(path := str(slicing))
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
        sound = [c for where, c in _conditions(document, at) if _check_condition(document, where, c, survey) and c]
        if sound:
            survey.scope(sound)
        if (by := document.salvage(Slicing, *at, "by")) and check_slice(document, (*at, "by"), by, survey):
            survey.slices(by)


def _conditions(document: Document, rule: DataPath) -> list[tuple[DataPath, Condition | None]]:
    at = (*rule, "scope")
    places = [(*at, index) for index in document.indices(*at)] or [at]
    return [(place, Condition.of(text)) for place in places if isinstance(text := document.get(*place), str)]


def _check_condition(document: Document, at: DataPath, condition: Condition | None, survey: Survey) -> bool:
    if condition is None:
        document.report(at, "a scope names a field and a value", "as `metadata.region=north` or `input.age>=65`")
    elif condition.orders and condition.number is None:
        document.report(at, f"`{condition.sign}` needs a number after it", "give several conditions as a list")
    elif check_slice(document, at, condition.path, survey):
        survey.scope([condition])
        if not condition.orders:
            survey.slices(condition.path)
        return True
    return False


def check_scopes(document: Document, survey: Survey) -> None:
    """Run after the survey."""
    for at in (("rules", index) for index in document.indices("rules")):
        for where, condition in _conditions(document, at):
            if (
                condition
                and (counts := survey.scope([condition]))
                and (not counts[True] or (condition.sign == "!=" and not counts[False]))
            ):
                values = [name.partition("=")[2] for name in sorted(survey.slices(condition.path))]
                if values != [NO_VALUE]:
                    sign = condition.sign.replace("!", "") if counts[True] else condition.sign
                    hint = suggest(condition.value, values) if values else "it compares numbers only"
                    document.report(where, f"no case has `{condition.path}{sign}{condition.value}`", hint)
        if (by := document.salvage(Slicing, *at, "by")) and len(survey.slices(by)) > MOST_SLICES:
            hint = f"cut numbers into ranges, with `by: {{field: {by}, cuts: [...]}}`"
            document.report((*at, "by"), f"`{by}` has more than {MOST_SLICES} values", hint)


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
        document.report((*at, "kind"), f"`{metric.name}` is no rate, so it has no failures", "use `min` or `max`")
    if metric.name == name:
        _check_direction(document, at, metric)
    for key in ("min", "max", "margin"):
        if is_number(value := document.get(*at, key)):
            check_threshold(document, (*at, key), value, metric)


def _check_direction(document: Document, at: DataPath, metric: Metric) -> None:
    declare = "set `direction: higher` or `direction: lower` on its evaluator"
    if document.get(*at, "kind") == "gap":
        return
    if document.get(*at, "kind") in ("superiority", "non_inferiority") and not metric.has_direction:
        document.report((*at, "kind"), f"nothing says which way `{metric.name}` is better", declare)
    key = "min" if metric.lower_is_better else "max"
    if metric.counts_failed_calls and document.get(*at, key) is not None:
        message = f"a failed call scores {metric.worst:g} on `{metric.name}`, which would help this rule to pass"
        drop = "remove `on_execution_error: fail`"
        document.report(
            (*at, key), message, f"{declare}, or {drop}" if metric.evaluator == "python" else drop, key=True
        )


def check_threshold(document: Document, at: DataPath, value: float, metric: Metric) -> None:
    key = at[-1]
    is_difference = key == "margin" or document.get(*at[:-1], "kind") == "gap"
    low, high = (0, metric.high - metric.low) if is_difference else (metric.low, metric.high)
    if value > high or (value < low and key != "margin"):
        is_percent = metric.passes_or_fails and 1 < value <= 100
        hint = f"write {value:g}% as `{value / 100:g}`" if is_percent else "choose a value in that range"
        document.report(at, f"`{key}` must be between {low:g} and {high:g}".replace(f"{UNBOUNDED:g}", "∞"), hint)
    elif value == (low if key == "min" else high):
        document.report(at, "any result meets this threshold", "choose one that can fail", severity="warning")
