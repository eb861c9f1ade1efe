"""Reads every image that a plan perturbs, so that a bad one is found before anything is called or stored."""

from pathlib import Path

from oloproof_runtime.transforms.image_files import in_parallel, open_named
from oloproof_schema.data.suite import Suite
from oloproof_schema.errors import Diagnostic, InputError
from oloproof_schema.fields import pluck_all
from oloproof_schema.plans.run import RunPlan


def check_images(plan: RunPlan, root: Path) -> None:
    paths = dict.fromkeys(step.copies.field for step in plan.transforms.values() if step.perturb.takes == "image")
    suite, seen = Suite(plan.suite.dataset, root), set[str]()

    def problem_with(name: str) -> Diagnostic | None:
        try:
            open_named(suite.media, name)
        except InputError as error:
            return error.diagnostics[0]
        return None

    for cases in suite:
        rows: dict[str, int] = {}
        for path in paths:
            for row, name in enumerate(pluck_all(cases.values["input"], path)):
                if isinstance(name, str) and name in (cases.values["files"][row] or ()) and name not in seen:
                    seen.add(name)
                    rows[name] = row
        for row, problem in zip(rows.values(), in_parallel(problem_with, rows), strict=True):
            if problem:
                message = f"case `{cases.values['id'][row]}`: {problem.message}"
                suite.file.report(cases.rows.numbers[row], message, problem.hint)
