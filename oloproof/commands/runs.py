from argparse import ArgumentParser, Namespace

from oloproof import options
from oloproof.console import Console
from oloproof_reports.terminal.runs import runs_text
from oloproof_runtime.store.journal import interrupted_runs
from oloproof_runtime.store.runs import later_verdicts, own_runs
from oloproof_schema.errors import Exit
from oloproof_schema.evidence.run import Run


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=options.count, default=0, metavar="N", help="show only the newest N")
    options.add_config(parser)
    options.add_store(parser)
    options.add_json(parser)


def main(args: Namespace, console: Console) -> int:
    store = options.store_of(args)
    headings, verdicts = store.headings(Run.folder)[::-1], later_verdicts(store)
    references = {run.id: f"latest~{back}" if back else "latest" for back, run in enumerate(own_runs(headings))}
    rows = []
    for heading in headings[: args.limit or None]:
        run = store.load(Run, heading.id).record
        verdict = verdicts.get(heading.id, run.verdict)
        rows.append(
            {
                "run_id": heading.id,
                "reference": references.get(heading.id),
                "checkpoint": run.checkpoint,
                "created_at": run.created_at,
                "project": run.project,
                "system": run.system.name,
                "version": run.system.version,
                "cases": run.table.cases,
                "release_action": verdict.release_action,
                "exit_code": verdict.exit_code,
            }
        )
    console.result({"runs": rows}, lambda: runs_text(rows) if rows else "No runs yet. Make one with `oloproof run`.")
    if any(not headings or run.start.created_at > headings[0].created_at for run in interrupted_runs(store)):
        console.notice("A later run was interrupted. Finish it with `oloproof run --resume`.")
    return Exit.ALLOWED
