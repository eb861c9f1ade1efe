"""This module is `oloproof inspect`, the command to show a run's cases, with the traceback of a failed call."""

from argparse import ArgumentParser
from typing import Any

from oloproof.invocation import Invocation, add_flags, count
from oloproof_reports.render.terminal import summary_text
from oloproof_reports.runs.cases import read_rows, wrong_rows
from oloproof_reports.runs.summary import run_summary
from oloproof_reports.runs.text import case_text
from oloproof_runtime.release.current import Verdicts
from oloproof_runtime.runs.stored import find_record
from oloproof_schema.errors import Exit, InputError, counted, suggest
from oloproof_schema.runs.record import Result
from oloproof_schema.table import FIRST_COPY, PUBLIC_ID, is_cause_column


def add_arguments(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--failures", action="store_true", help="show the cases that failed or are missing")
    which.add_argument("--case", metavar="ID", help="show one case in full; row-N is the Nth")
    parser.add_argument("--limit", type=count, default=50, metavar="N", help="failures to show; 0 is all (50)")
    add_flags(parser, "ref", "--config", "--store", "--json")


def main(call: Invocation) -> int:
    args = call.args
    store = call.store
    stored = find_record(store, args.ref, call.whose_runs())
    run = stored.record
    if args.case is None and not args.failures:
        verdict = Verdicts(store).entry(stored).verdict
        document: dict[str, Any] = {"run_id": stored.id, **run.plain(), "verdict": verdict.plain()}
        if not store.is_withheld(run.footprint or run.plan):
            document["system"]["files"] = run.footprint_in(store).files
        call.console.result(document, lambda: summary_text(run_summary(Result(stored, verdict)), call.console.style))
        return Exit.ALLOWED
    if args.failures:
        rows = wrong_rows(store, run)
    elif args.case in (ids := store.column(run.table, "id")):
        rows = [ids.index(args.case)]
    elif (position := args.case.removeprefix("row-")).isdecimal() and 0 < int(position) <= len(ids):
        rows = [int(position) - 1]
    else:
        raise InputError(f"run {stored.id[:12]} has no case `{args.case}`", suggest(args.case, ids[:10_000]))
    total, cases = (
        len(rows),
        list(
            read_rows(
                store,
                run.table,
                rows[: args.limit or None],
                [
                    c
                    for c in run.table.columns
                    if c not in (PUBLIC_ID, FIRST_COPY)
                    and not c.startswith(("facts:", "values:"))
                    and not is_cause_column(c)
                ],
            )
        ),
    )
    for case in cases:
        del case["row"]
    blocks = [case_text(case, run.metrics, call.console.style, in_full=not args.failures) for case in cases]
    if args.failures:
        rest = f" These are the first {len(cases):,}; --limit 0 shows all." if len(cases) < total else ""
        blocks.append(f"{counted(total, 'case')} failed or missing.{rest}")
    call.console.result({"run_id": stored.id, "total": total, "cases": cases}, lambda: "\n\n".join(blocks))
    return Exit.ALLOWED
