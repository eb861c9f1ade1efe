from argparse import ArgumentParser, Namespace

from oloproof import options
from oloproof.console import Console, diagnostic_json
from oloproof_compiler.project import compile_project
from oloproof_schema.errors import Exit
from oloproof_schema.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    options.add_specs(parser)
    options.add_other_specs(parser)
    options.add_json(parser)


def main(args: Namespace, console: Console) -> int:
    compilation = compile_project(options.sources_of(args)).checked()
    warnings = compilation.diagnostics
    console.diagnostics(warnings)
    specs = sorted({item.path for plan in compilation.plans.values() for item in plan.inputs if item.kind == "spec"})
    console.result(
        {"exit_code": 0, "specs": specs, "diagnostics": list(map(diagnostic_json, warnings))},
        lambda: f"Valid: {', '.join(specs)}" + (f", with {counted(len(warnings), 'warning')}" if warnings else ""),
    )
    return Exit.ALLOWED
