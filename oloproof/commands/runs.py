"""This module is `oloproof runs`, the command to list the stored runs."""

from argparse import ArgumentParser

from oloproof.invocation import Invocation, add_flags, count
from oloproof_reports.runs.text import runs_text
from oloproof_runtime.engine.journal import unfinished_runs
from oloproof_runtime.release.current import Verdicts
from oloproof_runtime.runs.stored import load_run, runs_of
from oloproof_schema.errors import Exit
from oloproof_schema.runs.record import Run


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=count, default=0, metavar="N", help="show only the newest N")
    add_flags(parser, "--config", "--store", "--json")


def main(call: Invocation) -> int:
    store = call.store
    headings, verdicts = store.headings(Run.folder)[::-1], Verdicts(store)
    owner = call.whose_runs()
    references = {
        run.id: f"latest~{back}" if back else "latest" for back, run in enumerate(runs_of(store, owner)[::-1])
    }
    rows = []
    for heading in headings[: call.args.limit or None]:
        entry = verdicts.entry(load_run(store, heading.id))
        run, verdict = entry.run, entry.verdict
        rows.append(
            {
                "run_id": heading.id,
                "reference": references.get(heading.id),
                "checkpoint": run.checkpoint,
                "created_at": run.created_at,
                "project": run.project,
                "spec": run.spec,
                "system": run.system.name,
                "version": run.system.version,
                "cases": run.table.cases,
                "release_action": verdict.release_action,
                "exit_code": verdict.exit_code,
            }
        )
    call.console.result(
        {"runs": rows}, lambda: runs_text(rows) if rows else "No runs yet. Make one with `oloproof run`."
    )
    if unfinished_runs(store, owner):
        call.console.notice("A later run was interrupted. Finish it with `oloproof run --resume`.")
    return Exit.ALLOWED
