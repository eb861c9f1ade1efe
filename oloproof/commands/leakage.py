"""This module is `oloproof leakage`, the command to look for the suite's cases in training data."""

from argparse import ArgumentParser
from pathlib import Path

from oloproof.invocation import Invocation, add_flags, count
from oloproof_compiler.leakage.plan import compile_leakage
from oloproof_reports.leakage.summary import leakage_summary
from oloproof_schema.leakage.record import LeakageResult
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.reading import READING_FLAGS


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
        help="tables, transcripts or documents, as files or folders (default: those under `leakage:` in the spec)",
    )
    check.add_argument("--record", action="store_true", help="store the result, for `leakage: required`")
    check.add_argument("--round", type=count, metavar="N", help="round numbers to N decimals first")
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
    check.add_argument("--ignore", action="append", metavar="GLOB", help="leave out these files of a training folder")
    check.add_argument(
        "--allow-short", action="store_true", default=None, help="accept cases too short to look for in documents"
    )
    for key in READING_FLAGS:
        check.add_argument(f"--{key}", help=f"as `dataset.{key}`, for the training data")
    check.add_argument("--write-clean", type=Path, metavar="FILE", help="write the suite without the leaked cases")
    add_flags(check, "--config", "--store", "--scheduler", "--json")


def main(call: Invocation) -> int:
    given = vars(call.args)
    flags = {key: given[key] for key in LeakageSpec.model_fields if key != "training" and given.get(key) is not None}
    plan = compile_leakage(call.config, call.args.training, flags, call.args.record, call.args.write_clean)
    return call.deliver(call.execute(plan, LeakageResult), leakage_summary)
