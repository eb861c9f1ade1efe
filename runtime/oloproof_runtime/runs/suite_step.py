"""Copies the suite into the store, as the first columns of the table."""

from collections.abc import Iterable, Iterator

from oloproof_files.kept_suites import EncodedCases, kept_blocks
from oloproof_files.suite import COLUMNS, Suite
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs, refuse_changed
from oloproof_runtime.engine.journal import Resumption, Start
from oloproof_runtime.runs.cases import Worked
from oloproof_runtime.runs.identity import settings_digest
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.suite import SuiteStep

_CHUNK_BYTES = 2_000_000


def run(step: SuiteStep, context: Context, needs: Needs) -> Worked:
    plan, options = context.plan_as(RunPlan), context.options
    start = Start("", plan.fingerprints.plain(), settings_digest(plan), options.checkpoint, *plan.owner)
    columns, resumption = Columns(context.store), Resumption(context.store, start)
    if options.resume:
        resumption.pick_up(context.root, options.notice)
    context.begin_writing()
    blocks = kept_blocks(step.digest) or _read_again(step, context)
    for chunk, block in enumerate(_chunks(blocks, plan.system.batch_size or 1)):
        columns.sizes.append(block["id"].count(b"\n"))
        for column, lines in block.items():
            columns.put(column, chunk, lines)
        options.progress(step.id, sum(columns.sizes), step.cases)
    context.cleanup.callback(resumption.begin().close)
    return Worked(columns, resumption)


def _read_again(step: SuiteStep, context: Context) -> Iterator[EncodedCases]:
    suite = Suite(step.dataset, context.root)
    yield from (cases.encoded for cases in suite)
    if suite.digest != step.digest:
        refuse_changed([step.dataset.path])


def _chunks(blocks: Iterable[EncodedCases], batch_size: int) -> Iterator[EncodedCases]:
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
