"""This module is `oloproof validate`, the command to check the specs, and nothing more."""

from argparse import ArgumentParser

from oloproof.console import diagnostic_json
from oloproof.invocation import SPEC_FLAGS, Invocation, add_flags
from oloproof_compiler.project import compile_project
from oloproof_schema.errors import Exit, counted


def add_arguments(parser: ArgumentParser) -> None:
    add_flags(parser, "--all", *SPEC_FLAGS, "--seeds", "--drift", "--json")


def main(call: Invocation) -> int:
    compilation = compile_project(call.sources).checked()
    warnings = compilation.diagnostics
    call.console.diagnostics(warnings)
    specs = sorted({item.path for plan in compilation.plans.values() for item in plan.inputs if item.kind == "spec"})
    call.console.result(
        {"exit_code": 0, "specs": specs, "diagnostics": list(map(diagnostic_json, warnings))},
        lambda: f"Valid: {', '.join(specs)}" + (f", with {counted(len(warnings), 'warning')}" if warnings else ""),
    )
    return Exit.ALLOWED
