"""This module is `oloproof schema`, the command to write the specs' JSON Schemas, for editors."""

from argparse import ArgumentParser
from pathlib import Path

from oloproof.invocation import Invocation
from oloproof_files.outputs import write_output
from oloproof_schema.errors import Exit
from oloproof_schema.json_schemas import schema_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("schema"), metavar="DIR", help="where (default: schema)")


def main(call: Invocation) -> int:
    files = {call.args.out / name: data for name, data in schema_files().items()}
    for path in files:
        call.will_write(path, "JSON Schema")
    for path, data in files.items():
        write_output(path, "JSON Schema", data)
        call.console.text(f"Wrote {path}")
    return Exit.ALLOWED
