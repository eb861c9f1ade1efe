from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof import options
from oloproof.commands.report import add_content
from oloproof.console import Console
from oloproof_reports.publishing.files import home_page, site_files
from oloproof_reports.publishing.folder import write_site
from oloproof_reports.view.catalogue import Catalogue
from oloproof_runtime.store.journal import interrupted_runs
from oloproof_schema.errors import Exit, InputError
from oloproof_schema.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier site")
    parser.add_argument("--format", choices=["html", "markdown"], default="html", help="default: html")
    add_content(parser)
    options.add_config(parser)
    options.add_store(parser)
    options.add_json(parser)


def main(args: Namespace, console: Console) -> int:
    store = options.store_of(args)
    unfinished = [run.start.created_at for run in interrupted_runs(store) if run.start.checkpoint is None]
    catalogue = Catalogue(store, max(unfinished, default=""))
    if not (catalogue.runs or catalogue.drift or catalogue.leakage):
        hint = "make some with `oloproof run` or `oloproof drift check`, or name the store with --store"
        raise InputError("there is no evidence to show", hint, store.place(store.path))
    files = write_site(args.out, site_files(store, catalogue, args.format, args.include_content))
    home = (args.out / home_page(args.format)).absolute()
    document = {"path": str(home), "files": files, "include_content": args.include_content}
    console.result(document, lambda: f"Wrote {counted(files, 'file')}. Open {home}")
    return Exit.ALLOWED
