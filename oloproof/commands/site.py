"""This module is `oloproof site`, the command to render the whole store as a static site."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from oloproof.invocation import Invocation, add_flags
from oloproof_reports.site.folder import write_site
from oloproof_reports.site.pages import SitePages, home_page, site_files
from oloproof_runtime.comparison.history import since_before
from oloproof_runtime.standing.weighing import standing_of
from oloproof_schema.errors import Exit, counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier site")
    parser.add_argument("--format", choices=["html", "markdown"], default="html", help="default: html")
    add_flags(parser, "--include-content", "--config", "--store", "--json")


def main(call: Invocation) -> int:
    args = call.args
    store = call.store
    standing = standing_of(store)
    pages = SitePages(store, standing, partial(since_before, store), args.include_content)
    files = write_site(args.out, site_files(pages, args.format))
    home = (args.out / home_page(args.format)).absolute()
    document = {"path": str(home), "files": files, "include_content": args.include_content}
    call.console.result(document, lambda: f"Wrote {counted(files, 'file')}. Open {home}")
    return Exit.ALLOWED
