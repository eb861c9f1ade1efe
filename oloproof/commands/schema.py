from argparse import ArgumentParser
from pathlib import Path

from oloproof.invocation import Invocation
from oloproof_files.paths import write_named
from oloproof_schema.errors import Exit
from oloproof_schema.json_schemas import schema_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("schema"), metavar="DIR", help="where (default: schema)")


def main(call: Invocation) -> int:
    for name, data in schema_files().items():
        write_named(call.args.out / name, data)
        call.console.text(f"Wrote {call.args.out / name}")
    return Exit.ALLOWED
