"""This module is the Python API. Bad input raises InputError, and work that could not finish raises RunError."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from oloproof.early_worker import early_worker
from oloproof.in_memory import spec_text
from oloproof_compiler.project import Sources, compile_project
from oloproof_compiler.release.plan import compile_gate
from oloproof_files.kept_suites import keeping_suites
from oloproof_schema.errors import Diagnostic, InputError
from oloproof_schema.names import CONFIG_NAME, STORE_NAME
from oloproof_schema.plan import Plan
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Result as Decided

StrPath = str | PathLike[str]
Spec = StrPath | Mapping[str, Any]


@dataclass(frozen=True)
class CompiledPlan:
    plan: RunPlan
    sources: Sources
    warnings: list[Diagnostic]

    @property
    def digest(self) -> str:
        return self.plan.digest


class Result(Decided):
    """A verdict on a run. It is falsy when the release is blocked."""

    def __repr__(self) -> str:
        from oloproof_reports.render.plain_text import Style
        from oloproof_reports.render.terminal import summary_text
        from oloproof_reports.runs.summary import short_summary

        return summary_text(short_summary(self), Style(False)).rstrip()

    def _repr_html_(self) -> str:
        from oloproof_reports.runs.summary import run_summary
        from oloproof_reports.site.single_page import notebook_html

        return notebook_html(run_summary(self.public))


def _sources(config: Spec, policy: Spec | None, overrides: Sequence[str]) -> Sources:
    path = Path(CONFIG_NAME if isinstance(config, Mapping) else config).absolute()
    path = path / CONFIG_NAME if path.is_dir() else path
    rules = (
        path.with_name("release.yaml") if isinstance(policy, Mapping) else Path(policy).absolute() if policy else None
    )
    mappings = {at: spec for at, spec in ((path, config), (rules, policy)) if isinstance(spec, Mapping) and at}
    given = {at: spec_text(spec, path.parent) for at, spec in mappings.items()}
    return Sources(path, rules, overrides=overrides, given=given)


def compile(config: Spec = CONFIG_NAME, *, policy: Spec | None = None, overrides: Sequence[str] = ()) -> CompiledPlan:
    """Validates the specs and reads the suite. It runs no user code, and writes only the objects that a spec holds."""
    return compile_sources(_sources(config, policy, overrides))


def compile_sources(sources: Sources) -> CompiledPlan:
    compilation = compile_project(sources, ["run"]).checked()
    return CompiledPlan(compilation.run, sources, compilation.diagnostics)


def _sources_of(plan: CompiledPlan | Spec, policy: Spec | None) -> Sources:
    if not isinstance(plan, CompiledPlan):
        return _sources(plan, policy, ())
    if policy is not None:
        raise InputError("a compiled plan has its policy", "give `policy` to `compile`")
    return plan.sources


def run(
    plan: CompiledPlan | Spec = CONFIG_NAME,
    *,
    policy: Spec | None = None,
    store: StrPath | None = None,
    resume: bool = False,
    reuse: str | None = None,
    scheduler: str | None = None,
) -> Result:
    """Executes a plan, stores the evidence and decides the rules."""
    sources = _sources_of(plan, policy)
    is_settled = scheduler or isinstance(plan, CompiledPlan)
    with (
        keeping_suites(),
        nullcontext() if is_settled else early_worker(sources.config, sources.given.get(sources.config)),
    ):
        compiled = plan if isinstance(plan, CompiledPlan) else compile_sources(sources)
        return _execute(compiled.plan, sources.root, store, resume=resume, reuse=reuse, scheduler=scheduler)


def gate(
    plan: CompiledPlan | Spec = CONFIG_NAME,
    ref: str = "latest",
    *,
    policy: Spec | None = None,
    store: StrPath | None = None,
) -> Result:
    """Decides a stored run against the project as it is now, with no calls."""
    # A plan compiled earlier may no longer describe the project, so only its sources are used.
    compiled = compile_sources(_sources_of(plan, policy))
    return _execute(compile_gate(compiled.plan, ref), compiled.sources.root, store)


def _execute(plan: Plan, root: Path, store: StrPath | None, **options: Any) -> Result:
    from oloproof_runtime.engine.context import Options
    from oloproof_runtime.engine.executor import execute
    from oloproof_runtime.engine.store import Store

    decided = execute(plan, root, Store(Path(store) if store else root / STORE_NAME), Options(**options), Decided)
    return Result(decided.run, decided.verdict, decided.comparison)
