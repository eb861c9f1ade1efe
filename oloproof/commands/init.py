from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof.console import Console
from oloproof.scaffold import example_files, example_names, write_project
from oloproof_schema.errors import Exit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="where (default: here)")
    parser.add_argument("--example", default="starter", metavar="NAME", help="an example to start from, or `list`")


def main(args: Namespace, console: Console) -> int:
    if args.example == "list":
        console.text("\n".join(f"{name:<18}{purpose}" for name, purpose in example_names().items()))
        return Exit.ALLOWED
    write_project(args.folder, example_files(args.example))
    step = "" if args.folder == Path() else f"cd {args.folder}, and "
    console.text(f"Started a project. Next, {step}read its README.md.")
    return Exit.ALLOWED
