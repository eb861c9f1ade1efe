"""This module writes a suite without its leaked cases, in the format that it came in."""

import io
import os
import zlib
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic_core import from_json

from oloproof_files.outputs import is_occupied, not_ours
from oloproof_files.parquet_rows import open_parquet
from oloproof_files.paths import write_named
from oloproof_files.source import DataFile, compression_of
from oloproof_files.suite import Suite
from oloproof_runtime.engine.context import Context, Needs
from oloproof_schema.canonical import pretty
from oloproof_schema.errors import InputError
from oloproof_schema.leakage.plan import CleanSuiteStep, LeakagePlan
from oloproof_schema.leakage.record import LeakageResult
from oloproof_schema.runs.suite import DatasetSpec


def prepare(step: CleanSuiteStep, context: Context) -> None:
    """Spares the scan where the file cannot be this suite with lines left out."""
    path, suite = context.root / step.path, Suite(context.plan_as(LeakagePlan).suite.dataset, context.root).file
    if is_occupied(path) and suite.unit == "line":
        with suite.open() as whole:
            lines = set(whole.read().splitlines())
        with suppress(EOFError, OSError, zlib.error), DataFile(path, step.path).open() as earlier:
            if all(lines.issuperset(line.splitlines()) for line in earlier):
                return
        raise _refusal(path)


def _refusal(path: Path) -> InputError:
    return not_ours(Path(os.path.relpath(path)), "copy of this clean suite")


def run(step: CleanSuiteStep, context: Context, needs: Needs) -> LeakageResult:
    found, path = needs.first(LeakageResult), (context.root / step.path).resolve()
    if len(leaks := {*found.check.leaked, *found.check.near}) == found.check.cases:
        return found
    dataset = context.plan_as(LeakagePlan).suite.dataset
    data = _suite_without(dataset, context.root, leaks, path)
    # A suite has no room for a mark of ours, so only the very same bytes show that it is not the user's selection.
    if is_occupied(path) and path.read_bytes() != data:
        raise _refusal(path)
    write_named(path, data)
    return replace(found, clean_suite=os.path.relpath(path))


def _suite_without(dataset: DatasetSpec, root: Path, ids: Collection[str], path: Path) -> bytes:
    suite = Suite(dataset, root)
    starts: list[int] = []
    kept: list[bool] = []
    for cases in suite:
        starts += cases.rows.numbers
        kept += [case_id not in ids for case_id in cases.values("id")]
    data = _parquet(suite.file, kept) if suite.file.suffix == ".parquet" else _text(suite.file, starts, kept)
    if not (packer := compression_of(path)):
        return data
    packed: bytes = packer.compress(data, mtime=0) if packer.__name__ == "gzip" else packer.compress(data)
    return packed


def _text(file: DataFile, starts: list[int], kept: list[bool]) -> bytes:
    with file.open() as stream:
        data = stream.read()
    if encoding := file.reading.encoding:
        return _utf8(file, data.decode(encoding).encode(), starts, kept).decode().encode(encoding)
    return _utf8(file, data, starts, kept)


def _utf8(file: DataFile, data: bytes, starts: list[int], kept: list[bool]) -> bytes:
    if file.unit == "line":
        # Lines are copied, so a diff shows only the removals. Those before the first case are the header.
        lines = enumerate(data.splitlines(keepends=True), 1)
        return b"".join(line for number, line in lines if number < starts[0] or kept[bisect_right(starts, number) - 1])
    document = from_json(data.removeprefix(BOM_UTF8))
    rows = document["cases"] if isinstance(document, dict) else document
    rows[:] = [row for row, is_kept in zip(rows, kept, strict=True) if is_kept]
    return pretty(document).encode()


def _parquet(file: DataFile, kept: list[bool]) -> bytes:
    with open_parquet(file) as parquet, io.BytesIO() as written:
        from pyarrow.parquet import write_table

        write_table(parquet.read().filter(kept), written)
        return written.getvalue()
