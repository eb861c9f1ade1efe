from argparse import ArgumentParser
from pathlib import Path

from oloproof.invocation import Invocation, add_flags
from oloproof_files.paths import write_named
from oloproof_reports.site.single_page import page_html, page_markdown, whole_run_page
from oloproof_runtime.comparison.history import since_before
from oloproof_runtime.runs.stored import find_record
from oloproof_runtime.standing.weighing import standing_of
from oloproof_schema.errors import Exit, InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="FILE", help="write one HTML file that opens offline")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write one Markdown file")
    add_flags(parser, "ref", "--include-content", "--config", "--store")


def main(call: Invocation) -> int:
    args = call.args
    if not (args.html or args.markdown):
        raise InputError("there is no file to write", "give --html FILE, --markdown FILE or both")
    store = call.store
    run_id = find_record(store, args.ref, call.whose_runs()).id
    entry = standing_of(store).runs[run_id]
    page = whole_run_page(store, entry, since_before(store, entry), args.include_content)
    for path, is_html in ((args.html, True), (args.markdown, False)):
        if path:
            write_named(path, (page_html(page, store, entry.run.project) if is_html else page_markdown(page)).encode())
            call.console.notice(f"Wrote {path}")
    return Exit.ALLOWED
