from argparse import ArgumentParser, Namespace
from itertools import islice

from oloproof import options
from oloproof.console import Console
from oloproof_reports.cases import read_cases, wrong_rows
from oloproof_reports.terminal.runs import case_text
from oloproof_reports.terminal.verdict import run_text
from oloproof_runtime.store.runs import find_run, later_verdicts
from oloproof_schema.errors import Exit, InputError, suggest
from oloproof_schema.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    options.add_reference(parser)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--failures", action="store_true", help="show the cases that failed or are missing")
    which.add_argument("--case", metavar="ID", help="show one case in full")
    parser.add_argument("--limit", type=options.count, default=50, metavar="N", help="failures to show; 0 is all (50)")
    options.add_config(parser)
    options.add_store(parser)
    options.add_json(parser)


def main(args: Namespace, console: Console) -> int:
    store = options.store_of(args)
    stored = find_run(store, args.ref)
    run = stored.record
    if args.case is None and not args.failures:
        verdict = later_verdicts(store).get(stored.id, run.verdict)
        document = {"run_id": stored.id, **run.plain(), "verdict": verdict.plain()}
        console.result(document, lambda: run_text(stored, verdict, console.style))
        return Exit.ALLOWED
    if args.failures:
        rows = [wrong_rows(store, run, chunk) for chunk in range(len(run.table.sizes))]
    else:
        rows = [[ids.index(args.case)] if args.case in ids else [] for ids in store.chunks(run.table, "id")]
        if not any(rows):
            hint = suggest(args.case, next(store.chunks(run.table, "id")))
            raise InputError(f"run {stored.id[:12]} has no case `{args.case}`", hint)
    total = sum(map(len, rows))
    cases = list(islice(read_cases(store, run, rows.__getitem__), args.limit or None))
    blocks = [case_text(case, run.metrics, console.style, in_full=not args.failures) for case in cases]
    if args.failures:
        rest = f" These are the first {len(cases):,}; --limit 0 shows all." if len(cases) < total else ""
        blocks.append(f"{counted(total, 'case')} failed or missing.{rest}")
    console.result({"run_id": stored.id, "total": total, "cases": cases}, lambda: "\n\n".join(blocks))
    return Exit.ALLOWED
