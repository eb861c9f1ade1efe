"""This module makes the ways from a measurement to its cases."""

from oloproof_reports import sentences
from oloproof_reports.view.blocks import Inline
from oloproof_reports.view.pieces import joined, muted
from oloproof_reports.view.selections import Selections
from oloproof_schema.release.verdict import Decision, Measurement
from oloproof_schema.scoring.plan import Metric


def linked_tally(measured: Measurement, metric: Metric, cases: Selections) -> Inline:
    groups = (
        joined(
            cases.counting(f"{count:,} {word}", count, *cases.tags_of(measured, word)) for word, count in group.items()
        )
        for group in sentences.tallies(measured, metric)
    )
    return joined(groups, "; ")


def count_cell(measured: Measurement, word: str, count: int, cases: Selections) -> Inline:
    return cases.number(count, *cases.tags_of(measured, word)) if count else muted("0")


def failure_notes(decision: Decision, metric: Metric, cases: Selections) -> list[Inline]:
    """For an unpassed rule whose tally leads to no failures, because it counts none or its scope is not public."""
    word = "broken" if decision.compares else sentences.outcomes(metric)[1]
    tags, label = cases.tags_of(decision, word), f"the cases that {'broke' if decision.compares else word}"
    if decision.state == "PASS" or decision.failures == 0 or (decision.failures and cases.listed(*tags)):
        return []
    link = cases.link(label, *tags) or cases.link(f"{label}, in any scope", tags[0])
    return [("See ", link, ".")] if link else []
