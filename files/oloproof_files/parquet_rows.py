"""Rows from Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from oloproof_files.source import DataFile, Rows

_BATCH_BYTES = 2_000_000


@contextmanager
def open_parquet(file: DataFile) -> Iterator[Any]:
    """A ParquetFile that reads a page at a time, however large its row groups are."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise file.refusal("reading Parquet needs pyarrow", "run `pip install pyarrow`") from None
    try:
        with file.open() as stream:
            yield pyarrow.parquet.ParquetFile(stream, buffer_size=65_536, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise file.refusal(f"invalid Parquet: {error}") from None


def batches_of(parquet: Any, names: list[str]) -> Iterator[tuple[Any, range]]:
    """Record batches of the named columns, with the positions of their rows."""
    groups = parquet.metadata
    size = sum(groups.row_group(index).total_byte_size for index in range(groups.num_row_groups))
    batch_size = max(1, min(_BATCH_BYTES * groups.num_rows // max(size, 1), 200_000 // max(len(names), 12)))
    first = 1
    for batch in parquet.iter_batches(batch_size, columns=names, use_threads=False):
        yield batch, range(first, first + len(batch))
        first += len(batch)


def plain_values(array: Any) -> list[Any]:
    """Dates, decimals and bytes become the text that JSON would hold."""
    values: list[Any] = msgspec.to_builtins(array.to_pylist(), enc_hook=str)
    return values


def read_parquet(file: DataFile) -> Iterator[Rows]:
    with open_parquet(file) as parquet:
        import pyarrow.compute

        names = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
        for batch, numbers in batches_of(parquet, names):
            for name, column in zip(names, batch.columns, strict=True):
                is_float = pyarrow.types.is_floating(column.type)
                if file.finite and is_float and pyarrow.compute.is_inf(column).true_count:
                    raise file.refusal(f"column `{name}` holds an infinite number, which JSON cannot carry")
            yield Rows(plain_values(batch), numbers)
