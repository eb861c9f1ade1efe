"""Rows from Parquet files."""

from collections.abc import Iterator

import msgspec

from oloproof_schema.data.source import BLOCK_BYTES, DataFile, Rows


def read_parquet(file: DataFile) -> Iterator[Rows]:
    try:
        import pyarrow
        import pyarrow.compute
        import pyarrow.parquet
    except ImportError:
        raise file.refusal("reading Parquet needs pyarrow", "run `pip install pyarrow`") from None
    try:
        parquet = pyarrow.parquet.ParquetFile(file.path)
        schema, groups = parquet.schema_arrow, parquet.metadata
        names = [name for name in schema.names if not name.startswith("__index_level_")]
        size = sum(groups.row_group(index).total_byte_size for index in range(groups.num_row_groups))
        batch_size = max(1, min(BLOCK_BYTES * groups.num_rows // max(size, 1), 200_000 // max(len(names), 12)))
        first = 1
        for batch in parquet.iter_batches(batch_size, columns=names):
            for name, column in zip(names, batch.columns, strict=True):
                is_float = pyarrow.types.is_floating(column.type)
                if file.finite and is_float and pyarrow.compute.is_inf(column).true_count:
                    raise file.refusal(f"column `{name}` holds an infinite number, which JSON cannot carry")
            # Dates, decimals and bytes become the text that JSON would hold.
            yield Rows(msgspec.to_builtins(batch.to_pylist(), enc_hook=str), range(first, first + len(batch)))
            first += len(batch)
    except pyarrow.ArrowException as error:
        raise file.refusal(f"invalid Parquet: {error}") from None
