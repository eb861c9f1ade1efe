"""This module reads rows from Parquet files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

import numpy as np

from oloproof_files.parquet_values import plain_values
from oloproof_files.source import DataFile, Rows, TableRows
from oloproof_schema.runs.suite import Dtype
from oloproof_schema.vectors import Array, Vector

_BATCH_BYTES = 2_000_000


@contextmanager
def open_parquet(file: DataFile) -> Iterator[Any]:
    """A ParquetFile that reads a page at a time, however large its row groups are."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise file.refusal("reading Parquet needs pyarrow", "install it, or Oloproof's `parquet` extra") from None
    try:
        with file.open() as stream:
            yield pyarrow.parquet.ParquetFile(stream, buffer_size=65_536, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise file.refusal(f"invalid Parquet: {error}") from None


def batches_of(file: DataFile, parquet: Any, names: list[str], times: int = 1) -> Iterator[tuple[Any, range]]:
    """Record batches of the named columns, with the positions of their rows."""
    groups = parquet.metadata
    size = sum(groups.row_group(index).total_byte_size for index in range(groups.num_row_groups))
    batch_size = times * max(1, min(_BATCH_BYTES * groups.num_rows // max(size, 1), 200_000 // max(len(names), 12)))
    first = 1
    for batch in parquet.iter_batches(batch_size, columns=names, use_threads=False):
        file.embedded.clear()
        yield batch, range(first, first + len(batch))
        first += len(batch)


class ParquetRows(TableRows):
    def __init__(self, file: DataFile, batch: Any, numbers: range, saved_as: dict[str, str]) -> None:
        super().__init__(dict(zip(batch.schema.names, batch.columns, strict=True)), numbers)
        self._file, self._batch, self._saved_as = file, batch, saved_as

    @cached_property
    def values(self) -> list[Any]:  # type: ignore[override]
        return plain_values(self._batch, self._file)

    def vector(self, name: str) -> Vector:
        from pyarrow import types

        array = self._batch.column(name)
        if types.is_nested(array.type) or types.is_null(array.type) or hasattr(array, "storage"):
            return Vector.of(plain_values(array, self._file))
        if types.is_floating(array.type) or (types.is_integer(array.type) and not array.null_count):
            return Vector(_numbers(array, np.nan))
        coded = array if types.is_dictionary(array.type) else array.dictionary_encode()
        table = plain_values(coded.dictionary, self._file)
        return Vector(
            None,
            _numbers(coded.indices.cast("int32") if coded.null_count else coded.indices, len(table)),
            table + [None] * bool(coded.null_count),
        )

    def dtype(self, name: str) -> Dtype:
        array = self._batch.column(name)
        if hasattr(array, "dictionary"):
            return Dtype(
                name="category", categories=plain_values(array.dictionary, self._file), ordered=array.type.ordered
            )
        return _dtype(array.type, self._saved_as.get(name, ""))


@cache
def _dtype(kind: Any, saved_as: str) -> Dtype:
    """`saved_as` is the type that the column had in pandas, if pandas wrote it."""
    from pyarrow import types

    if re.fullmatch(r"U?Int\d+|Float\d+|boolean|string", saved_as):
        return Dtype(name=saved_as)
    if types.is_timestamp(kind):
        return Dtype(name=f"datetime64[{', '.join(filter(None, (kind.unit, kind.tz)))}]")
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return Dtype(name=np.dtype(kind.to_pandas_dtype()).name)
    names = {"string": "text", "large_string": "text", "date": "date", "decimal": "decimal"}
    return Dtype(name=next((names[start] for start in names if str(kind).startswith(start)), "object"))


def _numbers(array: Any, blank: float) -> Array:
    """From the buffers, since pyarrow's own conversion imports pandas."""
    (present, data), end = array.buffers(), array.offset + len(array)
    numbers = np.frombuffer(data, array.type.to_pandas_dtype(), end)[array.offset :]
    if not array.null_count:
        return numbers
    return np.where(
        np.unpackbits(np.frombuffer(present, np.uint8), bitorder="little")[array.offset : end], numbers, blank
    )


def read_parquet(file: DataFile) -> Iterator[Rows]:
    with open_parquet(file) as parquet:
        from pyarrow import types

        schema = parquet.schema_arrow
        saved_as = {
            column["field_name"]: column["numpy_type"] for column in (schema.pandas_metadata or {}).get("columns", ())
        }
        names = [name for name in schema.names if not name.startswith("__index_level_")]
        for batch, numbers in batches_of(file, parquet, names, 4 if file.as_arrays else 1):
            for name, column in zip(names, batch.columns, strict=True):
                if (
                    file.finite
                    and not file.as_arrays
                    and types.is_floating(column.type)
                    and np.isinf(_numbers(column, np.nan)).any()
                ):
                    raise file.refusal(f"column `{name}` holds an infinite number, which JSON cannot carry")
            yield ParquetRows(file, batch, numbers, saved_as)
