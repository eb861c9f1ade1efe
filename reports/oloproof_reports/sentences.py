"""This module holds the plain sentences that every kind of report shares. They are text: each renderer escapes them."""

from math import floor, log10

from oloproof_schema.errors import counted
from oloproof_schema.reasons import REASONS
from oloproof_schema.release.verdict import Decision, LeakageStatus, Measurement, Verdict
from oloproof_schema.runs.record import Usage
from oloproof_schema.scoring.plan import SMALLEST_PROBABILITY, UNBOUNDED, Metric
from oloproof_schema.table import Score

STATES = {"PASS": "PASS", "FAIL": "FAIL", "INSUFFICIENT_EVIDENCE": "UNDECIDED", "MANUAL_REVIEW": "REVIEW"}
CAUSES = {
    "exception": "the system raised an error",
    "exit": "the system called sys.exit",
    "crash": "the system's process died",
    "timeout": "the call timed out",
    "unreachable": "the server could not be reached",
    "http_error": "the server answered with an error",
    "bad_output": "the output could not be used",
    "not_recorded": "no output is recorded",
    "output_field_absent": "the output lacks the evaluator's field",
    "expected_absent": "the case lacks an expected value",
    "expected_out_of_range": "the expected value is not a number, or not within `target_range`",
    "zero_target": "the target is 0, so there is no percentage error",
    "not_probabilities": "the output's numbers are not probabilities",
    "no_cost": "the call's seconds or tokens are not known",
    "same_call": "an earlier case of its batch carries the call's cost",
    "not_a_number": "the output is not a number",
    "not_a_score": "the evaluator returned no score",
    "score_out_of_range": "the evaluator's score is not true, false or within its `score_range`",
    "evaluator_error": "the evaluator failed",
    "evaluator_timeout": "a regular expression took too long on the output",
    "labels_never_match": "predictions are of another kind than the expected values",
    "not_positive": "the case is outside the positive class",
    "not_measured": "the run did not measure this",
    "unchanged": "the transform changed nothing",
    "failed_seed": "the seed's training failed",
    "unpaired": "only one of the runs has the case",
}
_NEXT_STEPS = {
    "stale_evidence": "Run `oloproof run` again. If the run was made with --set, give the same flags here.",
    "no_run": "Make one with `oloproof run`.",
    "what_if_only": "Mend the policy's file, and run `oloproof gate`.",
    "leakage_not_checked": "Run `oloproof leakage check --training FILE --record`, then `oloproof gate`.",
    "leakage_found": "Retrain without those cases, remove them with `leakage check --write-clean FILE`, or set "
    "`max_leaked_share`. If a training file was replaced by another, list the new one under `leakage:`.",
    "comparison_required": "Add a `baseline`, or run `oloproof compare latest BASELINE` and `oloproof gate`.",
    "no_comparison_rule": "Add a rule of kind `superiority`, `non_inferiority` or `equivalence`.",
    "approximate_method_not_permitted": "Review it yourself, or allow approximate methods in the policy.",
    "slice_support_too_low": "Add cases to the slice.",
    "metric_undefined": "Add cases of another class, target or slice.",
    "too_few_clusters": "Add cases from more groups.",
    "too_few_seeds": "Train more seeds.",
    "transform_declared": "Say who vouches for the change with `asserted_by`, or give the rule `severity: warn`.",
    "duplicate_cases": "Add cases that differ. If equal cases are separate draws, set `duplicates: independent` "
    "under `dataset`.",
    "labels_never_match": "Have the system return what the suite expects, or convert the expected values.",
    "judge_error_could_change_outcome": "More labels like these would not settle it: improve the judge or the system.",
    "transform_not_checked": "Label some pairs with `oloproof labels export` and `oloproof labels import`.",
    "transform_changes_meaning": "Use a milder transform.",
    "constant_output": "Add cases that call for another answer, or give every case that answer as `expected`.",
    "evaluator_not_validated": "Label some cases with `oloproof labels export` and `oloproof labels import`, "
    "or set `deterministic: true` on a `python` evaluator that applies a fixed rule.",
}


class Unit:
    """Writes a metric's numbers."""

    def number(self, value: float, difference: bool, near: float | None) -> str:
        sign = "+" * difference
        if abs(value) >= UNBOUNDED / 100:
            return "-∞" if value < 0 else f"{sign}∞"
        digits = next((n for n in range(4, 10) if near in (None, value) or f"{value:.{n}g}" != f"{near:.{n}g}"), 10)
        return f"{value:{sign},.0f}" if abs(value) >= 10**digits else f"{value:{sign}.{digits}g}"

    def threshold(self, value: float, difference: bool) -> str:
        return f"{value + 0:{'+' * bool(difference and value)}.10g}"


class Percent(Unit):
    def number(self, value: float, difference: bool, near: float | None) -> str:
        marks = [mark for mark in (0, 1, near) if mark is not None and abs(mark - value) > 1e-12]
        digits = next((n for n in range(1, 5) if all(round(value, n + 2) != round(mark, n + 2) for mark in marks)), 5)
        return f"{value * 100:{'+' * difference}.{digits}f}{' points' if difference else '%'}"

    def threshold(self, value: float, difference: bool) -> str:
        return super().threshold(value * 100, difference) + (" points" if difference else "%")


UNITS = {"rate": Percent(), "mean": Unit(), "weighted": Unit(), "quantile": Unit()}


def cause(code: str) -> str:
    return CAUSES.get(code, code.replace("_", " "))


def number(value: float | None, metric: Metric, difference: bool = False, near: float | None = None) -> str:
    """It gains digits sooner than round onto `near`, or a rate onto 0 or 100%."""
    return "none" if value is None else UNITS[metric.kind].number(value, difference, near)


def threshold(value: float, metric: Metric, difference: bool = False) -> str:
    return UNITS[metric.kind].threshold(value, difference)


def interval(measurement: Measurement, metric: Metric, difference: bool = False) -> str:
    bars = (measurement.min, measurement.max) if isinstance(measurement, Decision) else ()
    near = next((bar for bar in bars if bar is not None), None)
    lower, upper = (number(end, metric, difference, near) for end in dict(measurement.interval).values())
    return f"{lower.removesuffix(' points')} to {upper}"


def requirement(decision: Decision, metric: Metric) -> str:
    """As in "at least 80%"."""
    if decision.max_failures is not None:
        return f"at most {counted(decision.max_failures, 'failure')}" if decision.max_failures else "no failures"
    words = ("more than", "less than") if decision.kind == "superiority" else ("at least", "at most")
    ends = zip(words, (decision.min, decision.max), strict=True)
    return " and ".join(
        f"{word} {threshold(end, metric, decision.is_difference)}" for word, end in ends if end is not None
    )


def subject(measurement: Measurement) -> str:
    by = measurement.by if isinstance(measurement, Decision) else None
    name = f"the gap in {measurement.metric} by {by}" if by else measurement.metric
    return f"{name} where {measurement.scope}" if measurement.scope else name


def finding(decision: Decision, metric: Metric, confidence: float) -> str:
    needs = f"the rule needs {requirement(decision, metric)}."
    if decision.max_failures is not None:
        return f"{subject(decision)} has {counted(decision.failures or 0, 'failure')}; {needs}"
    if decision.estimate is None:
        lacking = "compared" if decision.compares and not decision.cases.missing else "observed"
        lacking = "defined on these cases" if decision.cases.observed else lacking
        return f"{subject(decision)} was not {lacking}; {needs}"
    against = f" against run {decision.opponent[:12]}" if decision.opponent else ""
    difference = decision.is_difference
    verb = "changed by" if decision.compares else "is"
    estimate, ends = number(decision.estimate, metric, difference), interval(decision, metric, difference)
    result = f"{estimate} ({confidence * 100:g}% interval {ends}){against}; {needs}"
    return f"{subject(decision)} {verb} {result.replace('+', '') if decision.by else result}"


def outcomes(metric: Metric) -> tuple[str, str]:
    """The words for a case that went the right way, and the wrong way."""
    return ("held", "flipped") if metric.lower_is_better and metric.copies else ("passed", "failed")


def tallies(measurement: Measurement, metric: Metric) -> list[dict[str, int]]:
    """Groups of counts, each by its word."""
    cases, (good, bad) = measurement.cases, outcomes(metric)
    counts = {"observed": cases.observed, "missing": cases.missing, "excluded": cases.excluded}
    if measurement.failures is None:
        return [counts]
    return [counts, {good: cases.observed - measurement.failures, bad: measurement.failures}]


def tally(measurement: Measurement, metric: Metric) -> str:
    return "; ".join(", ".join(f"{n:,} {word}" for word, n in group.items()) for group in tallies(measurement, metric))


def score(value: Score, metric: Metric) -> str:
    """One case's result."""
    if isinstance(value, str):
        state, _, code = value.partition(":")
        return f"{state}: {cause(code)}"
    if not (metric := metric.of_cases).passes_or_fails:
        return "has a loss of " * (metric.scores_cases_by == "loss" and metric.statistic is not None) + number(
            value, metric
        )
    if 0 < value < 1:
        return f"failed {round((1 - abs(value - metric.worst)) * metric.repeats)} of {metric.repeats} times"
    return outcomes(metric)[metric.failed(value)]


def about(metric: Metric) -> str:
    """What kind of metric it is."""
    name = metric.evaluator.replace("_", " ").removeprefix("metamorphic ")
    notes = [name] if name != metric.name.replace("_", " ") else []
    notes += [f"{metric.setting} average"] * (metric.setting in ("macro", "weighted"))
    notes += [f"quantile {metric.setting}" + ", in seconds" * (name == "latency")] * (metric.kind == "quantile")
    notes += [f"clipped at {SMALLEST_PROBABILITY:.2g}"] * (metric.statistic == "log_loss")
    notes += [f"mean of {metric.repeats} calls"] * (metric.repeats > 1)
    return ", ".join(notes + ["lower is better"] * metric.lower_is_better)


def training_failures(seeds: int, bound: float) -> str:
    return f"With {counted(seeds, 'seed')}, a training failure rate of up to {bound:.0%} cannot be ruled out."


def when(created_at: str) -> str:
    return f"{created_at[:16].replace('T', ' ')} UTC"


def why(reasons: list[str]) -> str:
    return " ".join(REASONS.get(reason, reason) for reason in reasons)


def next_steps(reasons: list[str]) -> str | None:
    return " ".join(_NEXT_STEPS[reason] for reason in reasons if reason in _NEXT_STEPS) or None


def what_would_settle(decision: Decision) -> str | None:
    """For a rule that neither passed nor failed."""
    several = len(decision.missing_causes) > 1
    causes = "; ".join(f"{count:,}: " * several + cause(code) for code, count in decision.missing_causes.items())
    fix = f"Fix the {counted(decision.cases.missing, 'missing case')}" + (f" ({causes})" if causes else "")
    if decision.settled_without_missing or decision.reasons == ["missing_could_change_outcome"]:
        return f"{fix} to settle it."
    if decision.reasons == ["no_observed_cases"]:
        return f"{fix}." if decision.cases.missing else "Add cases that the metric applies to."
    if decision.reasons == ["interval_overlaps_threshold"]:
        start = f"{fix}, and add" if decision.cases.missing else "Add"
        if decision.more_cases:
            return f"{start} about {counted(_two_figures(decision.more_cases), 'more case')} like these to settle it."
        if decision.min == 1 or decision.max == 0:
            return "No interval shows perfection; use `kind: observed_count` with `max_failures: 0`."
        if decision.method == "seeds":
            return f"{start} seeds or cases to settle it."
        return "The estimate is so near the threshold that more cases are unlikely to settle it."
    if decision.reasons == ["slice_support_too_low"] and decision.slices:
        return "Add cases to those slices, or narrow the rule with a `scope`."
    if decision.reasons == ["judge_error_could_change_outcome"] and decision.more_labels:
        return f"Add about {counted(_two_figures(decision.more_labels), 'more label')} like these to settle it."
    return next_steps(decision.reasons)


def _two_figures(count: int) -> int:
    unit = int(10 ** max(floor(log10(count)) - 1, 0))
    return -(-count // unit) * unit


def headline(verdict: Verdict) -> str:
    """Why the release is allowed or not, in one sentence."""
    if verdict.voids:
        return why(verdict.voids)
    states = [decision.state for decision in verdict.decisions]
    if set(states) == {"PASS"}:
        return {1: "The rule passes.", 2: "Both rules pass."}.get(len(states), f"All {len(states):,} rules pass.")
    verbs = {"FAIL": "failed", "INSUFFICIENT_EVIDENCE": "undecided", "MANUAL_REVIEW": "for review", "PASS": "passed"}
    if len(states) == 1:
        return "The rule failed." if states == ["FAIL"] else f"The rule is {verbs[states[0]]}."
    parts = ", ".join(f"{states.count(state)} {verb}" for state, verb in verbs.items() if state in states)
    return f"Of {counted(len(states), 'rule')}: {parts}."


def leakage(status: LeakageStatus) -> str:
    files = ", ".join(status.training)
    if status.status == "left_out":
        return f"{counted(status.leaked, 'case')} found in {files}, and left out of every interval."
    if status.status == "leaked":
        return f"{counted(status.leaked, 'case')} of the suite found in {files}."
    return f"No case was found in {files}." if status.status == "clean" else "Not checked against training data."


def usage(used: Usage) -> str:
    latency = f", {used.seconds / used.calls:.2f} s each" if used.calls else ""
    return f"{counted(used.calls, 'call')}{latency}; {used.prompt_tokens:,} tokens in, {used.completion_tokens:,} out"
