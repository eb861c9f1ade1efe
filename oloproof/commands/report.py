from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof import options
from oloproof.console import Console
from oloproof_reports.single_page import run_html, run_markdown
from oloproof_runtime.store.runs import find_run
from oloproof_schema.data.files import write_named
from oloproof_schema.errors import Exit, InputError


def add_content(parser: ArgumentParser) -> None:
    parser.add_argument("--include-content", action="store_true", help="show inputs, outputs, images and error text")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_reference(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="write one HTML file that opens offline")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write one Markdown file")
    add_content(parser)
    options.add_config(parser)
    options.add_store(parser)


def main(args: Namespace, console: Console) -> int:
    if not (args.html or args.markdown):
        raise InputError("there is no file to write", "give --html FILE, --markdown FILE or both")
    store = options.store_of(args)
    run_id = find_run(store, args.ref).id
    for path, render in ((args.html, run_html), (args.markdown, run_markdown)):
        if path:
            write_named(path, render(store, run_id, args.include_content).encode())
            console.notice(f"Wrote {path}")
    return Exit.ALLOWED
