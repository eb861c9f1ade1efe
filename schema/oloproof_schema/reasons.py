"""A reason says why a rule or a check ended as it did. The reasons that block give every command its exit code."""

from collections.abc import Collection, Iterable
from typing import Literal, get_args

from oloproof_schema.errors import Exit

State = Literal["PASS", "FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW"]

_BY_EXIT = {
    Exit.ALLOWED: {
        "lower_bound_meets_minimum": "The whole interval is at or above the minimum.",
        "upper_bound_meets_maximum": "The whole interval is at or below the maximum.",
        "observed_failures_within_limit": "The failures are within the limit.",
        "candidate_is_better": "The whole interval of the difference favours the candidate.",
        "difference_within_margin": "The whole interval of the difference is on the allowed side of the margin.",
        "stable": "No change stands out from the model's own noise.",
    },
    Exit.FAIL: {
        "upper_bound_below_minimum": "The whole interval is below the minimum.",
        "lower_bound_above_maximum": "The whole interval is above the maximum.",
        "observed_failures_exceed_limit": "More cases failed than the limit allows.",
        "candidate_is_not_better": "No part of the interval of the difference favours the candidate.",
        "difference_beyond_margin": "The whole interval of the difference is beyond the margin.",
        "broken": "A fresh answer broke a hard constraint.",
        "drifted": "The answers moved, and fell under the similarity floor.",
    },
    Exit.UNFINISHED: {
        "run_not_finished": "A later run was interrupted, or could not start.",
        "unreachable": "Errors took most of a probe's answers. This is not drift.",
    },
    Exit.MANUAL_REVIEW: {
        "approximate_method_not_permitted": (
            "The interval is approximate, and the policy does not set `allow_approximate_methods: true`."
        ),
        "changed": "The answers moved a little, or the endpoint names another model or withholds what it gave.",
    },
    Exit.INSUFFICIENT_EVIDENCE: {
        "interval_overlaps_threshold": "The interval spans the threshold, so the evidence allows either answer.",
        "missing_could_change_outcome": "The missing cases could change the outcome.",
        "no_observed_cases": "No case was observed, so there is nothing to decide on.",
        "metric_undefined": "The metric has no value on these cases, as when all are of one class.",
        "slice_support_too_low": "A slice has fewer cases than `min_slice_support`.",
        "too_few_clusters": "The suite has fewer groups than `min_clusters`.",
        "stale_evidence": "The suite, the system or the evaluators changed after the run.",
        "duplicate_cases": "It would not pass if cases with the same input and expected value counted once.",
        "judge_error_could_change_outcome": "It would not pass if the judge errs as often as the labels allow.",
        "labels_never_match": "Predictions and expected values are of different kinds, so none could be equal.",
        "no_run": "The store holds no finished run or recipe.",
        "what_if_only": "The run was decided only under a --set of the policy.",
        "comparison_required": "No comparison of this run has decided a rule that compares two runs.",
        "no_comparison_rule": "No rule in the policy compares two runs, so the differences decide nothing.",
        "leakage_not_checked": "No current leakage check of this suite is recorded.",
        "leakage_found": "Some cases also appear in the training data, which voids the evidence.",
        "transform_declared": (
            "The perturbation is declared, not verified to keep meaning, so its rate is reported and decides nothing."
        ),
        "transform_not_checked": "Too few labels show that the transform keeps meaning.",
        "transform_changes_meaning": "The labels show that the transform changes meaning.",
        "constant_output": "The system gave one answer to every case and copy, so the relation shows nothing.",
        "evaluator_not_validated": "The evaluator's agreement with labels has not cleared the policy's thresholds.",
        "too_few_seeds": "Fewer than three seeds say too little about a recipe.",
        "no_baseline": "A probe had no baseline to compare with.",
    },
}
REASONS = {reason: sentence for sentences in _BY_EXIT.values() for reason, sentence in sentences.items()}

VOIDING = (
    *("stale_evidence", "run_not_finished", "what_if_only", "no_comparison_rule"),
    *("leakage_found", "leakage_not_checked"),
)
"""These withdraw every decision of a verdict, and no policy lets them through."""

_STATES: dict[int, State] = {Exit.ALLOWED: "PASS", Exit.FAIL: "FAIL", Exit.MANUAL_REVIEW: "MANUAL_REVIEW"}


def exit_code_of(blocking: Iterable[str]) -> int:
    """That of the most severe reason. One that this release does not know is never taken to be fine."""
    reasons = set(blocking) - _BY_EXIT[Exit.ALLOWED].keys()
    severe = (int(code) for code, sentences in _BY_EXIT.items() if reasons & sentences.keys())
    return next(severe, int(Exit.INSUFFICIENT_EVIDENCE if reasons else Exit.ALLOWED))


def worst_exit(codes: Iterable[int]) -> int:
    """Of several commands. Bad input comes first, since part of the question was then never put."""
    given = set(codes) - {Exit.ALLOWED}
    return int(next((code for code in (Exit.BAD_INPUT, *_BY_EXIT) if code in given), Exit.ALLOWED))


def state_of(reason: str) -> State:
    return _STATES.get(exit_code_of([reason]), "INSUFFICIENT_EVIDENCE")


Grade = Literal["refuted", "review", "undecided", "warned", "clear"]


GRADES: tuple[Grade, ...] = get_args(Grade)
"""Worst first. What evidence has shown comes before what it lacks."""


def grade_of(exit_code: int, reasons: Collection[str]) -> Grade:
    """`reasons` are those that block or, when none does, those that warn."""
    if not exit_code:
        return "warned" if reasons else "clear"
    if exit_code == Exit.FAIL or "leakage_found" in reasons:
        return "refuted"
    return "review" if exit_code == Exit.MANUAL_REVIEW else "undecided"
