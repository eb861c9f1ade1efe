"""The Python API. Bad input raises InputError, and work that could not finish raises RunError."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from oloproof_compiler.project import Sources, compile_project
from oloproof_schema.data.kept_suites import keeping_suites
from oloproof_schema.errors import Diagnostic
from oloproof_schema.evidence.record import Stored
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.verdict import Decision, Verdict
from oloproof_schema.names import CONFIG_NAME, STORE_NAME
from oloproof_schema.plans.run import RunPlan

if TYPE_CHECKING:
    from oloproof_runtime.context import Options
    from oloproof_runtime.store.store import Store

StrPath = str | PathLike[str]


@dataclass(frozen=True)
class CompiledPlan:
    plan: RunPlan
    sources: Sources
    warnings: list[Diagnostic]

    @property
    def digest(self) -> str:
        return self.plan.digest


@dataclass(frozen=True)
class Result:
    run: Stored[Run]
    verdict: Verdict

    @property
    def run_id(self) -> str:
        return self.run.id

    @property
    def release_action(self) -> Literal["ALLOW", "WARN", "BLOCK"]:
        return self.verdict.release_action

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code

    @property
    def decisions(self) -> list[Decision]:
        return self.verdict.decisions

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "run_id": self.run_id,
            **self.verdict.plain(),
            **self.run.record.model_dump(mode="json", include={"plan_digest", "errors", "usage"}),
        }


def compile(
    config: StrPath = CONFIG_NAME, *, policy: StrPath | None = None, overrides: Sequence[str] = ()
) -> CompiledPlan:
    """Validates the specs and reads the suite. It runs no user code and writes nothing."""
    config = Path(config, CONFIG_NAME) if Path(config).is_dir() else Path(config)
    return compile_sources(Sources(config.absolute(), Path(policy).absolute() if policy else None, overrides=overrides))


def compile_sources(sources: Sources) -> CompiledPlan:
    compilation = compile_project(sources, ["run"])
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
    from oloproof_runtime.context import Options

    compiled = plan if isinstance(plan, CompiledPlan) else compile(plan)
    return run_with(compiled, open_store(compiled.sources.root, store), Options(resume, reuse, scheduler))


def run_with(compiled: CompiledPlan, store: "Store", options: "Options") -> Result:
    from oloproof_runtime.executor import execute

    stored = execute(compiled.plan, compiled.sources.root, store, options).stored(Run)
    return Result(stored, stored.record.verdict)


def gate(plan: CompiledPlan | StrPath = CONFIG_NAME, ref: str = "latest", *, store: StrPath | None = None) -> Result:
    """Decides a stored run against the project as it is now, with no calls."""
    # A plan compiled earlier may no longer describe the project, so only its sources are used.
    return gate_with(compile_sources(plan.sources) if isinstance(plan, CompiledPlan) else compile(plan), ref, store)


def gate_with(compiled: CompiledPlan, ref: str, store: StrPath | None) -> Result:
    from oloproof_runtime import gating

    root = compiled.sources.root
    return Result(*gating.gate(compiled.plan, root, open_store(root, store), ref))


def open_store(root: Path, path: StrPath | None) -> "Store":
    from oloproof_runtime.store.store import Store

    return Store(Path(path) if path else root / STORE_NAME)
