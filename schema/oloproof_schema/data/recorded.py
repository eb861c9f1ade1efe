"""Outputs that were made elsewhere."""

from pathlib import Path

from oloproof_schema.canonical import encode
from oloproof_schema.data.rows import read_rows
from oloproof_schema.data.source import DataFile
from oloproof_schema.data.suite import read_names


def read_recorded(root: Path, name: str) -> dict[str, bytes]:
    """Each id's output as JSON: the row's `output`, or else all its other columns."""
    file = DataFile(root / name, name, {"id": "text"})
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
