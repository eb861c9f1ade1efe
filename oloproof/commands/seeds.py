"""This module is `oloproof seeds`, the command to judge a training recipe across its seeds."""

from argparse import ArgumentParser
from pathlib import Path

from oloproof.invocation import FORMAT_FLAGS, SPEC_FLAGS, Invocation, add_flags
from oloproof_compiler.project import compile_project
from oloproof_files.kept_suites import keeping_suites
from oloproof_files.outputs import write_output
from oloproof_reports.recipes.page import recipe_summary
from oloproof_schema.names import CONFIG_NAME
from oloproof_schema.recipes.record import RecipeResult


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("seeds", nargs="?", type=Path, metavar="FILE", help="the recipe's spec (default: seeds.yaml)")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a page of every case under every checkpoint")
    add_flags(parser, *SPEC_FLAGS, "--scheduler", "--show-output", "--store", *FORMAT_FLAGS)


@keeping_suites()
def main(call: Invocation) -> int:
    args = call.args
    call.will_write(args.html, "HTML report")
    if args.seeds and not args.config and (args.seeds.parent / CONFIG_NAME).exists():
        args.config = args.seeds.parent / CONFIG_NAME
    compilation = compile_project(call.sources, ["seeds"]).checked()
    call.console.diagnostics(compilation.diagnostics)
    result = call.execute(compilation.plans["seeds"], RecipeResult)
    if args.html:
        from oloproof_reports.site.single_page import recipe_page

        write_output(args.html, "HTML report", recipe_page(call.store, result.stored).encode())
    return call.deliver(result, recipe_summary)
