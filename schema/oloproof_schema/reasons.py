"""Why a rule or a gate ended as it did. JSON carries the code; people see the sentence."""

from typing import Literal

State = Literal["PASS", "FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW"]

REASONS = {
    "lower_bound_meets_minimum": "The whole interval is at or above the minimum.",
    "upper_bound_below_minimum": "The whole interval is below the minimum.",
    "upper_bound_meets_maximum": "The whole interval is at or below the maximum.",
    "lower_bound_above_maximum": "The whole interval is above the maximum.",
    "interval_overlaps_threshold": "The interval spans the threshold, so the evidence allows either answer.",
    "observed_failures_within_limit": "The failures are within the limit.",
    "observed_failures_exceed_limit": "More cases failed than the limit allows.",
    "missing_could_change_outcome": "The missing cases could change the outcome.",
    "no_observed_cases": "No case was observed, so there is nothing to decide on.",
    "slice_support_too_low": "The slice has fewer cases than `min_slice_support`.",
    "too_few_clusters": "The suite has fewer groups than `min_clusters`.",
    "approximate_method_not_permitted": (
        "The interval is approximate, and the policy does not set `allow_approximate_methods: true`."
    ),
    "stale_evidence": "The suite, the system or the evaluators changed after the run.",
    "run_not_finished": "A later run was interrupted.",
    "comparison_required": "Every rule in the policy compares two runs, so a single run decides nothing.",
    "no_comparison_rule": "No rule in the policy compares two runs, so the differences decide nothing.",
    "leakage_not_checked": "No leakage check of this suite is recorded.",
    "leakage_found": "Some cases also appear in the training data, which voids the evidence.",
    "transform_declared": (
        "The perturbation is declared, not verified to keep meaning, so its rate is reported and decides nothing."
    ),
    "transform_not_checked": "Too few labels show that the transform keeps meaning.",
    "transform_changes_meaning": "The labels show that the transform changes meaning.",
    "constant_output": "The system gave one answer to every case and copy, so the relation shows nothing.",
    "evaluator_not_validated": "The evaluator's agreement with labels has not cleared the policy's thresholds.",
    "too_few_seeds": "Fewer than three seeds say too little about a recipe.",
    "candidate_is_better": "The whole interval of the difference favours the candidate.",
    "candidate_is_not_better": "No part of the interval of the difference favours the candidate.",
    "difference_within_margin": "The whole interval of the difference is on the allowed side of the margin.",
    "difference_beyond_margin": "The whole interval of the difference is beyond the margin.",
}
