"""One of the two projects that a diff compares."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oloproof_compiler.project import Compilation, Kind, Sources
from oloproof_files.paths import relative
from oloproof_schema.recipes.plan import CheckpointStep
from oloproof_schema.runs.plan import RunPlan


@dataclass
class Side:
    sources: Sources
    compilation: Compilation
    invalid: tuple[Kind, ...] = ()
    """The kinds of plan whose specs are there and do not compile."""

    @property
    def root(self) -> Path:
        return self.sources.root

    @property
    def run(self) -> RunPlan:
        plan = self.compilation.plans["run"]
        assert isinstance(plan, RunPlan)
        return plan

    @property
    def run_plans(self) -> Iterator[RunPlan]:
        """With those of the checkpoints."""
        for plan in self.compilation.plans.values():
            if isinstance(plan, RunPlan):
                yield plan
            yield from (step.plan for step in plan.steps if isinstance(step, CheckpointStep) and step.plan)

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of every input, by its path."""
        return {item.path: item.digest for plan in self.compilation.plans.values() for item in plan.inputs}

    def name(self, path: Path) -> str:
        return relative(path, self.root)
