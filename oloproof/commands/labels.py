from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof import api, options
from oloproof.console import Console
from oloproof_reports.terminal.text import inert
from oloproof_runtime.labelling.items import Subject, name_of, subjects_of
from oloproof_runtime.store.runs import find_run
from oloproof_runtime.store.store import Store
from oloproof_schema.data.files import write_named
from oloproof_schema.data.label_tasks import LabelTask
from oloproof_schema.data.labels import read_labels
from oloproof_schema.errors import Exit, InputError, suggest
from oloproof_schema.plans.run import RunPlan, TransformStep
from oloproof_schema.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    exporting = actions.add_parser("export", help="write a random sample of a run's pairs and outputs to label")
    options.add_reference(exporting)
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
    exporting.add_argument("--count", type=options.count, default=60, metavar="N", help="items for each; 0 is all (60)")
    exporting.add_argument("--again", action="store_true", help="include labelled items, for a second opinion")
    importing = actions.add_parser("import", help="add labels to the project's label files")
    importing.add_argument("files", nargs="+", type=Path, metavar="FILE", help="what the page saved, or the CSV")
    importing.add_argument("--by", metavar="NAME", help="who or what made the labels, where the file does not say")
    for action in (exporting, importing):
        options.add_specs(action)
        options.add_store(action)
        options.add_json(action)


def main(args: Namespace, console: Console) -> int:
    compiled = api.compile_sources(options.sources_of(args))
    if not subjects_of(compiled.plan):
        hint = "they are for image and text transforms, judges, and `python` evaluators that are not deterministic"
        raise InputError("nothing in this project takes labels", hint)
    act = _export if args.action == "export" else _import
    act(args, console, compiled.plan, compiled.sources.root, options.store_of(args))
    return Exit.ALLOWED


def _export(args: Namespace, console: Console, plan: RunPlan, root: Path, store: Store) -> None:
    from oloproof_runtime.labelling.tasks import TaskMaker, sample

    out, is_page = args.out, args.out.suffix.lower() in (".html", ".htm")
    if not is_page and out.suffix.lower() != ".csv":
        raise InputError(f"cannot tell the format of `{out}`", "name it `.html` for a page, or `.csv` for a sheet")
    if not is_page and out.exists():
        raise InputError(f"`{out}` is already there, and may hold labels", "choose another name, or delete it")
    subjects = _chosen(plan, args.names)
    stored = find_run(store, args.ref)
    measured, table = stored.record.fingerprints, stored.record.table
    if (measured.suite, measured.evaluators) != (plan.fingerprints.suite, plan.fingerprints.evaluators):
        message = f"the suite, transforms or evaluators changed after run {stored.id[:12]}"
        raise InputError(message, "run `oloproof run` again, so that the labels are about what is there now")
    maker = TaskMaker(plan, table, store, root, for_page=is_page)
    tasks: list[LabelTask] = []
    counts = {}
    for subject in subjects:
        labelled = () if args.again else {label.item for label in read_labels(root, str(subject.labels))}
        items = sample(subject, table, store, labelled, args.count or table.cases)
        tasks += maker.tasks(subject, items)
        counts[name_of(subject)] = len(items)
    if not tasks:
        raise InputError("there is nothing left to label", "add cases, or get a second opinion with --again")
    for name, data in _rendered(tasks, plan, out.name, is_page).items():
        write_named(out.parent / name, data)
    shares = ", ".join(f"{count:,} for {name}" for name, count in counts.items())
    then = (
        "Open it in a browser, label them and save. Then run `oloproof labels import` on the saved file."
        if is_page
        else f"Fill in its `label` column. Then run `oloproof labels import {inert(str(out))} --by NAME`."
    )
    text = f"Wrote {counted(len(tasks), 'item')} to {inert(str(out))}: {shares}.\n{then}"
    console.result({"run_id": stored.id, "file": str(out), "items": counts}, lambda: text)


def _chosen(plan: RunPlan, names: list[str]) -> list[Subject]:
    """A transform's own name means all of its sizes."""
    subjects = list(subjects_of(plan).values())
    known = [{name_of(s), s.copies.transform if isinstance(s, TransformStep) else name_of(s)} for s in subjects]
    for name in (name for name in names if not any(name in each for each in known)):
        if any(name in (step.copies.name, step.copies.transform) for step in plan.transforms.values()):
            raise InputError(f"`{name}` is declared: no one can label whether it keeps meaning")
        raise InputError(f"nothing called `{name}` takes labels", suggest(name, sorted(set[str]().union(*known))))
    return [subject for subject, each in zip(subjects, known, strict=True) if not names or each & set(names)]


def _rendered(tasks: list[LabelTask], plan: RunPlan, name: str, is_page: bool) -> dict[str, bytes]:
    from oloproof_reports.labelling.page import labelling_page
    from oloproof_reports.labelling.sheet import sheet_files

    return {name: labelling_page(tasks, plan.project).encode()} if is_page else sheet_files(tasks, name)


def _import(args: Namespace, console: Console, plan: RunPlan, root: Path, store: Store) -> None:
    from oloproof_runtime.labelling.importing import import_labels

    done = import_labels(args.files, args.by, plan, store, root)
    lines = [f"Added {counted(count, 'label')} to {inert(name)}." for name, count in done.added.items()]
    notes = {
        "Already there": done.known,
        "Left blank": done.blank,
        "From earlier runs, and counted only with the same transform and input, or the same judge": done.earlier,
    }
    lines += [f"{note}: {count:,}." for note, count in notes.items() if count]
    lines.append("Commit the label files. `oloproof gate` decides with them, and makes no calls.")
    console.result(vars(done), lambda: "\n".join(lines))
