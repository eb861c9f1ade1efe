"""This module holds what a drift check found and what to do about it, in the words that every kind of report shares.

They are text.
"""

from oloproof_reports.sentences import when
from oloproof_schema.drift.record import OUTCOMES, DriftCheck, Outcome, ProbeResult
from oloproof_schema.errors import counted, listed

_ADVICE: dict[Outcome, str] = {
    "broken": "Alert whoever depends on this model: code that reads its answers may be failing now.",
    "drifted": "Read the diff, and alert if the answers are worse. To accept them, run `oloproof drift baseline`.",
    "unreachable": "Retry later, and leave the baseline as it is.",
    "changed": "Review the change. To accept it, run `oloproof drift baseline` and commit the result.",
    "no_baseline": "Review the answers that were just recorded, and commit the baseline.",
}


def advice(check: DriftCheck) -> str:
    if check.outcome == "unreachable" and check.stopped:
        return "The endpoint refused to go on. See to the key, the quota or the rate limit, and check again."
    if check.outcome == "changed" and any(probe.withheld for probe in check.probes):
        return "The provider filters these answers or has retired the model. Change the probe or the model."
    return _ADVICE[check.outcome]


def similarity(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}"


def p_value(check: DriftCheck) -> str:
    if check.p_value is None:
        return "No probe could be tested against its own noise."
    significant = check.p_value <= check.alpha
    digits = next(n for n in range(2, 18) if (float(f"{check.p_value:.{n}g}") <= check.alpha) == significant)
    memory = f", with a memory of {counted(check.pooled_checks, 'check')}" if check.pooled_checks else ""
    return f"p = {check.p_value:.{digits}g}, {'at or under' if significant else 'above'} alpha {check.alpha:g}{memory}."


def notes(check: DriftCheck) -> list[str]:
    """What else a reader needs to make sense of the outcome."""
    found = []
    if any(probe.model_changed for probe in check.probes):
        found.append(f"The endpoint names the model `{check.model}`; the baseline has `{check.baseline_model}`.")
    if edited := [probe.id for probe in check.probes if probe.prompt_changed]:
        found.append(
            f"Prompt change: {listed(edited)} changed since the baseline, so a difference there may be the edit's "
            "doing, not the model's. Accept an edit with `oloproof drift baseline --probe ID`."
        )
    if settings := sorted({name for probe in check.probes for name in probe.changed_settings}):
        found.append(f"Settings change: the baseline was captured with another {listed(settings)}.")
    if untested := sum(probe.floor_alone for probe in check.probes):
        found.append(f"The floor alone decided {counted(untested, 'probe')} with too few samples for the test.")
    if check.outcome != "no_baseline" and (recorded := [probe.id for probe in check.probes if probe.recorded]):
        found.append(f"The baseline gained {listed(recorded)}; review it before you commit it.")
    if gone := [probe.id for probe in check.probes if probe.logprobs == "gone"]:
        found.append(f"The logprobs of {listed(gone, 3)} are gone: the baseline has them, and the answers do not.")
    if absent := sum(probe.logprobs == "absent" for probe in check.probes):
        found.append(f"With no logprobs to compare, {counted(absent, 'probe')} had a check of the text alone.")
    if check.began_at:
        start = f", from check {check.since[:12]}" if check.since else ""
        found.append(f"Checks have found a change since {when(check.began_at)}{start}.")
    return found


def probe_labels(probe: ProbeResult) -> list[str]:
    labels = {
        "prompt changed": probe.prompt_changed,
        "settings changed": bool(probe.changed_settings),
        "model name changed": probe.model_changed,
        "logprobs moved": probe.logprobs == "moved",
        "logprobs gone": probe.logprobs == "gone",
        "withheld": probe.withheld,
        "second look": probe.second_look,
        "floor alone": probe.floor_alone,
        "recorded now": probe.recorded,
    }
    return [label for label, applies in labels.items() if applies]


def most_moved(check: DriftCheck) -> list[ProbeResult]:
    """Every probe: the worst outcome first, and within an outcome the furthest moved."""
    return sorted(check.probes, key=lambda p: (OUTCOMES.index(p.outcome), -(p.movement or 0), p.similarity or 0))
