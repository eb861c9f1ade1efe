"""A stored run with its plan, for the commands that weigh several runs together."""

from dataclasses import dataclass
from pathlib import Path

from oloproof_runtime.deciding.trust import standings
from oloproof_runtime.store.runs import plan_of
from oloproof_runtime.store.store import Store
from oloproof_schema.data.suite import Suite
from oloproof_schema.evidence.record import Stored
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.table import Score, score_column
from oloproof_schema.evidence.verdict import Standing
from oloproof_schema.plans.run import Metric, RunPlan, ScoreStep
from oloproof_schema.specs.policy import PolicySpec


@dataclass
class Measured:
    store: Store
    id: str
    run: Run
    plan: RunPlan

    @classmethod
    def of(cls, store: Store, stored: Stored[Run]) -> "Measured":
        return cls(store, stored.id, stored.record, plan_of(store, stored.record))

    def scores(self, metric: str) -> list[Score]:
        return self.store.column(self.run.table, score_column(metric))

    def standings(self, policy: PolicySpec, root: Path) -> list[Standing]:
        return standings(self.plan, self.run.table, policy, self.store, root)

    def ran_same_evaluator_code(self, other: "Measured", metric: Metric) -> bool:
        """A plan covers a `python` evaluator's own module. Only a run knows what else it imported or opened."""
        return metric.evaluator != "python" or self.run.evaluator_files == other.run.evaluator_files

    def suite_has_changed(self, root: Path) -> bool:
        """A job that holds only the store cannot tell, and takes the run's word."""
        suite = Suite(self.plan.suite.dataset, root)
        if not suite.file.path.exists():
            return False
        for _ in suite:
            pass
        return suite.digest != self.run.fingerprints.suite


def same_criterion(first: RunPlan, second: RunPlan, metric: str) -> bool:
    """Whether both plans have the metric, and score it in one way."""
    steps = [step for plan in (first, second) for step in plan.steps_of(ScoreStep) if step.metric.name == metric]
    if len(steps) != 2:
        return False
    if first.fingerprints.evaluators == second.fingerprints.evaluators:
        return True
    # An evaluator that also rests on files or transforms is covered only by the fingerprint.
    specs = [step.evaluator.model_dump(exclude={"description"}) for step in steps]
    return specs[0] == specs[1] and specs[0]["type"] not in ("python", "rubric_judge", "metamorphic_relation")
