"""Which judge scored a run. Agreement measured on one run carries over to others by the very same judge."""

from typing import Any

from oloproof_runtime.store.store import Store
from oloproof_runtime.store.table_writer import TableWriter
from oloproof_schema.canonical import decode_lines, encode_lines, fingerprint
from oloproof_schema.evidence.table import Table
from oloproof_schema.plans.run import ScoreStep

_CHANGES_NO_SCORE = {
    *("description", "labels", "label_tolerance", "on_execution_error"),
    *("timeout_s", "retries", "api_key_env", "rubric_text", "rubric_file"),
}


def _column(metric: str) -> str:
    return f"judge:{metric}"


def record_judge(step: ScoreStep, table: TableWriter, found_at_run_time: Any) -> None:
    """The spec alone is not enough: `${LLM_MODEL}` can name any model, and a function can read any file."""
    spec = step.evaluator.model_dump(mode="json", exclude_defaults=True, exclude=_CHANGES_NO_SCORE)
    identity = fingerprint("judge", [spec, step.rubric, found_at_run_time])[:20]
    for chunk, size in enumerate(table.sizes):
        table.put(_column(step.metric.name), chunk, encode_lines([identity]) * size)


def judge_of(metric: str, table: Table, store: Store) -> str | None:
    chunks = table.columns.get(_column(metric))
    return str(decode_lines(store.read(chunks[0]))[0]) if chunks else None
