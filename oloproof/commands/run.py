"""This module is `oloproof run`, the command to call the system, store the evidence and decide the rules."""

from argparse import ArgumentParser
from pathlib import Path

from oloproof import api
from oloproof.invocation import FORMAT_FLAGS, SPEC_FLAGS, Invocation, add_flags
from oloproof_files.kept_suites import keeping_suites
from oloproof_reports.runs.summary import run_summary
from oloproof_schema.errors import InputError
from oloproof_schema.runs.record import Result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--plan", type=Path, metavar="FILE", help="execute a saved plan, if its inputs are unchanged")
    parser.add_argument("--resume", action="store_true", help="finish an interrupted run")
    parser.add_argument("--reuse", metavar="REF", help="take that run's outputs for unchanged inputs")
    parser.add_argument("--baseline", metavar="REF", help="decide the comparison rules against that run")
    add_flags(parser, "--all", *SPEC_FLAGS, "--scheduler", "--show-output", "--store", *FORMAT_FLAGS)


@keeping_suites()
def main(call: Invocation) -> int:
    if call.args.baseline:
        call.args.set = [*call.args.set, f"baseline={call.args.baseline!r}"]
    if call.args.plan:
        from oloproof.saved_plan import load_plan

        if call.args.policy or call.args.set:
            raise InputError(
                "a saved plan cannot be changed with --policy, --baseline or --set", "give them to `oloproof plan`"
            )
        compiled = load_plan(call.args.plan, call.args.config and call.config)
    else:
        compiled = api.compile_sources(call.sources)
    call.args.config = compiled.sources.config
    call.console.diagnostics(compiled.warnings)
    result = call.execute(compiled.plan, Result)
    return call.deliver(result, run_summary)
