"""This module is `oloproof report`, the command to write one run as a single HTML or Markdown file."""

from argparse import ArgumentParser
from pathlib import Path

from oloproof.invocation import Invocation, add_flags
from oloproof_files.outputs import write_output
from oloproof_reports.site.single_page import page_html, page_markdown, whole_run_page
from oloproof_runtime.comparison.history import since_before
from oloproof_runtime.runs.stored import find_record
from oloproof_runtime.standing.weighing import standing_of
from oloproof_schema.errors import Exit, InputError
from oloproof_schema.runs.plan import read_plan


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="FILE", help="write one HTML file that opens offline")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write one Markdown file")
    add_flags(parser, "ref", "--include-content", "--config", "--store")


def main(call: Invocation) -> int:
    args = call.args
    if not (args.html or args.markdown):
        raise InputError("there is no file to write", "give --html FILE, --markdown FILE or both")
    outputs = {"HTML report": args.html, "Markdown report": args.markdown}
    for kind, path in outputs.items():
        call.will_write(path, kind)
    store = call.store
    run_id = find_record(store, args.ref, call.whose_runs()).id
    entry = standing_of(store).runs[run_id]
    call.spare_inputs(read_plan(store, entry.run.plan))
    page = whole_run_page(store, entry, since_before(store, entry), args.include_content)
    for kind, path in outputs.items():
        if path:
            text = page_html(page, store, entry.run.project) if kind == "HTML report" else page_markdown(page)
            write_output(path, kind, text.encode())
            call.console.notice(f"Wrote {path}")
    return Exit.ALLOWED
