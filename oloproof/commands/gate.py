"""This module is `oloproof gate`, the command to decide a stored run again, with no calls."""

from argparse import ArgumentParser

from oloproof import api
from oloproof.invocation import FORMAT_FLAGS, SPEC_FLAGS, Invocation, add_flags
from oloproof_compiler.release.plan import compile_gate
from oloproof_reports.runs.summary import run_summary
from oloproof_schema.runs.record import Result


def add_arguments(parser: ArgumentParser) -> None:
    add_flags(parser, "ref", *SPEC_FLAGS, "--store", *FORMAT_FLAGS)


def main(call: Invocation) -> int:
    compiled = api.compile_sources(call.sources)
    call.console.diagnostics(compiled.warnings)
    call.spare_inputs(compiled.plan)
    result = call.execute(compile_gate(compiled.plan, call.args.ref), Result)
    return call.deliver(result, run_summary)
