from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof.console import Console
from oloproof_schema.data.files import write_named
from oloproof_schema.errors import Exit
from oloproof_schema.json_schemas import schema_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("schema"), metavar="DIR", help="where (default: schema)")


def main(args: Namespace, console: Console) -> int:
    for name, data in schema_files().items():
        write_named(args.out / name, data)
        console.text(f"Wrote {args.out / name}")
    return Exit.ALLOWED
