"""Streams any data file as blocks of mappings."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from oloproof_files.csv_rows import read_csv
from oloproof_files.json_rows import read_json, read_json_lines
from oloproof_files.parquet_rows import read_parquet
from oloproof_files.source import DataFile, Rows, TableRows
from oloproof_schema.errors import listed


def _read_parquet(file: DataFile) -> Iterator[Rows]:

    return read_parquet(file)


_READERS = {
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".csv": read_csv,
    ".tsv": read_csv,
    ".parquet": _read_parquet,
}
DATA_SUFFIXES = tuple(_READERS)


def read_rows(file: DataFile) -> Iterator[Rows]:
    """Yields the good rows, and at the end raises InputError if the reader or its caller reported any problem."""
    reader = _READERS.get(file.suffix)
    if reader is None:
        raise file.refusal("cannot tell the format from the file's name", f"name it with one of {listed(_READERS)}")
    with reading(file):
        for rows in reader(file):
            if not isinstance(rows, TableRows) and set(map(type, rows.values)) != {dict}:
                rows = _mappings_only(file, rows)
            if rows.numbers:
                yield rows


@contextmanager
def reading(file: DataFile) -> Iterator[None]:
    """Explains a failure to read the file, and ends by raising the problems reported in it."""
    try:
        yield
    except UnicodeDecodeError:
        raise file.refusal("this is not UTF-8 text", "save the file as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise file.refusal(f"cannot read the file: {getattr(error, 'strerror', None) or error}") from None
    file.check()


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
