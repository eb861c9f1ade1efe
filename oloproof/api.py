"""The Python API. Bad input raises InputError, and work that could not finish raises RunError."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from oloproof_compiler.project import Sources, compile_project
from oloproof_compiler.release.plan import compile_gate
from oloproof_files.kept_suites import keeping_suites
from oloproof_schema.errors import Diagnostic
from oloproof_schema.names import CONFIG_NAME, STORE_NAME
from oloproof_schema.plan import Plan
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Result

StrPath = str | PathLike[str]


@dataclass(frozen=True)
class CompiledPlan:
    plan: RunPlan
    sources: Sources
    warnings: list[Diagnostic]

    @property
    def digest(self) -> str:
        return self.plan.digest


def compile(
    config: StrPath = CONFIG_NAME, *, policy: StrPath | None = None, overrides: Sequence[str] = ()
) -> CompiledPlan:
    """Validates the specs and reads the suite. It runs no user code and writes nothing."""
    config = Path(config, CONFIG_NAME) if Path(config).is_dir() else Path(config)
    return compile_sources(Sources(config.absolute(), Path(policy).absolute() if policy else None, overrides=overrides))


def compile_sources(sources: Sources) -> CompiledPlan:
    compilation = compile_project(sources, ["run"]).checked()
    return CompiledPlan(compilation.run, sources, compilation.diagnostics)


@keeping_suites()
def run(
    plan: CompiledPlan | StrPath = CONFIG_NAME,
    *,
    store: StrPath | None = None,
    resume: bool = False,
    reuse: str | None = None,
    scheduler: str | None = None,
) -> Result:
    """Executes a plan, stores the evidence and decides the rules."""
    compiled = plan if isinstance(plan, CompiledPlan) else compile(plan)
    return _execute(compiled.plan, compiled.sources.root, store, resume=resume, reuse=reuse, scheduler=scheduler)


def gate(plan: CompiledPlan | StrPath = CONFIG_NAME, ref: str = "latest", *, store: StrPath | None = None) -> Result:
    """Decides a stored run against the project as it is now, with no calls."""
    # A plan compiled earlier may no longer describe the project, so only its sources are used.
    compiled = compile_sources(plan.sources) if isinstance(plan, CompiledPlan) else compile(plan)
    return _execute(compile_gate(compiled.plan, ref), compiled.sources.root, store)


def _execute(plan: Plan, root: Path, store: StrPath | None, **options: Any) -> Result:
    from oloproof_runtime.engine.context import Options
    from oloproof_runtime.engine.executor import execute
    from oloproof_runtime.engine.store import Store

    return execute(plan, root, Store(Path(store) if store else root / STORE_NAME), Options(**options), Result)
