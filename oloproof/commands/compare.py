"""This module is `oloproof compare`, the command to compare two runs, case by case."""

from argparse import ArgumentParser

from oloproof.invocation import FORMAT_FLAGS, SPEC_FLAGS, Invocation, add_flags
from oloproof_compiler.comparison.plan import compile_comparison
from oloproof_compiler.runs.outline import Outline
from oloproof_reports.comparison.page import comparison_summary
from oloproof_runtime.runs.stored import find_record
from oloproof_schema.comparison.record import ComparisonResult


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("candidate", metavar="CANDIDATE", help="the new run: latest, latest~N or a run id's start")
    parser.add_argument("baseline", metavar="BASELINE", help="the run to measure it against")
    add_flags(parser, *SPEC_FLAGS, "--store", *FORMAT_FLAGS)


def main(call: Invocation) -> int:
    project = Outline(call.config, call.args.set)
    metrics = find_record(call.store, call.args.candidate, project.owner).record.metrics
    plan = compile_comparison(
        project, call.args.policy or call.root / "release.yaml", call.args.candidate, call.args.baseline, metrics
    )
    return call.deliver(call.execute(plan, ComparisonResult), comparison_summary)
