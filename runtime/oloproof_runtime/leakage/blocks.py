"""This module reads training rows, a block at a time.

A field is fetched only when asked for, and only for the rows asked for.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

from oloproof_files.cell_rows import CellTable
from oloproof_files.cell_types import BLANKS, Column, Converter, converters, json_numbers
from oloproof_files.parquet_values import plain_values
from oloproof_files.rows import read_rows
from oloproof_files.source import DataFile
from oloproof_runtime.leakage.fields import Field, Keys, Route, holds_cases, locate, paths_of
from oloproof_schema.canonical import decode
from oloproof_schema.errors import InputError
from oloproof_schema.fields import ABSENT, pluck

Subset = Sequence[int] | None

_PLAIN_CELL = re.compile(r"[-+]?[\d.]+(?:e[-+]?\d+)?|true|false|-?inf", re.IGNORECASE)


class Layouts:
    """Where the rows of one file keep the fields, and what has been learned of the file so far."""

    def __init__(self, file: DataFile, fields: Sequence[Field], partition: Mapping[str, str]) -> None:
        self.file, self.fields = file, fields
        cells = {key.lower(): cell for key, cell in partition.items()}
        self.constants = {n: cells[key] for n, each in enumerate(fields) if (key := each.sought[-1].lower()) in cells}
        """The fields that the names of the file's folders give."""
        self.found = set(self.constants)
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

    @abstractmethod
    def whole_rows(self, rows: Subset = None) -> Sequence[Any]:
        """With at least all their text."""

    def skipped_rows(self) -> int:
        """How many rows turned out to have none of the fields."""
        return 0


def read_blocks(layouts: Layouts, numeric: set[int], span: range | None, has_prose: bool) -> Iterator[Block]:
    """`numeric` holds the fields whose cells are to be read as numbers."""
    if layouts.file.has_cells:
        return _cell_blocks(layouts, numeric)
    if layouts.file.suffix == ".parquet":
        return _parquet_blocks(layouts, has_prose)
    return (MappingBlock(layouts, rows.values, rows.numbers) for rows in read_rows(layouts.file, span))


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

    def whole_rows(self, rows: Subset = None) -> Sequence[Any]:
        return picked(self.rows, rows)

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


class _CellBlock(Block):
    def __init__(self, cells: list[list[str]], numbers: Sequence[int], table: "_CellColumns") -> None:
        self.cells, self.numbers, self.table = cells, numbers, table

    def column(self, field: int, rows: Subset = None) -> Sequence[Any]:
        if not (route := self.table.routes[field]):
            return [None] * len(self.cells if rows is None else rows)
        cells = list(map(itemgetter(self.table.positions[route.keys[0]]), picked(self.cells, rows)))
        if route.inner:
            return _inside(list(map(_parsed, cells)), route.inner)
        return self.table.numbers(route.keys[0], cells) if field in self.table.numeric else cells

    def whole_rows(self, rows: Subset = None) -> Sequence[Any]:
        return picked(self.cells, rows)


class _CellColumns:
    """One pass is enough while numbers are plain, since the suite says which columns hold them."""

    def __init__(self, layouts: Layouts, table: CellTable, numeric: set[int]) -> None:
        self.file, self.numeric = layouts.file, numeric
        self.positions = {name: position for position, name in enumerate(table.header) if name}
        self.routes = layouts.routes(tuple((name,) for name in self.positions))
        self._needs_survey = table.delimiter == ";" or bool(self.file.reading.decimal)

    def numbers(self, name: str, cells: list[str]) -> Sequence[Any]:
        if not self._needs_survey:
            if (values := json_numbers(",".join(cells), len(cells))) is not None:
                return values
            if all(map(_PLAIN_CELL.fullmatch, set(cells) - BLANKS)):
                return cells
        self._needs_survey = True
        return self._converters[name](cells)

    @cached_property
    def _converters(self) -> dict[str, Converter]:
        routes, table = (self.routes[field] for field in self.numeric), CellTable(self.file)
        types = {route.keys[0]: Column(route.keys[0], self.file) for route in routes if route}
        for columns, numbers in table.columns():
            for name, column in types.items():
                column.survey(self.file, columns[name], numbers)
        convert = converters(types, table.delimiter)
        self.file.check()
        return convert


def _cell_blocks(layouts: Layouts, numeric: set[int]) -> Iterator[Block]:
    with layouts.file.explaining():
        table, columns = CellTable(layouts.file), None
        for rows in table:
            if not columns:
                columns = _CellColumns(layouts, table, numeric)
                # With no namesake in it, the first row may be text like the rest.
                top = [(line, cells) for line, cells in table.top if any(len(cell.split()) > 3 for cell in cells)]
                if top and not layouts.found:
                    yield _CellBlock([cells for _, cells in top], [line for line, _ in top], columns)
            yield _CellBlock(rows.values, rows.numbers, columns)


def _parsed(cell: str) -> Any:
    try:
        return decode(cell)
    except (ValueError, RecursionError):
        return None


class _ParquetBlock(Block):
    def __init__(self, file: DataFile, batch: Any, numbers: Sequence[int], routes: list[Route | None]) -> None:
        self.file, self.batch, self.numbers, self.routes = file, batch, numbers, routes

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
            values = [plain_values(array.slice(row, 1), self.file)[0] for row in rows]
            return _inside(values, route.inner)
        return _inside(picked(plain_values(array, self.file), rows), route.inner)

    def whole_rows(self, rows: Subset = None) -> Sequence[Any]:
        return picked(plain_values(self.batch, self.file), rows)


def _parquet_blocks(layouts: Layouts, has_prose: bool) -> Iterator[Block]:
    from oloproof_files.parquet_rows import batches_of, open_parquet

    with layouts.file.explaining(), open_parquet(layouts.file) as parquet:
        schema = parquet.schema_arrow
        routes = layouts.routes(tuple(_struct_paths(schema, ())))
        names = [route.keys[0] for route in routes if route]
        names += [each.name for each in schema if has_prose and re.search("string|json", str(each.type))]
        for batch, numbers in batches_of(layouts.file, parquet, list(dict.fromkeys(names)) or schema.names[:1]):
            yield _ParquetBlock(layouts.file, batch, numbers, routes)


def _struct_paths(members: Any, prefix: Keys) -> Iterator[Keys]:
    from pyarrow.types import is_struct

    for member in members:
        yield (*prefix, member.name)
        if is_struct(member.type):
            yield from _struct_paths(member.type, (*prefix, member.name))
