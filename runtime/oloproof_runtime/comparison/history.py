"""This module follows comparisons over time: which still object, and how each run differs from the one before."""

from oloproof_runtime.comparison.pairing import moved_rows, shared_metrics
from oloproof_runtime.engine.store import Store
from oloproof_runtime.runs.stored import StoredRun
from oloproof_schema.comparison.record import Changes, SinceBefore
from oloproof_schema.privacy import publicly
from oloproof_schema.standing.result import RunEntry
from oloproof_schema.table import score_column
from oloproof_stats.samples import Pairs, Sample


def since_before(store: Store, entry: RunEntry) -> SinceBefore | None:
    if entry.previous is None:
        return None
    now, then = StoredRun.of(store, entry.stored), StoredRun.of(store, entry.previous.stored)
    differences = {part: publicly(words) for part, words in then.identity.changes(now.identity).items()}
    new, old = ({m.metric: m.estimate for m in side.verdict.metrics} for side in (entry, entry.previous))
    changes = []
    for metric in shared_metrics(now, then):
        column, moved = score_column(metric.name), {"fixed": 0, "broken": 0}
        # Pairing across two suites needs their content, which a published copy lacks.
        if (
            metric.moves_cases
            and "suite" not in differences
            and now.table.columns[column] != then.table.columns[column]
        ):
            moved = {
                m: len(rows)
                for m, rows in moved_rows(
                    metric, Pairs(Sample(now.scores(metric.name)), Sample(then.scores(metric.name)))
                ).items()
            }
        changes.append(Changes(metric=metric, candidate=new.get(metric.name), baseline=old.get(metric.name), **moved))
    return SinceBefore(differences, changes)
