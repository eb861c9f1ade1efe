"""What a drift check found and what to do about it, in the words that every kind of report shares. They are text."""

from oloproof_reports.sentences import when
from oloproof_schema.drift.record import OUTCOMES, DriftCheck, Outcome, ProbeResult
from oloproof_schema.errors import counted, listed

ADVICE: dict[Outcome, str] = {
    "broken": "Alert whoever depends on this model: code that reads its answers may be failing now.",
    "drifted": "Read the diff, and alert if the answers are worse. To accept them, run `oloproof drift baseline`.",
    "unreachable": "Retry later, and leave the baseline as it is.",
    "changed": "Review the change. To accept it, run `oloproof drift baseline` and commit the result.",
    "no_baseline": "Review the answers that were just recorded, and commit the baseline.",
}


def p_value(check: DriftCheck) -> str:
    if check.p_value is None:
        return "No probe could be tested against its own noise."
    significant = check.p_value <= check.alpha
    digits = next(n for n in range(2, 18) if (float(f"{check.p_value:.{n}g}") <= check.alpha) == significant)
    return f"p = {check.p_value:.{digits}g}, {'at or under' if significant else 'above'} alpha {check.alpha:g}."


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
    if check.began_at:
        found.append(f"Checks have found a change since {when(check.began_at)}.")
    return found


def probe_labels(probe: ProbeResult) -> list[str]:
    labels = {
        "prompt changed": probe.prompt_changed,
        "settings changed": bool(probe.changed_settings),
        "model name changed": probe.model_changed,
        "second look": probe.second_look,
        "floor alone": probe.floor_alone,
        "recorded now": probe.recorded,
    }
    return [label for label, applies in labels.items() if applies]


def most_moved(check: DriftCheck) -> list[ProbeResult]:
    """Every probe: the worst outcome first, and within an outcome the furthest moved."""
    return sorted(check.probes, key=lambda p: (OUTCOMES.index(p.outcome), -(p.movement or 0), p.similarity or 0))
