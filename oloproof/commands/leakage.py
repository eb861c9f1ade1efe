from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof import options
from oloproof.console import Console
from oloproof_compiler.leakage_plan import compile_leakage
from oloproof_reports.terminal.leakage import leakage_text
from oloproof_runtime.deciding.leakage_status import leakage_status
from oloproof_runtime.executor import execute
from oloproof_schema.data.files import write_named
from oloproof_schema.data.source import DataFile
from oloproof_schema.errors import Exit, InputError, Place
from oloproof_schema.evidence.leakage import LeakageCheck
from oloproof_schema.plans.leakage import LeakagePlan
from oloproof_schema.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    check = actions.add_parser(
        "check", help="exit 0 if no case is in the training data, and 3 if some are", allow_abbrev=False
    )
    check.add_argument(
        "--training",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="JSONL, CSV or Parquet files, or folders (default: those under `leakage:` in the spec)",
    )
    check.add_argument("--record", action="store_true", help="store the result, for `leakage: required`")
    check.add_argument("--round", type=options.count, metavar="N", help="round numbers to N decimals first")
    check.add_argument(
        "--field",
        action="append",
        dest="fields",
        metavar="KEY",
        help="compare only this input field; KEY=COLUMN if the training data names it otherwise",
    )
    check.add_argument("--near", action="store_true", default=None, help="count near duplicates as leaks too")
    check.add_argument(
        "--tolerance", type=float, metavar="SHARE", help="how far a near number may be, of its spread (default: 0.05)"
    )
    check.add_argument("--write-clean", type=Path, metavar="FILE", help="write the suite without the leaked cases")
    options.add_config(check)
    options.add_store(check)
    options.add_json(check)


def main(args: Namespace, console: Console) -> int:
    config = options.config_of(args)
    root, store = config.absolute().parent, options.store_of(args)
    flags = {
        name: value for name in ("round", "fields", "near", "tolerance") if (value := vars(args)[name]) is not None
    }
    plan = compile_leakage(config, args.training, flags, args.record)
    if args.write_clean:
        _check_destination(args.write_clean, plan, root)
    with options.execution(args, console) as execution:
        context = execute(plan, root, store, execution, writes=args.record)
    check: LeakageCheck = context.outcomes["leakage"]
    leaks = {*check.leaked, *check.near}
    afterword = _offer_clean_suite(args.write_clean, plan, root, leaks)
    if context.result:
        afterword.append(f"Recorded as {context.result.id[:12]}.")
        status, details = leakage_status(store, check.suite, root, required=False)
        if not leaks and status.status != "clean":
            afterword += ["The gate will not count this suite as clean yet:", *details]
    else:
        afterword.append("Not recorded. Add --record for the gate to count it.")
    exit_code = Exit.INSUFFICIENT_EVIDENCE if leaks else Exit.ALLOWED
    document = {
        "status": "leaked" if leaks else "clean",
        "exit_code": int(exit_code),
        "training_rows": check.training_rows,
        "leaked": check.leaked,
        "near": check.near,
        "record_id": context.result.id if context.result else None,
        **check.model_dump(mode="json", include={"cases", "empty_cases", "suite", "options", "files"}),
    }
    console.result(document, lambda: leakage_text(check, afterword, console.style))
    return exit_code


def _check_destination(path: Path, plan: LeakagePlan, root: Path) -> None:
    if path.exists() and any(path.samefile(root / item.path) for item in plan.inputs):
        raise InputError(
            "the clean suite would replace a file that the check reads", "name a new file", Place(str(path))
        )
    suffix = DataFile(root / plan.suite.dataset.path, "").suffix
    if DataFile(path, "").suffix != suffix:
        raise InputError("the clean suite keeps the suite's format", f"end its name in {suffix}", Place(str(path)))


def _offer_clean_suite(path: Path | None, plan: LeakagePlan, root: Path, leaks: set[str]) -> list[str]:
    left = plan.suite.cases - len(leaks)
    if not left:
        return ["Every case is in the training data, so there is no clean suite to write."]
    if path is None:
        return ["Retrain without them, or write the suite without them with --write-clean FILE."] if leaks else []
    from oloproof_runtime.leakage.clean_suite import suite_without

    write_named(path, suite_without(plan.suite.dataset, root, leaks, gzipped=path.suffix.lower() == ".gz"))
    return [f"Wrote {counted(left, 'case')} to {path}. Make it the `dataset`, and check again."]
