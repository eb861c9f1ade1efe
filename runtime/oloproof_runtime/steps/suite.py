"""Copies the suite into the store, as the first columns of the table."""

from collections.abc import Iterable, Iterator

from oloproof_runtime.context import Context
from oloproof_runtime.executor import refuse_changed
from oloproof_runtime.resuming import Resumption
from oloproof_schema.data.kept_suites import Block, kept_blocks
from oloproof_schema.data.suite import COLUMNS, Suite
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.plans.suite import SuiteStep

_CHUNK_BYTES = 2_000_000


def prepare(step: SuiteStep, context: Context) -> None:
    if isinstance(context.plan, RunPlan):
        context.resumption = Resumption(context.plan, context.store, context.options.checkpoint)
        if context.options.resume:
            context.resumption.pick_up(context.root, context.options.notice)


def run(step: SuiteStep, context: Context) -> None:
    blocks = kept_blocks(step.digest) or _read_again(step, context)
    batch_size = context.plan.system.batch_size if isinstance(context.plan, RunPlan) else None
    for chunk, columns in enumerate(_chunks(blocks, batch_size or 1)):
        context.table.sizes.append(columns["id"].count(b"\n"))
        for column, lines in columns.items():
            context.table.put(column, chunk, lines)
        context.options.progress(step.id, sum(context.table.sizes), step.cases)
    if context.resumption:
        context.cleanup.callback(context.resumption.begin().close)


def _read_again(step: SuiteStep, context: Context) -> Iterator[Block]:
    suite = Suite(step.dataset, context.root)
    yield from (cases.encoded for cases in suite)
    if suite.digest != step.digest:
        refuse_changed([step.dataset.path])


def _chunks(blocks: Iterable[Block], batch_size: int) -> Iterator[Block]:
    """Joins the reader's small blocks, since every file in the store costs a sync.

    A batch never spans two chunks, so each but the last holds a whole number of them.
    """
    held = {column: bytearray() for column in COLUMNS}
    count = 0
    for block in blocks:
        count += block["id"].count(b"\n")
        for column, lines in block.items():
            held[column] += lines
        if count >= batch_size and sum(map(len, held.values())) >= _CHUNK_BYTES:
            count %= batch_size
            ends = {column: len(lines.rsplit(b"\n", count + 1)[0]) + 1 for column, lines in held.items()}
            yield {column: bytes(held[column][:end]) for column, end in ends.items()}
            held = {column: held[column][end:] for column, end in ends.items()}
    if held["id"]:
        yield {column: bytes(lines) for column, lines in held.items()}
