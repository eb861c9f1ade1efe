"""This module copies the suite into the store, as the first columns of the table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from oloproof_files.kept_suites import is_kept, read_suite
from oloproof_files.suite import COLUMNS, Cases, unpack_media
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs, refuse_changed
from oloproof_runtime.engine.journal import Resumption, Start
from oloproof_runtime.engine.store import Packed
from oloproof_runtime.engine.workers.messages import Touches
from oloproof_runtime.runs.cases import ReadSuite
from oloproof_runtime.runs.duplicates import CASE_COLUMNS, Duplicates
from oloproof_runtime.runs.identity import settings_digest
from oloproof_runtime.runs.watch import Watch
from oloproof_schema.canonical import encode_lines
from oloproof_schema.cells import Cells, Lines, joined_cells
from oloproof_schema.errors import InputError, listed
from oloproof_schema.privacy import are_plain, public_ids
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.suite import SuiteStep
from oloproof_schema.systems.spec import SystemSpec
from oloproof_schema.table import FIRST_COPY, PUBLIC_ID

_CHUNK_BYTES = 2_000_000
_TABLE_CHUNK_BYTES = 8_000_000
"""Arrays do not swell when they are read, and a model works best on many rows at once."""


@dataclass
class _Packing:
    """One pass over the suite. The two findings are complete when it ends."""

    step: SuiteStep
    context: Context
    duplicates: Duplicates = field(default_factory=Duplicates)
    has_plain_ids: bool = True

    def __iter__(self) -> Iterator[tuple[int, dict[str, Packed]]]:
        for block in _chunks(_blocks(self.step, self.context), self.context.plan_as(RunPlan).system):
            self.duplicates.add([block[name] for name in CASE_COLUMNS])
            self.has_plain_ids &= are_plain(block["id"].data)
            yield len(block["id"]), {column: Packed.of(cells.data) for column, cells in block.items()}


def prepare(step: SuiteStep, context: Context) -> None:
    """A table that is already in memory is packed while the model loads."""
    if step.has_embedded:
        unpack_media(step.dataset, context.root)
    packing = _Packing(step, context)
    context.ahead[step.id] = (
        packing,
        list(packing) if step.dataset.frame and is_kept(step.dataset, context.root) else packing,
    )


def run(step: SuiteStep, context: Context, needs: Needs) -> ReadSuite:
    plan, options = context.plan_as(RunPlan), context.options
    start = Start("", plan.fingerprints.plain(), settings_digest(plan), options.checkpoint, *plan.owner)
    columns, resumption = Columns(context.store), Resumption(context.store, start, context.spool)
    watch = Watch(plan, context.root, context.store)
    if options.resume:
        _pick_up(resumption, watch, context)
    context.begin_writing()
    packing, chunks = context.ahead.pop(step.id)
    for chunk, (size, packed) in enumerate(chunks):
        columns.sizes.append(size)
        for column, each in packed.items():
            columns.put(column, chunk, each)
        options.progress(step.id, sum(columns.sizes), step.cases)
    if first_copies := packing.duplicates.first_copies():
        _put(columns, FIRST_COPY, first_copies)
    if not packing.has_plain_ids:
        _put(columns, PUBLIC_ID, public_ids(chain.from_iterable(columns.values("id"))))
    context.cleanup.callback(resumption.begin(list(watch.files.under())).close)
    return ReadSuite(columns, resumption, step.cases - len(set(first_copies)) if first_copies else 0)


def _put(columns: Columns, name: str, values: list[Any]) -> None:
    for chunk, size in enumerate(columns.sizes):
        columns.put(name, chunk, encode_lines(values[(start := columns.start(chunk)) : start + size]))


def _pick_up(resumption: Resumption, watch: Watch, context: Context) -> None:
    changed, hint = resumption.pick_up(context.root), "run without --resume"
    if resumption.earlier is None:
        context.options.notice("There is no interrupted run, so this one starts afresh.")
        return
    if not changed:
        touches, names = Touches(), set(resumption.watched)
        for each in resumption.touches.values():
            touches.add(each)
        names.update(touches.rewritable, *map(watch.files.in_folder, touches.listed))
        names -= {name for name, stamp in touches.stamps.items() if not stamp}
        changed = watch.counting(watch.changed_after(names, resumption.earlier.stat().st_mtime))
        hint += ", or list what the system does not read under `system.ignore`"
    if changed:
        raise InputError(f"cannot resume: {listed(changed)} changed since the interruption", hint)


def _blocks(step: SuiteStep, context: Context) -> Iterator[Cases]:
    suite, blocks = read_suite(step.dataset, context.root)
    yield from blocks
    if suite.digest != step.digest:
        refuse_changed([step.dataset.path])


def _chunks(blocks: Iterable[Cases], system: SystemSpec) -> Iterator[dict[str, Cells]]:
    """Joins the reader's small blocks, since every file in the store costs a sync.

    A batch never spans two chunks, so each but the last holds a whole number of them.
    """
    held: list[dict[str, Cells]] = []
    size = count = 0
    batch = system.batch_size or 1

    def joined() -> dict[str, Cells]:
        return {column: joined_cells([part[column] for part in held]) for column in COLUMNS}

    for cases in blocks:
        held.append({name: each.bare() for name, each in cases.cells.items()})
        size, count = size + sum(cells.size for cells in cases.cells.values()), count + len(cases)
        if count >= batch and size >= (_CHUNK_BYTES if isinstance(cases.cells["input"], Lines) else _TABLE_CHUNK_BYTES):
            whole, left = joined(), count % batch
            yield {column: cells[:-left] for column, cells in whole.items()} if left else whole
            held = [{column: cells[-left:] for column, cells in whole.items()}] if left else []
            size, count = 0, left
    if held:
        yield joined()
