"""Copies the suite into the store, as the first columns of the table."""

from collections.abc import Iterable, Iterator
from itertools import chain

from oloproof_runtime.context import Context
from oloproof_runtime.executor import refuse_changed
from oloproof_runtime.resuming import Resumption
from oloproof_schema.data.suite import Suite
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.plans.suite import SuiteStep

_CHUNK_BYTES = 2_000_000


def prepare(step: SuiteStep, context: Context) -> None:
    if isinstance(context.plan, RunPlan):
        context.resumption = Resumption(context.plan, context.store, context.options.checkpoint)
        if context.options.resume:
            context.resumption.pick_up(context.root, context.options.notice)


def run(step: SuiteStep, context: Context) -> None:
    suite = Suite(step.dataset, context.root)
    for chunk, columns in enumerate(_chunks(cases.encoded for cases in suite)):
        context.table.sizes.append(columns["id"].count(b"\n"))
        for column, lines in columns.items():
            context.table.put(column, chunk, lines)
        context.options.progress(step.id, sum(context.table.sizes), step.cases)
    if suite.digest != step.digest:
        refuse_changed([step.dataset.path])
    if context.resumption:
        context.cleanup.callback(context.resumption.begin().close)


def _chunks(blocks: Iterable[dict[str, bytes]]) -> Iterator[dict[str, bytes]]:
    """Joins the reader's small blocks, since every file in the store costs a sync."""
    held: list[dict[str, bytes]] = []
    size = 0
    for block in chain(blocks, [{}]):
        if held and (not block or size >= _CHUNK_BYTES):
            yield {column: b"".join(each[column] for each in held) for column in held[0]}
            held, size = [], 0
        held.append(block)
        size += sum(map(len, block.values()))
