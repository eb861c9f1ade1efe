from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from oloproof import options
from oloproof.console import Console, diagnostic_json
from oloproof_compiler.project import Compilation, compile_project
from oloproof_reports.terminal.plan import plan_text
from oloproof_schema.errors import Exit, InputError


def add_arguments(parser: ArgumentParser) -> None:
    options.add_specs(parser)
    options.add_other_specs(parser)
    saving = parser.add_mutually_exclusive_group()
    saving.add_argument("--dry-run", action="store_true", help="write nothing")
    saving.add_argument("--out", type=Path, metavar="FILE", help="where to save it (default: oloproof.plan.json)")
    options.add_json(parser)


def main(args: Namespace, console: Console) -> int:
    sources = options.sources_of(args)
    compilation = compile_project(sources).checked()
    console.diagnostics(compilation.diagnostics)
    if args.out and "run" not in compilation.plans:
        raise InputError("only the plan of `run` can be saved, and there is no oloproof.yaml", "drop --out")
    console.result(
        plans_json(compilation),
        lambda: "\n\n\n".join(plan_text(plan, console.style) for plan in compilation.plans.values()),
    )
    if not args.dry_run and "run" in compilation.plans:
        from oloproof.saved_plan import DEFAULT_NAME, save_plan

        path = args.out or sources.config.with_name(DEFAULT_NAME)
        save_plan(compilation.run, sources, path)
        console.notice(f"Saved. Execute exactly this with `oloproof run --plan {path}`.")
    return Exit.ALLOWED


def plans_json(compilation: Compilation) -> dict[str, Any]:
    """The first plan's keys, with the steps of all; any other plan is also there whole, under its kind."""
    documents = {kind: {"digest": plan.digest, **plan.plain()} for kind, plan in compilation.plans.items()}
    first, *others = documents
    return {
        **documents[first],
        "steps": [step for document in documents.values() for step in document["steps"]],
        **{kind: documents[kind] for kind in others},
        "diagnostics": list(map(diagnostic_json, compilation.diagnostics)),
    }
