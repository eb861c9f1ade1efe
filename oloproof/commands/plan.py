import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oloproof import options
from oloproof.console import Console, diagnostic_json
from oloproof_compiler.project import Compilation, Sources, compile_project, recognised
from oloproof_schema.errors import Diagnostic, Exit, InputError, Place

if TYPE_CHECKING:
    from oloproof_schema.plans.diff import PlanDiff


def add_arguments(parser: ArgumentParser) -> None:
    options.add_specs(parser)
    options.add_other_specs(parser)
    saving = parser.add_mutually_exclusive_group()
    saving.add_argument("--dry-run", action="store_true", help="write nothing")
    saving.add_argument("--out", type=Path, metavar="FILE", help="where to save it (default: oloproof.plan.json)")
    parser.add_argument("--base", metavar="GIT_REF", help="show what has changed since this branch left GIT_REF")
    parser.add_argument("--fail-on-weakening", action="store_true", help="exit 4 if a change weakens the gate")
    options.add_formats(parser, junit=False)


def main(args: Namespace, console: Console) -> int:
    sources = recognised(options.sources_of(args))
    try:
        compilation, diff = _compiled(args, sources, console)
    except InputError as error:
        if args.summary:
            from oloproof_reports.plan_markdown import failure_markdown

            console.text(failure_markdown(error.diagnostics))
        raise
    blocked = bool(diff and diff.weakenings and args.fail_on_weakening)
    exit_code = Exit.MANUAL_REVIEW if blocked else Exit.ALLOWED
    if args.json:
        console.json(plans_json(compilation) | _diff_json(diff) | {"exit_code": int(exit_code)})
    else:
        console.text(_markdown(compilation, diff) if args.summary else _text(compilation, diff, console))
    if diff:
        console.annotate(_flagged(diff, sources.root, blocked))
    if not args.dry_run and "run" in compilation.plans:
        from oloproof.saved_plan import DEFAULT_NAME, save_plan

        path = args.out or sources.config.with_name(DEFAULT_NAME)
        save_plan(compilation.run, sources, path)
        console.notice(f"Saved. Execute exactly this with `oloproof run --plan {path}`.")
    return exit_code


def _compiled(args: Namespace, sources: Sources, console: Console) -> tuple[Compilation, "PlanDiff | None"]:
    if args.base == "" or (args.fail_on_weakening and args.base is None):
        raise InputError("there is no base to compare with", "name one, as in `--base origin/main`")
    compilation = compile_project(sources).checked()
    console.diagnostics(compilation.diagnostics)
    if args.out and "run" not in compilation.plans:
        raise InputError("only the plan of `run` can be saved, and there is no oloproof.yaml", "drop --out")
    if not args.base:
        return compilation, None
    from oloproof.git.base import diff_against

    return compilation, diff_against(args.base, sources, compilation)


def _text(compilation: Compilation, diff: "PlanDiff | None", console: Console) -> str:
    from oloproof_reports.terminal.plan import diff_text, plan_text

    if diff:
        return diff_text(diff, console.style)
    return "\n\n\n".join(plan_text(plan, console.style) for plan in compilation.plans.values())


def _markdown(compilation: Compilation, diff: "PlanDiff | None") -> str:
    from oloproof_reports.plan_markdown import plan_markdown

    return plan_markdown(list(compilation.plans.values()), diff, compilation.diagnostics)


def _flagged(diff: "PlanDiff", root: Path, blocked: bool) -> list[Diagnostic]:
    return [
        Diagnostic(
            f"{'Weakens the gate. ' if change.effect == 'weakens' else ''}{change.path}: {change.summary}",
            Place(os.path.relpath(root / change.file), change.line) if change.file else None,
            severity="error" if blocked and change.effect == "weakens" else "warning",
        )
        for change in diff.changes
        if change.effect == "weakens" or change.new_access
    ]


def _diff_json(diff: "PlanDiff | None") -> dict[str, Any]:
    if diff is None:
        return {}
    base = diff.plain()
    return {"changes": base.pop("changes"), "base": base}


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
