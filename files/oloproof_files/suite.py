"""This module turns rows into cases, as columns. The same cases give the same digest, however the file was saved."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oloproof_files.media import MENTIONS_FILE, MediaFiles
from oloproof_files.paths import write_whole
from oloproof_files.rows import read_rows
from oloproof_files.source import DataFile, Rows, TableRows
from oloproof_schema.canonical import encode, fingerprint
from oloproof_schema.cells import Cells, Lines
from oloproof_schema.errors import Diagnostic, InputError, Place, suggest
from oloproof_schema.reading import Reading
from oloproof_schema.runs.suite import DatasetSpec, Dtype

if TYPE_CHECKING:
    from oloproof_files.typed_columns import TypedColumns

CASE_KEYS = ("id", "input", "expected", "metadata", "group_id")
COLUMNS = ("id", "input", "expected", "metadata", "group", "files")
_PARTS = ("input", "expected", "metadata")


@dataclass
class Cases:
    """A chunk of a suite, keyed by COLUMNS."""

    cells: dict[str, Cells]
    rows: Rows
    has_ids: bool = True
    """False when every id is the case's position."""

    def __len__(self) -> int:
        return len(self.rows.numbers)

    def values(self, column: str) -> list[Any]:
        return self.cells[column].values


class Suite:
    """One pass over a suite. `digest`, `dtypes` and `count` are complete when the pass ends."""

    def __init__(self, dataset: DatasetSpec, root: Path) -> None:
        self.dataset = dataset
        types = {dataset.id or "id": "text", dataset.group_id or "group_id": "text", **dataset.types}
        named = [*(dataset.input or ()), *dataset.expected, *dataset.metadata] if dataset.maps_columns else CASE_KEYS
        as_arrays = dataset.frame and dataset.maps_columns
        self.file = DataFile(root / dataset.path, dataset.path, types, True, named, as_arrays, dataset, "dataset")
        self.media = MediaFiles.of(dataset, root, self.file.embedded)
        self.has_embedded = False
        self.count = 0
        self._hashes = {column: hashlib.sha256() for column in COLUMNS}
        self._typed: TypedColumns | None = None
        if dataset.frame:
            from oloproof_files import typed_columns

            self._typed = typed_columns.TypedColumns(self.file)

    @property
    def dtypes(self) -> dict[str, Dtype]:
        return self._typed.dtypes if self._typed else {}

    @property
    def digest(self) -> str:
        digests = {column: state.hexdigest() for column, state in self._hashes.items()}
        return fingerprint("suite", [digests, self._typed.digests] if self._typed else digests)

    def __iter__(self) -> Iterator[Cases]:
        for rows in read_rows(self.file):
            size, parts = len(rows.numbers), self._parts(rows)
            ids, groups = (read_names(self.file, rows, key) for key in self._keys)
            if (has_ids := any(ids)) and not all(ids):
                ids = [name or f"row-{position}" for position, name in enumerate(ids, self.count + 1)]
            cells = {
                "id": Lines.of(ids) if has_ids else _positions(self.count + 1, size),
                **parts,
                "group": Lines.of(groups) if any(groups) else Lines.nulls(size),
                "files": self._files(rows, parts),
            }
            for column, each in cells.items():
                if self._typed and not isinstance(each, Lines):
                    self._typed.digest(column, each)  # type: ignore[arg-type]
                else:
                    self._hashes[column].update(each.data)
            self.count += size
            self.has_embedded |= bool(self.file.embedded)
            yield Cases(cells, rows, has_ids)
        if not self.count:
            raise self.file.refusal("the suite has no cases")

    @property
    def _keys(self) -> tuple[str, str]:
        return self.dataset.id or "id", self.dataset.group_id or "group_id"

    def _parts(self, rows: Rows) -> dict[str, Cells]:
        spec = self.dataset
        if self._typed and spec.maps_columns and isinstance(rows, TableRows):
            self._require_columns([rows.columns])
            inputs = spec.input or [name for name in rows.columns if name not in self._other_roles]
            if not inputs:
                raise self.file.refusal("these rows have no input column")
            return self._typed.of_table(rows, {"input": inputs, "expected": spec.expected, "metadata": spec.metadata})
        values = self._flat_rows(rows) if spec.maps_columns else self._case_rows(rows)
        if self.file.has_cells:
            values["expected"] = list(map(_without_empty_cells, values["expected"]))
        typed = {"input": self._typed.of_inputs(values["input"])} if self._typed else {}
        return {part: typed[part] if part in typed else Lines.of(values[part]) for part in _PARTS}

    @property
    def _other_roles(self) -> set[str]:
        return {*self._keys, *self.dataset.expected, *self.dataset.metadata}

    def _require_columns(self, rows: Sequence[Mapping[str, Any]]) -> None:
        spec = self.dataset
        for name in filter(
            None, [spec.id, spec.group_id, *spec.expected, *spec.metadata, *(spec.input or []), *spec.types]
        ):
            if not self.count and not any(name in row for row in rows):
                self.file.add(Diagnostic(f"there is no column `{name}`", Place(self.file.name), suggest(name, rows[0])))
        self.file.check()

    def _case_rows(self, rows: Rows) -> dict[str, list[Any]]:
        keys = set[str]().union(*rows.values)
        if not any(key.partition(".")[0] == "input" for key in keys) and not keys & {"inputs", "expected"}:
            raise self.file.refusal(
                "these rows are not cases, because they have no `input`",
                f"name the columns' roles: `dataset: {{path: {self.dataset.path}, expected: [COLUMN]}}`",
                rows.numbers[0],
            )
        if not keys.issubset(CASE_KEYS):
            rows.values = [self._nest(row, number) for number, row in zip(rows.numbers, rows.values, strict=False)]
        values = {part: _column(rows, part) for part in _PARTS}
        if None in values["input"]:
            for number, row in zip(rows.numbers, rows.values, strict=False):
                if row.get("input") is None and row.keys() <= set(CASE_KEYS):
                    self.file.report(number, "this case has no `input`")
        return values

    def _nest(self, row: dict[str, Any], number: int) -> dict[str, Any]:
        """Reads `input.age` as a field of `input`, and reports keys that mean nothing."""
        case: dict[str, Any] = {}
        for key, value in row.items():
            *parents, last = key.split(".")
            if key not in CASE_KEYS and not (parents and parents[0] in _PARTS):
                self.file.report(number, f"unknown key `{key}` in a case", suggest(key, CASE_KEYS))
                case[key] = value
                continue
            target = case
            for parent in parents:
                target = target.setdefault(parent, {}) if isinstance(target, dict) else target
            if not isinstance(target, dict) or last in target:
                self.file.report(number, f"`{key}` overlaps another column", "keep the whole value or its fields")
            else:
                target[last] = value
        return case

    def _flat_rows(self, rows: Rows) -> dict[str, list[Any]]:
        spec = self.dataset
        self._require_columns(rows.values)
        inputs = _pick(rows, spec.input) if spec.input else list(map(dict.copy, rows.values))
        for name in () if spec.input else self._other_roles:
            for row in inputs:
                row.pop(name, None)
        if not all(inputs):
            self.file.report(rows.numbers[inputs.index({})], "this row has no input column")
        return {"input": inputs, "expected": _pick(rows, spec.expected), "metadata": _pick(rows, spec.metadata)}

    def _files(self, rows: Rows, parts: dict[str, Cells]) -> Cells:
        given, expected, size = parts["input"], parts["expected"], len(rows.numbers)
        if not (MENTIONS_FILE.search(given.texts) or MENTIONS_FILE.search(expected.texts)):
            return Lines.nulls(size)
        files: list[Any] = [None] * size
        for index, case in enumerate(zip(given.values, expected.values, strict=True)):
            try:
                files[index] = self.media.digests_in(*case)
            except InputError as error:
                self.file.report(rows.numbers[index], error.diagnostics[0].message, error.diagnostics[0].hint)
        return Lines.of(files)


def unpack_media(dataset: DatasetSpec, root: Path) -> None:
    """A system is given the name of a file, so what the suite holds inside it must become one."""
    for _ in (suite := Suite(dataset, root)):
        for name, data in suite.file.embedded.items():
            if not (path := root / name).is_file() or path.read_bytes() != data:
                write_whole(path, data)


def _without_empty_cells(expected: Any) -> Any:
    """An empty cell is an answer that no one gave, not an answer that is empty."""
    if isinstance(expected, dict) and "" in expected.values():
        return {name: _without_empty_cells(value) for name, value in expected.items()}
    return None if expected == "" else expected


def _column(rows: Rows, key: str) -> list[Any]:
    if isinstance(rows, TableRows) and "values" not in vars(rows):
        return rows.vector(key).tolist() if key in rows.columns else [None] * len(rows.numbers)
    return list(map(dict.get, rows.values, repeat(key)))


def _positions(first: int, count: int) -> Lines:
    numbers = encode(list(range(first, first + count)))[1:-1]
    return Lines(b'"row-' + numbers.replace(b",", b'"\n"row-') + b'"\n')


def _pick(rows: Rows, names: list[str]) -> list[Any]:
    if not names:
        return [None] * len(rows.values)
    return [{name: row[name] for name in names if name in row} for row in rows.values]


def read_names(file: DataFile, rows: Rows, key: str) -> list[Any]:
    """A column of ids as text, with None where a row has none."""
    names = _column(rows, key)
    types = set(map(type, names))
    if types == {type(None)}:
        return names
    if types == {int}:
        return list(map(str, names))
    if types == {str} and all(stripped := list(map(str.strip, names))):
        return stripped
    for index, name in enumerate(names):
        if isinstance(name, float) and name.is_integer():
            name = int(name)
        if type(name) not in (str, int, type(None)):
            file.report(rows.numbers[index], f"`{key}` must be text or a whole number")
        names[index] = None if name is None else str(name).strip() or None
    return names


def read_recorded(root: Path, name: str, encoding: str | None) -> dict[str, bytes]:
    """Outputs that were made elsewhere. Each id's is JSON: the row's `output`, or else all its other columns."""
    file = DataFile(root / name, name, {"id": "text"}, reading=Reading(encoding=encoding), setting="system")
    outputs: dict[str, bytes] = {}
    for rows in read_rows(file):
        for number, row, case_id in zip(rows.numbers, rows.values, read_names(file, rows, "id"), strict=False):
            if case_id is None:
                file.report(number, "this row has no `id`", "each row needs the id of its case")
            elif case_id in outputs:
                file.report(number, f"case `{case_id}` already has an output")
            else:
                del row["id"]
                outputs[case_id] = encode(row.get("output", row))
    return outputs
