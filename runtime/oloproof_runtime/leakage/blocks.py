"""Training rows, a block at a time. A field is fetched only when asked for, and only for the rows asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

from oloproof_files import csv_rows, csv_types
from oloproof_files.parquet_rows import batches_of, open_parquet, plain_values
from oloproof_files.rows import read_rows, reading
from oloproof_files.source import DataFile
from oloproof_runtime.leakage.fields import Field, Keys, Route, holds_cases, locate, paths_of
from oloproof_schema.canonical import decode
from oloproof_schema.errors import InputError
from oloproof_schema.fields import ABSENT, pluck

Subset = Sequence[int] | None


class Layouts:
    """Where the rows of one file keep the fields, and what has been learned of the file so far."""

    def __init__(self, file: DataFile, fields: Sequence[Field]) -> None:
        self.file, self.fields = file, fields
        self.found: set[int] = set()
        self.first_paths: Sequence[Keys] = ()
        self.holds_cases = False
        self.usual: list[Route | None] = []
        self.routes = lru_cache(maxsize=256)(self._routes)

    def _routes(self, paths: tuple[Keys, ...]) -> list[Route | None]:
        try:
            routes = locate(self.fields, paths)
        except InputError as error:
            raise self.file.refusal(error.diagnostics[0].message, error.diagnostics[0].hint) from None
        self.found.update(index for index, route in enumerate(routes) if route)
        self.first_paths = self.first_paths or paths
        self.holds_cases |= holds_cases(paths)
        return routes


class Block(ABC):
    numbers: Sequence[int]

    @abstractmethod
    def column(self, field: int, rows: Subset = None) -> Sequence[Any]:
        """With None where a row lacks the field."""

    def skipped_rows(self) -> int:
        """How many rows turned out to have none of the fields."""
        return 0


def read_blocks(layouts: Layouts, numeric: set[int]) -> Iterator[Block]:
    """`numeric` holds the fields whose CSV cells are to be read as numbers."""
    if layouts.file.is_csv:
        return _csv_blocks(layouts, numeric)
    if layouts.file.suffix == ".parquet":
        return _parquet_blocks(layouts)
    return (MappingBlock(layouts, rows.values, rows.numbers) for rows in read_rows(layouts.file))


def picked(values: Sequence[Any], rows: Subset) -> Sequence[Any]:
    return values if rows is None else list(map(values.__getitem__, rows))


def _inside(values: Sequence[Any], inner: str) -> Sequence[Any]:
    return [None if (found := pluck(value, inner)) is ABSENT else found for value in values] if inner else values


class MappingBlock(Block):
    def __init__(self, layouts: Layouts, rows: list[dict[str, Any]], numbers: Sequence[int]) -> None:
        self.layouts, self.rows, self.numbers = layouts, rows, numbers
        self.routes: dict[int, list[Route | None]] = {}
        self.parents: dict[Keys, Sequence[Any]] = {(): rows}
        layouts.usual = layouts.usual or self._routes_of(0)

    def column(self, field: int, rows: Subset = None) -> Sequence[Any]:
        if route := self.layouts.usual[field]:
            try:
                values = list(map(itemgetter(route.keys[-1]), picked(self._parents(route.keys[:-1]), rows)))
            except (KeyError, TypeError):
                pass
            else:
                return _inside(values, route.inner)
        values = [self._value(row, field) for row in (range(len(self.rows)) if rows is None else rows)]
        if rows is None:
            self.layouts.usual = self._routes_of(len(self.rows) - 1)
        return values

    def skipped_rows(self) -> int:
        return sum(not any(routes) for routes in self.routes.values())

    def _parents(self, keys: Keys) -> Sequence[Any]:
        if keys not in self.parents:
            self.parents[keys] = list(map(itemgetter(keys[-1]), self._parents(keys[:-1])))
        return self.parents[keys]

    def _routes_of(self, row: int) -> list[Route | None]:
        if row not in self.routes:
            self.routes[row] = self.layouts.routes(tuple(paths_of(self.rows[row])))
        return self.routes[row]

    def _value(self, row: int, field: int) -> Any:
        if not (route := self._routes_of(row)[field]):
            return None
        value = self.rows[row]
        for key in route.keys:
            value = value[key]
        return _inside([value], route.inner)[0]


class _CsvBlock(Block):
    def __init__(self, cells: list[list[str]], numbers: Sequence[int], table: "_CsvTable") -> None:
        self.cells, self.numbers, self.table = cells, numbers, table

    def column(self, field: int, rows: Subset = None) -> Sequence[Any]:
        if not (route := self.table.routes[field]):
            return [None] * len(self.cells if rows is None else rows)
        cells = list(map(itemgetter(self.table.positions[route.keys[0]]), picked(self.cells, rows)))
        if route.inner:
            return _inside(list(map(_parsed, cells)), route.inner)
        if not (column := self.table.numeric.get(field)):
            return cells
        if (values := csv_types.json_numbers(cells)) is not None:
            column.counts["whole"] += len(cells)
            return values
        # Numbers such as $1,200 would match nothing, so the column's survey reports them at the end.
        column.survey(["" if cell in ("inf", "-inf") else cell for cell in cells], picked(self.numbers, rows))
        return [cell.replace(",", ".") for cell in cells]


class _CsvTable:
    def __init__(self, layouts: Layouts, header: list[str], numeric: set[int]) -> None:
        self.positions = {name: position for position, name in enumerate(header) if name}
        self.routes = layouts.routes(tuple((name,) for name in self.positions))
        self.numeric = {
            field: csv_types.Column(route.keys[0], None) for field in sorted(numeric) if (route := self.routes[field])
        }


def _csv_blocks(layouts: Layouts, numeric: set[int]) -> Iterator[Block]:
    """One pass, since the suite already says which columns hold numbers."""
    file, layout, table = layouts.file, csv_rows.Layout(), None
    with reading(file):
        for rows in csv_rows.cell_blocks(file, layout):
            table = table or _CsvTable(layouts, layout.header, numeric)
            yield _CsvBlock(rows.values, rows.numbers, table)
        doubts = DataFile(file.path, file.name)
        csv_types.converters(doubts, list(table.numeric.values()) if table else [], layout.delimiter)
        for doubt in doubts.problems:
            assert doubt.place and doubt.place.line
            file.report(doubt.place.line, doubt.message, "write numbers as 1234.5, or leave the field out with --field")


def _parsed(cell: str) -> Any:
    try:
        return decode(cell)
    except (ValueError, RecursionError):
        return None


class _ParquetBlock(Block):
    def __init__(self, batch: Any, numbers: Sequence[int], routes: list[Route | None]) -> None:
        self.batch, self.numbers, self.routes = batch, numbers, routes

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        return dict(zip(self.batch.schema.names, self.batch.columns, strict=True))

    def column(self, field: int, rows: Subset = None) -> Sequence[Any]:
        if not (route := self.routes[field]):
            return [None] * len(self.numbers if rows is None else rows)
        array = self._arrays[route.keys[0]]
        for key in route.keys[1:]:
            array = array.flatten()[array.type.get_field_index(key)]
        if rows is not None and len(rows) * 20 < len(array):
            values = [plain_values(array.slice(row, 1))[0] for row in rows]
            return _inside(values, route.inner)
        return _inside(picked(plain_values(array), rows), route.inner)


def _parquet_blocks(layouts: Layouts) -> Iterator[Block]:
    with reading(layouts.file), open_parquet(layouts.file) as parquet:
        routes = layouts.routes(tuple(_struct_paths(parquet.schema_arrow, ())))
        names = list(dict.fromkeys(route.keys[0] for route in routes if route)) or parquet.schema_arrow.names[:1]
        for batch, numbers in batches_of(parquet, names):
            yield _ParquetBlock(batch, numbers, routes)


def _struct_paths(members: Any, prefix: Keys) -> Iterator[Keys]:
    from pyarrow.types import is_struct

    for member in members:
        yield (*prefix, member.name)
        if is_struct(member.type):
            yield from _struct_paths(member.type, (*prefix, member.name))
