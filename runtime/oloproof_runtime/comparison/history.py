"""This module follows comparisons over time: which still object, and how each run differs from the one before."""

from oloproof_runtime.comparison.pairing import Pairing, moved_rows, shared_metrics
from oloproof_runtime.engine.store import Store
from oloproof_runtime.runs.stored import StoredRun
from oloproof_schema.comparison.record import Changes, Comparison, SinceBefore
from oloproof_schema.errors import Exit
from oloproof_schema.record import Stored
from oloproof_schema.standing.result import RunEntry
from oloproof_schema.table import score_column


def open_comparisons(comparisons: list[Stored[Comparison]], own_runs: set[str]) -> list[Stored[Comparison]]:
    """Of one system's, those with a rule that no later one has answered. Matching itself answers no other rival."""
    standing: list[Stored[Comparison]] = []
    for stored in sorted(comparisons, key=lambda stored: stored.record.created_at):
        if (later := stored.record).verdict.decisions:
            rivals = [each for each in standing if later.baseline not in own_runs or each.record.baseline in own_runs]
            answered = {each.id for each in rivals if _answers(later, each.record)}
            standing = [each for each in standing if each.id not in answered] + [stored]
    return standing


def _answers(later: Comparison, earlier: Comparison) -> bool:
    """It must speak to the same rules, or to their file as edited. An undecided comparison answers no FAIL."""
    unpassed = {decision.rule_id for decision in earlier.verdict.decisions if decision.state != "PASS"}
    same_rules = later.policy_file == earlier.policy_file or unpassed <= {d.rule_id for d in later.verdict.decisions}
    return same_rules and (earlier.verdict.exit_code != Exit.FAIL or later.verdict.exit_code in (0, Exit.FAIL))


def since_before(store: Store, entry: RunEntry) -> SinceBefore | None:
    if entry.previous is None:
        return None
    now, then = StoredRun.of(store, entry.stored), StoredRun.of(store, entry.previous.stored)
    differences = then.identity.changes(now.identity)
    new, old = ({m.metric: m.estimate for m in side.verdict.metrics} for side in (entry, entry.previous))
    changes = []
    for metric in shared_metrics(now, then):
        column, moved = score_column(metric.name), {"fixed": 0, "broken": 0}
        # Pairing across two suites needs their content, which a published copy lacks.
        if "suite" not in differences and now.table.columns[column] != then.table.columns[column]:
            moved = {
                m: len(rows) for m, rows in moved_rows(metric, Pairing(now, then, None).pairs(metric.name)).items()
            }
        changes.append(Changes(metric=metric, candidate=new.get(metric.name), baseline=old.get(metric.name), **moved))
    return SinceBefore(differences, changes)
