"""Copies the suite into the store, as the first columns of the table."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from oloproof_files.kept_suites import EncodedCases, kept_blocks
from oloproof_files.suite import COLUMNS, Suite
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs, refuse_changed
from oloproof_runtime.engine.journal import Resumption, Start
from oloproof_runtime.engine.workers.messages import Touches
from oloproof_runtime.runs.cases import ReadSuite
from oloproof_runtime.runs.duplicates import CASE_COLUMNS, case_keys, first_copies
from oloproof_runtime.runs.identity import settings_digest
from oloproof_runtime.runs.watch import Watch
from oloproof_schema.canonical import encode_lines
from oloproof_schema.errors import InputError, listed
from oloproof_schema.privacy import are_plain, public_ids
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.suite import SuiteStep
from oloproof_schema.table import FIRST_COPY, PUBLIC_ID

_CHUNK_BYTES = 2_000_000


def run(step: SuiteStep, context: Context, needs: Needs) -> ReadSuite:
    plan, options = context.plan_as(RunPlan), context.options
    start = Start("", plan.fingerprints.plain(), settings_digest(plan), options.checkpoint, *plan.owner)
    columns, resumption = Columns(context.store), Resumption(context.store, start, context.spool)
    watch = Watch(plan, context.root, context.store)
    if options.resume:
        _pick_up(resumption, watch, context)
    context.begin_writing()
    blocks, keys, has_plain_ids = kept_blocks(step.digest) or _read_again(step, context), set[int](), True
    for chunk, block in enumerate(_chunks(blocks, plan.system.batch_size or 1)):
        columns.sizes.append(block["id"].count(b"\n"))
        for column, lines in block.items():
            columns.put(column, chunk, lines)
        keys.update(case_keys([tuple(block[name] for name in CASE_COLUMNS)]))
        has_plain_ids &= are_plain(block["id"])
        options.progress(step.id, sum(columns.sizes), step.cases)
    duplicates = step.cases - len(keys)
    keys.clear()
    if duplicates:
        stored = (map(context.store.read, columns.digests(name)) for name in CASE_COLUMNS)
        _put(columns, FIRST_COPY, first_copies(zip(*stored, strict=True)))
    if not has_plain_ids:
        _put(columns, PUBLIC_ID, public_ids(chain.from_iterable(columns.values("id"))))
    context.cleanup.callback(resumption.begin(list(watch.files.under())).close)
    return ReadSuite(columns, resumption, duplicates)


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
