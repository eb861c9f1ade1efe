"""This module is `oloproof labels`, the command to export pairs or verdicts for labelling, and import the labels."""

from argparse import ArgumentParser
from pathlib import Path

from oloproof import api
from oloproof.invocation import SPEC_FLAGS, Invocation, add_flags, count
from oloproof_compiler.labels.plan import compile_export, compile_import
from oloproof_files.paths import relative, write_named
from oloproof_reports.labels.page import labelling_page
from oloproof_reports.labels.sheet import sheet_files
from oloproof_reports.render.plain_text import inert
from oloproof_schema.errors import Exit, InputError, counted
from oloproof_schema.labels.record import Imported, Sampled
from oloproof_schema.runs.plan import RunPlan


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    exporting = actions.add_parser("export", help="write a random sample of a run's pairs and outputs to label")
    add_flags(exporting, "ref")
    exporting.add_argument(
        "--out", type=Path, default=Path("labelling.html"), metavar="FILE", help=".html or .csv (labelling.html)"
    )
    exporting.add_argument(
        "--for",
        dest="names",
        action="append",
        default=[],
        metavar="NAME",
        help="a transform or a judge's criterion; repeat it for more (default: all that take labels)",
    )
    exporting.add_argument("--count", type=count, default=60, metavar="N", help="items for each; 0 is all (60)")
    exporting.add_argument("--again", action="store_true", help="include labelled items, for a second opinion")
    importing = actions.add_parser("import", help="add labels to the project's label files")
    importing.add_argument("files", nargs="+", type=Path, metavar="FILE", help="what the page saved, or the CSV")
    importing.add_argument("--by", metavar="NAME", help="who or what made the labels, where the file does not say")
    importing.add_argument("--encoding", metavar="NAME", help="of the files, such as cp1252 (default: UTF-8)")
    for action in (exporting, importing):
        add_flags(action, *SPEC_FLAGS, "--store", "--json")


def main(call: Invocation) -> int:
    compiled = api.compile_sources(call.sources)
    (_export if call.args.action == "export" else _import)(call, compiled.plan)
    return Exit.ALLOWED


def _export(call: Invocation, current: RunPlan) -> None:
    args = call.args
    out, is_page = args.out, args.out.suffix.lower() in (".html", ".htm")
    plan = compile_export(current, args.ref, args.names, args.count, args.again, is_page)
    if not is_page and out.suffix.lower() != ".csv":
        raise InputError(f"cannot tell the format of `{out}`", "name it `.html` for a page, or `.csv` for a sheet")
    if not is_page and out.exists():
        raise InputError(f"`{out}` is already there, and may hold labels", "choose another name, or delete it")
    call.will_write(out, "labelling page" if is_page else "label sheet")
    call.spare_inputs(current)
    sampled = call.execute(plan, Sampled)
    tasks, counts = sampled.tasks, sampled.counts
    files = {out.name: labelling_page(tasks, current.project).encode()} if is_page else sheet_files(tasks, out.name)
    for name, data in files.items():
        write_named(out.parent / name, data)
    shares = ", ".join(f"{count:,} for {name}" for name, count in counts.items())
    then = (
        "Open it in a browser, label them and save. Then run `oloproof labels import` on the saved file."
        if is_page
        else f"Fill in its `label` column. Then run `oloproof labels import {inert(str(out))} --by NAME`."
    )
    text = f"Wrote {counted(len(tasks), 'item')} to {inert(str(out))}: {shares}.\n{then}"
    call.console.result({"run_id": sampled.run_id, "file": str(out), "items": counts}, lambda: text)


def _import(call: Invocation, current: RunPlan) -> None:
    plan = compile_import(
        current, [relative(path, call.root.resolve()) for path in call.args.files], call.args.by, call.args.encoding
    )
    done = call.execute(plan, Imported)
    lines = [f"Added {counted(count, 'label')} to {inert(name)}." for name, count in done.added.items()]
    notes = {
        "Already there, or corrected since": done.known,
        "Left blank": done.blank,
        "From earlier runs, and counted only with the same transform and input, or the same judge": done.earlier,
    }
    lines += [f"{note}: {count:,}." for note, count in notes.items() if count]
    lines.append("Commit the label files. `oloproof gate` decides with them, and makes no calls.")
    call.console.result(vars(done), lambda: "\n".join(lines))
