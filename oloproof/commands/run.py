from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof import api, options
from oloproof.console import Console
from oloproof_reports.terminal.verdict import run_text
from oloproof_schema.data.kept_suites import keeping_suites
from oloproof_schema.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    options.add_specs(parser)
    parser.add_argument("--plan", type=Path, metavar="FILE", help="execute a saved plan, if its inputs are unchanged")
    parser.add_argument("--resume", action="store_true", help="finish an interrupted run")
    parser.add_argument("--reuse", metavar="REF", help="take that run's outputs for unchanged inputs")
    options.add_execution(parser)
    options.add_store(parser)
    options.add_formats(parser)


@keeping_suites()
def main(args: Namespace, console: Console) -> int:
    if args.plan:
        from oloproof.saved_plan import load_plan

        if args.policy or args.set:
            raise InputError("a saved plan cannot be changed with --policy or --set", "give them to `oloproof plan`")
        compiled = load_plan(args.plan, args.config and options.config_of(args))
    else:
        compiled = api.compile_sources(options.sources_of(args))
    console.diagnostics(compiled.warnings)
    with options.execution(args, console) as execution:
        result = api.run_with(compiled, api.open_store(compiled.sources.root, args.store), execution)
    return publish_result(args, console, result)


def publish_result(args: Namespace, console: Console, result: api.Result) -> int:
    run, verdict = result.run, result.verdict
    options.publish(args, console, run, verdict, result.to_json(), lambda: run_text(run, verdict, console.style))
    return result.exit_code
