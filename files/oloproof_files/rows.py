"""This module streams any data file, or folder of them, as blocks of mappings."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from oloproof_files.cell_rows import read_cells
from oloproof_files.cell_types import Column
from oloproof_files.json_rows import read_json, read_json_lines
from oloproof_files.shards import DATA_SUFFIXES, partition_of
from oloproof_files.source import DataFile, Rows, TableRows
from oloproof_schema.errors import listed
from oloproof_schema.runs.suite import Dtype

if TYPE_CHECKING:
    from oloproof_schema.vectors import Vector


def read_rows(file: DataFile, span: range | None = None) -> Iterator[Rows]:
    """Yields the good rows, and at the end raises InputError if the reader or its caller reported any problem.

    `span` is a range of the bytes of a plain JSON Lines file.
    """
    if file.path.is_dir():
        yield from _of_folder(file)
    else:
        yield from (rows for _, rows in _of_files([file], span))
    file.check()


def _of_files(files: list[DataFile], span: range | None = None) -> Iterator[tuple[DataFile, Rows]]:
    if files[0].has_cells:
        yield from read_cells(files)
        return
    for file in files:
        with file.explaining():
            for rows in _of_format(file, span):
                if not isinstance(rows, TableRows) and set(map(type, rows.values)) != {dict}:
                    rows = _mappings_only(file, rows)
                if rows.numbers:
                    yield file, rows


def _of_format(file: DataFile, span: range | None) -> Iterator[Rows]:
    if file.suffix == ".parquet":
        from oloproof_files.parquet_rows import read_parquet

        return read_parquet(file)
    if file.suffix not in DATA_SUFFIXES:
        hint = (
            "save it as .xlsx or CSV"
            if file.suffix in (".xls", ".ods")
            else f"name it with one of {listed(DATA_SUFFIXES)}"
        )
        raise file.refusal("cannot tell the format from the file's name", hint)
    return read_json(file) if file.suffix == ".json" else read_json_lines(file, span)


def _of_folder(folder: DataFile) -> Iterator[Rows]:
    """Its rows are numbered from end to end."""
    if len(suffixes := sorted({shard.suffix for shard in folder.shards})) != 1:
        found = f"files of {len(suffixes)} formats, {listed(suffixes)}" if suffixes else "no data file"
        raise folder.refusal(f"this folder holds {found}", "name one file, or a folder of shards of one format")
    partitions, count, names = _partitions(folder), 0, None
    for shard, rows in _of_files(folder.shards):
        if isinstance(rows, TableRows):
            rows = _Partitioned(rows, partitions[shard.name])
            if odd := (names := names or set(rows.columns)) ^ set(rows.columns):
                raise shard.refusal(
                    f"this shard and {folder.shards[0].name} differ in the column {listed(sorted(odd))}"
                )
        elif partitions[shard.name]:
            rows.values = [
                row | {k: v for k, v in partitions[shard.name].items() if k not in row} for row in rows.values
            ]
        rows.numbers = range(count + 1, (count := count + len(rows.numbers)) + 1)
        yield rows


def _partitions(folder: DataFile) -> dict[str, dict[str, Any]]:
    """Each shard's, with one type for each column."""
    cells = {shard.name: partition_of(shard.path, folder.path) for shard in folder.shards}
    values: dict[str, dict[str, Any]] = {name: {} for name in cells}
    for key in dict.fromkeys(key for each in cells.values() for key in each):
        column, written = Column(key, folder), [each.get(key, "") for each in cells.values()]
        column.survey(folder, written, range(1, len(written) + 1))
        for each, value in zip(values.values(), column.converter()(written), strict=True):
            each[key] = None if value == "" else value
    folder.check()
    return values


class _Partitioned(TableRows):
    def __init__(self, rows: TableRows, constants: dict[str, Any]) -> None:
        self._rows, self._constants = rows, {key: value for key, value in constants.items() if key not in rows.columns}
        filled = {key: [value] * len(rows.numbers) for key, value in self._constants.items()}
        super().__init__({**rows.columns, **filled}, rows.numbers)

    @cached_property
    def values(self) -> list[Any]:  # type: ignore[override]
        return [row | self._constants for row in self._rows.values] if self._constants else self._rows.values

    def vector(self, name: str) -> "Vector":
        return super().vector(name) if name in self._constants else self._rows.vector(name)

    def dtype(self, name: str) -> Dtype | None:
        return None if name in self._constants else self._rows.dtype(name)

    def blanks(self, name: str) -> set[str]:
        return self._rows.blanks(name)


def _mappings_only(file: DataFile, rows: Rows) -> Rows:
    kept = Rows([], numbers := list[int]())
    for number, value in zip(rows.numbers, rows.values, strict=False):
        if isinstance(value, dict):
            kept.values.append(value)
            numbers.append(number)
        else:
            hint = "if the file is one JSON list, name it `.json`" if isinstance(value, list) else None
            file.report(number, "a row must be a JSON object", hint)
    return kept
