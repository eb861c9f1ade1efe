"""This module follows comparisons over time: which still object, and how each run differs from the one before."""

from oloproof_runtime.comparison.pairing import missing_rows, moved_rows, shared_metrics
from oloproof_runtime.engine.store import Store
from oloproof_runtime.runs.stored import StoredRun
from oloproof_schema.comparison.record import Changes, SinceBefore
from oloproof_schema.privacy import publicly
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.table import is_missing, score_column
from oloproof_stats.samples import Pairs, Sample


def since_before(store: Store, entry: RunEntry) -> SinceBefore | None:
    if entry.previous is None:
        return None
    now, then = StoredRun.of(store, entry.stored), StoredRun.of(store, entry.previous.stored)
    differences = {part: publicly(words) for part, words in then.identity.changes(now.identity).items()}
    new, old = ({m.metric: m.estimate for m in side.verdict.metrics} for side in (entry, entry.previous))
    missing = {m.metric for m in entry.verdict.metrics if m.cases.missing}
    changes, rows = [], {}
    for metric in shared_metrics(now, then):
        name, column = metric.name, score_column(metric.name)
        moved: dict[str, list[int]] = {"fixed": [], "broken": [], "missing": []}
        # Pairing across two suites needs their content, which a published copy lacks.
        is_paired = "suite" not in differences and now.table.columns[column] != then.table.columns[column]
        if is_paired and (metric.moves_cases or name in missing):
            pairs = Pairs(Sample(now.scores(name)), Sample(then.scores(name)))
            moved |= moved_rows(metric, pairs)
            if name in missing:
                before = list(pairs.baseline.scores)
                moved["missing"] = [row for row in missing_rows(pairs) if not is_missing(before[row])]
        counts = {move: len(moved[move]) for move in ("fixed", "broken")}
        changes.append(Changes(metric=metric, candidate=new.get(name), baseline=old.get(name), **counts))
        rows[name] = moved
    return SinceBefore(differences, changes, rows)
