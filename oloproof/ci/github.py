"""The GitHub Actions files for one project."""

import json
import os
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from oloproof.ci.install_source import InstallSource
from oloproof.git.repository import Repository
from oloproof_compiler.project import Compilation
from oloproof_files.paths import relative
from oloproof_schema.drift.plan import DriftPlan
from oloproof_schema.errors import Diagnostic, InputError
from oloproof_schema.leakage.plan import LeakageStep
from oloproof_schema.plan import Plan
from oloproof_schema.recipes.plan import CheckpointStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.variables import variables_in

SETUP_ACTION = ".github/actions/oloproof/action.yml"
_FILES = {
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
    def of(cls, *plans: Plan) -> "Variables":
        secrets = {name for plan in plans for name in plan.secrets}
        named = {name for plan in plans for name in variables_in([plan.hosts, plan.plain()["steps"], _watched(plan)])}
        return cls(sorted(named - secrets), sorted(secrets))


def _watched(plan: Plan) -> list[Any]:
    """A drift plan holds its settings beside its steps. Prompts are sent as written, so they name no variable."""
    if not isinstance(plan, DriftPlan):
        return []
    spec = plan.spec
    targets = [(spec.system or spec.of(target).endpoint).plain() for target in spec.targets]
    return [*targets, *(probe.extra_body for probe in spec.probes)]


def workflow_files(project: Compilation, top: Path, source: InstallSource, with_content: bool) -> dict[str, bytes]:
    """By their paths from `top`, the top of the repository."""
    plans, root = project.plans, project.root.resolve()
    drift = (
        Variables.of(plans["drift"]) if "drift" in plans else Variables(["LLM_API_URL", "LLM_MODEL"], ["LLM_API_KEY"])
    )
    attributes = top / ".gitattributes"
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
        "folder": relative(root, top),
        "branch": _main_branch(Repository(top)),
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "source": source.requirement,
        "dependencies": _dependencies(root, top),
        "extras": "".join(f" {name}" for name in _extras(project)),
        "lfs": attributes.is_file() and b"filter=lfs" in attributes.read_bytes(),
        "submodules": (top / ".gitmodules").is_file(),
        "has_suite": "run" in plans,
        "has_seeds": "seeds" in plans and not _names_stored_runs(plans["seeds"]),
        "has_drift": "drift" in plans,
        "gate_variables": Variables.of(*(p for k, p in plans.items() if k != "drift")) if "run" in plans else drift,
        "drift_variables": drift,
        "with_content": with_content,
    }
    return {path: environment.get_template(f"{name}.j2").render(context).encode() for path, name in _FILES.items()}


def _extras(project: Compilation) -> list[str]:
    """What Oloproof needs to read this project's files. The model's own library is the project's dependency."""
    paths, run = [path.lower() for path in project.digests], project.plans.get("run")
    needed = {
        "pyarrow": any(path.endswith(".parquet") for path in paths),
        "pandas joblib": isinstance(run, RunPlan) and run.suite.dataset.frame,
        "onnx onnxruntime": any(path.endswith(".onnx") for path in paths),
        "mlflow-skinny": any((project.root / path / "MLmodel").is_file() for path in project.digests),
    }
    return [names for names in needed if needed[names]]


def gaps(project: Compilation) -> Iterator[Diagnostic]:
    """What works on the user's machine and will not on a runner, which starts without the local store."""
    plan, seeds = project.plans.get("run"), project.plans.get("seeds")
    if isinstance(plan, RunPlan) and plan.decide.policy.leakage == "required" and not plan.steps_of(LeakageStep):
        hint = "add `leakage: {training: [FILE]}` to oloproof.yaml"
        yield Diagnostic("the policy requires a leakage check, which no workflow would make", None, hint, "warning")
    if seeds and _names_stored_runs(seeds):
        hint = "give the checkpoints as overrides of `system`, and write the workflows again"
        yield Diagnostic("the workflows leave out seeds.yaml, as it names stored runs", None, hint, "warning")


def _names_stored_runs(seeds: Plan) -> bool:
    return any(isinstance(step, CheckpointStep) and step.reference for step in seeds.steps)


def _quoted(text: str) -> str:
    if "${{" in text:
        raise InputError(f"GitHub would take `{text}` for an expression", "rename it")
    return json.dumps(text, ensure_ascii=False)


def _main_branch(repository: Repository) -> str:
    if not Repository.around(repository.top):
        return "main"
    if default := repository.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return default.removeprefix("origin/")
    usual = next((name for name in ("main", "master") if repository.commit(name)), None)
    return usual or repository.ask("symbolic-ref", "--short", "HEAD") or "main"


def _dependencies(root: Path, top: Path) -> tuple[str, str] | None:
    """The nearest folder that declares the project's own, and what pip is given there."""
    for folder in (root, *root.parents[: len(root.parts) - len(top.parts)]):
        if (folder / "requirements.txt").is_file():
            return relative(folder, top), "--requirement requirements.txt"
        if _is_package(folder / "pyproject.toml"):
            return relative(folder, top), "."
    return None


def _is_package(path: Path) -> bool:
    """Many such files only configure tools."""
    try:
        return os.path.isfile(path) and bool(
            tomllib.loads(path.read_text("utf-8")).keys() & {"project", "build-system"}
        )
    except ValueError:
        return False
