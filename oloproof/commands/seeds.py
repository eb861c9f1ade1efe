from argparse import ArgumentParser, Namespace
from pathlib import Path

from oloproof import options
from oloproof.console import Console
from oloproof_compiler.project import compile_project
from oloproof_reports.terminal.recipe import recipe_text
from oloproof_runtime.executor import execute
from oloproof_schema.data.files import write_named
from oloproof_schema.data.kept_suites import keeping_suites
from oloproof_schema.evidence.seeds import Recipe, unstable_rows
from oloproof_schema.evidence.table import score_column
from oloproof_schema.names import CONFIG_NAME


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("seeds", nargs="?", type=Path, metavar="FILE", help="the recipe's spec (default: seeds.yaml)")
    options.add_specs(parser, policy_default="recipe.yaml, or else release.yaml")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a page of every case under every checkpoint")
    options.add_execution(parser)
    options.add_store(parser)
    options.add_formats(parser)


@keeping_suites()
def main(args: Namespace, console: Console) -> int:
    if args.seeds and not args.config and (args.seeds.parent / CONFIG_NAME).exists():
        args.config = args.seeds.parent / CONFIG_NAME
    compilation = compile_project(options.sources_of(args), ["seeds"]).checked()
    console.diagnostics(compilation.diagnostics)
    store = options.store_of(args)
    with options.execution(args, console) as execution:
        stored = execute(compilation.plans["seeds"], compilation.root, store, execution).stored(Recipe)
    recipe = stored.record
    if args.html:
        from oloproof_reports.single_page import recipe_page

        write_named(args.html, recipe_page(store, stored).encode())
    ids = store.column(recipe.table, "id")
    columns = [store.column(recipe.table, score_column(checkpoint.name)) for checkpoint in recipe.checkpoints]
    unstable = [ids[row] for row in unstable_rows(columns)]
    document = {
        **recipe.decision.plain(),
        **recipe.model_dump(mode="json", include={"recipe", "exit_code", "leakage", "training_failure_bound"}),
        "checkpoints": [{"name": c.name, "run_id": c.run_id, **c.measurement.plain()} for c in recipe.checkpoints],
        "unstable_cases": unstable,
    }
    options.publish(args, console, stored, None, document, lambda: recipe_text(recipe, unstable, console.style))
    return recipe.exit_code
