"""This module is `oloproof plan`, the command to show what a run would do, and what each rule can decide."""

import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from oloproof.console import diagnostic_json
from oloproof.invocation import SPEC_FLAGS, Invocation, add_flags
from oloproof_compiler.project import Compilation, Sources, compile_project, recognised
from oloproof_reports.plans import failure_markdown, plan_markdown, plan_text
from oloproof_reports.render.markdown_text import without
from oloproof_schema.errors import Diagnostic, Exit, InputError, Place
from oloproof_schema.names import PLAN_NAME
from oloproof_schema.plan_diff import PlanDiff


def add_arguments(parser: ArgumentParser) -> None:
    saving = parser.add_mutually_exclusive_group()
    saving.add_argument("--dry-run", action="store_true", help="write nothing")
    saving.add_argument("--out", type=Path, metavar="FILE", help="where to save it (default: oloproof.plan.json)")
    parser.add_argument("--base", metavar="GIT_REF", help="show what has changed since this branch left GIT_REF")
    parser.add_argument("--fail-on-weakening", action="store_true", help="exit 4 if a change weakens the gate")
    add_flags(parser, "--all", *SPEC_FLAGS, "--seeds", "--drift", "--json", "--summary")


def main(call: Invocation) -> int:
    args = call.args
    sources = recognised(call.sources)
    path = args.out or sources.config.with_name(PLAN_NAME)
    try:
        call.will_write(None if args.dry_run else path, "saved plan")
        compilation, diff = _compiled(call, sources)
    except InputError as error:
        if args.summary:
            call.console.text(_for_a_comment(failure_markdown(error.diagnostics), sources))
        raise
    blocked = bool(diff and diff.weakenings and args.fail_on_weakening)
    exit_code = Exit.MANUAL_REVIEW if blocked else Exit.ALLOWED
    if args.json:
        call.console.json(plans_json(compilation) | _diff_json(diff) | {"exit_code": int(exit_code)})
    elif args.summary:
        markdown = plan_markdown(list(compilation.plans.values()), diff, compilation.diagnostics)
        call.console.text(_for_a_comment(markdown, sources))
    else:
        call.console.text(plan_text(list(compilation.plans.values()), diff, call.console.style))
    if diff:
        call.console.annotate(_flagged(diff, sources.root, blocked))
    if not args.dry_run and "run" in compilation.plans:
        from oloproof.saved_plan import save_plan

        save_plan(compilation.run, sources, path)
        call.console.notice(f"Saved. Execute exactly this with `oloproof run --plan {path}`.")
    return exit_code


def _for_a_comment(markdown: str, sources: Sources) -> str:
    """A given value may also turn up as an input's path or in a diagnostic. A very short one would match prose."""
    values = {form for value in sources.given_config for form in (value, os.path.normpath(value))}
    return without(markdown, (value for value in values if len(value.strip()) > 3))


def _compiled(call: Invocation, sources: Sources) -> tuple[Compilation, PlanDiff | None]:
    args = call.args
    if args.base == "" or (args.fail_on_weakening and args.base is None):
        raise InputError("there is no base to compare with", "name one, as in `--base origin/main`")
    compilation = compile_project(sources).checked()
    call.console.diagnostics(compilation.diagnostics)
    for plan in compilation.plans.values():
        call.spare_inputs(plan)
    if args.out and "run" not in compilation.plans:
        raise InputError("only the plan of `run` can be saved, and there is no oloproof.yaml", "drop --out")
    if not args.base:
        return compilation, None
    from oloproof.git.base import diff_against

    return compilation, diff_against(args.base, sources, compilation)


def _flagged(diff: PlanDiff, root: Path, blocked: bool) -> list[Diagnostic]:
    return [
        Diagnostic(
            f"{'Weakens the gate. ' if change.effect == 'weakens' else ''}{change.path}: {change.public_summary}",
            Place(os.path.relpath(root / change.file), change.line) if change.file else None,
            severity="error" if blocked and change.effect == "weakens" else "warning",
        )
        for change in diff.changes
        if change.effect == "weakens" or change.new_access
    ]


def _diff_json(diff: PlanDiff | None) -> dict[str, Any]:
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
