"""Finds a project's spec files and compiles the ones that a command needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from oloproof_compiler.document import Document
from oloproof_compiler.run_plan import compile_run
from oloproof_compiler.session import Session
from oloproof_schema.errors import Diagnostic, InputError
from oloproof_schema.plans.base import Plan
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.specs.project import ProjectSpec

Kind = Literal["run", "seeds", "drift"]


@dataclass(frozen=True)
class Sources:
    """The spec files. Those left unset take their usual names, beside the config."""

    config: Path = Path("oloproof.yaml")
    policy: Path | None = None
    seeds: Path | None = None
    drift: Path | None = None
    overrides: Sequence[str] = ()

    @property
    def root(self) -> Path:
        return self.config.absolute().parent


@dataclass
class Compilation:
    root: Path
    plans: dict[Kind, Plan] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def checked(self) -> "Compilation":
        if any(problem.severity == "error" for problem in self.diagnostics):
            raise InputError(self.diagnostics)
        return self

    @property
    def run(self) -> RunPlan:
        plan = self.checked().plans["run"]
        assert isinstance(plan, RunPlan)
        return plan


def compile_project(sources: Sources, kinds: Collection[Kind] | None = None) -> Compilation:
    """Compiles the given kinds of plan, or else every kind whose spec is there."""
    session = Session(sources.root)
    seeds_path = sources.seeds or sources.root / "seeds.yaml"
    drift_path = sources.drift or sources.root / "drift.yaml"
    if kinds is None:
        wanted: dict[Kind, bool] = {
            "run": sources.config.exists() or not (sources.drift or drift_path.exists()),
            "seeds": bool(sources.seeds) or seeds_path.exists(),
            "drift": bool(sources.drift) or drift_path.exists(),
        }
        kinds = [kind for kind, is_wanted in wanted.items() if is_wanted]
    plans: dict[Kind, Plan | None] = {}
    if "run" in kinds:
        plans["run"] = compile_run(session, *load_run_specs(session, sources, sources.policy))
    if "seeds" in kinds:
        plans["seeds"] = _compile_seeds(session.for_another_plan(), sources, seeds_path, "run" not in kinds)
    if "drift" in kinds:
        from oloproof_compiler.drift_plan import compile_drift

        plans["drift"] = compile_drift(session.for_another_plan(), drift_path)
    return Compilation(sources.root, {kind: plan for kind, plan in plans.items() if plan}, session.diagnostics())


def load_run_specs(session: Session, sources: Sources, policy: Path | None) -> tuple[Document | None, Document | None]:
    config = session.load(sources.config, "run `oloproof init` to start a project, or name the file with --config")
    if not sources.config.exists():
        return None, None
    release = session.load(policy or sources.root / "release.yaml", "it holds the rules; or name it with --policy")
    for assignment in sources.overrides:
        key = assignment.partition("=")[0].partition(".")[0]
        document = release if key in PolicySpec.model_fields.keys() - ProjectSpec.model_fields.keys() else config
        try:
            if document:
                document.override(assignment)
        except InputError as error:
            session.problems += error.diagnostics
    return config, release


def _compile_seeds(session: Session, sources: Sources, path: Path, policy_is_for_seeds: bool) -> Plan | None:
    from oloproof_compiler.seeds_plan import compile_seeds

    if not (document := session.load(path)):
        return None
    usual = next((p for p in (path.with_name("recipe.yaml"), sources.root / "release.yaml") if p.exists()), None)
    policy_path = (sources.policy if policy_is_for_seeds else None) or usual or sources.root / "release.yaml"
    policy = session.load(policy_path, "name the recipe's policy with --policy")
    checkpoints = document.get("seeds", "checkpoints")
    config = release = None
    if isinstance(checkpoints, dict) and any(isinstance(value, dict) for value in checkpoints.values()):
        release_path = None if policy_is_for_seeds else sources.policy
        if release_path is None and not (sources.root / "release.yaml").exists():
            release_path = policy_path
        config, release = load_run_specs(session, sources, release_path)
    return compile_seeds(session, document, config, release, policy)
