"""This module makes the GitHub Actions files of a repository.

They name no project, as their jobs find the projects each time.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from oloproof.ci.dependencies import extras
from oloproof.ci.gate import names_stored_runs
from oloproof.ci.install_source import InstallSource
from oloproof.ci.settings import Settings
from oloproof.git.repository import Repository
from oloproof_compiler.project import Compilation
from oloproof_schema.drift.plan import DriftPlan
from oloproof_schema.errors import Diagnostic, InputError, Place
from oloproof_schema.leakage.plan import LeakageStep
from oloproof_schema.plan import Plan
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.variables import variables_in

SETUP_ACTION = ".github/actions/oloproof/action.yml"
FILES = {
    SETUP_ACTION: "action.yml",
    ".github/actions/oloproof/history.sh": "history.sh",
    **{
        f".github/workflows/oloproof-{name}.yml": f"{name}.yml" for name in ("pull-request", "main", "drift", "publish")
    },
}


@dataclass(frozen=True)
class Variables:
    """What a job's environment must hold."""

    settings: list[str]
    secrets: list[str]

    @classmethod
    def of(cls, plans: Sequence[Plan]) -> "Variables":
        secrets = {name for plan in plans for name in plan.secrets}
        named = {name for plan in plans for name in variables_in([plan.hosts, plan.plain()["steps"], _watched(plan)])}
        return cls(sorted(named - secrets), sorted(secrets))

    @property
    def names(self) -> set[str]:
        return {*self.settings, *self.secrets}

    def plus(self, names: Iterable[str]) -> "Variables":
        return Variables(sorted({*self.settings, *names} - {*self.secrets}), self.secrets)


USUAL_DRIFT_VARIABLES = Variables(["LLM_API_URL", "LLM_MODEL"], ["LLM_API_KEY"])


def _watched(plan: Plan) -> list[Any]:
    """A drift plan holds its settings beside its steps. Prompts are sent as written, so they name no variable."""
    if not isinstance(plan, DriftPlan):
        return []
    spec = plan.spec
    targets = [(spec.system or spec.of(target).endpoint).plain() for target in spec.targets]
    return [*targets, *(probe.extra_body for probe in spec.probes)]


def workflow_files(
    projects: Sequence[Compilation], top: Path, source: InstallSource, settings: Settings
) -> dict[str, bytes]:
    """By their paths from `top`, the top of the repository."""
    drifts = [project.plans["drift"] for project in projects if "drift" in project.plans]
    # A project with nothing but a drift spec is gated by that.
    gates = [plan for p in projects for kind, plan in p.plans.items() if kind != "drift" or "run" not in p.plans]
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        variable_start_string="<%=",
        variable_end_string="%>",
        comment_start_string="<%#",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = _quoted
    context = {
        **settings.plain(),
        "source": source.requirement,
        "extras": "".join(sorted({f" {names}" for project in projects for names in extras(project)})),
        "checkout_options": checkout_options(top),
        "own_variables": Variables(settings.env, []),
        "gate_variables": Variables.of(gates).plus(settings.env),
        "drift_variables": (Variables.of(drifts) if drifts else USUAL_DRIFT_VARIABLES).plus(settings.env),
    }
    return {path: environment.get_template(f"{name}.j2").render(context).encode() for path, name in FILES.items()}


def checkout_options(top: Path) -> list[str]:
    files = Repository(top).files() if Repository.around(top) else [".gitattributes"]
    attributes = [top / name for name in files if name.endswith(".gitattributes")]
    needed = {
        "lfs: true": any(path.is_file() and b"filter=lfs" in path.read_bytes() for path in attributes),
        "submodules: recursive": (top / ".gitmodules").is_file(),
    }
    return [option for option in needed if needed[option]]


def gaps(project: Compilation) -> Iterator[Diagnostic]:
    """What works on the user's machine and will not on a runner, which starts without the local store."""
    plan, sources = project.plans.get("run"), project.sources
    if isinstance(plan, RunPlan) and plan.decide.policy.leakage == "required" and not plan.steps_of(LeakageStep):
        message, hint = (
            "the policy requires a leakage check, which no workflow would make",
            "add `leakage: {training: [FILE]}`",
        )
        yield Diagnostic(message, Place(str(sources.config)), hint, "warning")
    if names_stored_runs(project):
        message, hint = (
            "the workflows leave out seeds.yaml, as it names stored runs",
            "give the checkpoints as overrides of `system`",
        )
        yield Diagnostic(message, Place(str(sources.config.with_name("seeds.yaml"))), hint, "warning")


def _quoted(text: str) -> str:
    if "${{" in text:
        raise InputError(f"GitHub would take `{text}` for an expression", "rename it")
    return json.dumps(text, ensure_ascii=False)


def main_branch(top: Path, as_before: str | None) -> str:
    if not (repository := Repository.around(top)):
        return as_before or "main"
    if default := repository.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return default.removeprefix("origin/")
    usual = next((name for name in (as_before, "main", "master") if name and repository.commit(name)), None)
    return usual or repository.ask("symbolic-ref", "--short", "HEAD") or "main"
